"""Runs labelled queries through the search that users get, and scores the rankings."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from indexer.catalog.files import photos_at
from indexer.catalog.filters import EVERYTHING
from indexer.catalog.items import photos_by_key
from indexer.catalog.photos import photos_by_id
from indexer.catalog.selection import Selection
from indexer.encoders.protocol import Encoder
from indexer.errors import LikenessError, UnknownWordsError
from indexer.library import Library
from service.evaluation.metrics import score_ranking
from service.schemas import Depth, Question, Sentence

DEFAULT_DEPTHS = [1, 5, 10]
_DEEPEST = 5000  # A first right answer beyond this would add under 0.0002 to its reciprocal rank.

Name = Annotated[
    str, Field(max_length=4096, description="A photo's id, a file's path or an item's key.")
]
Grade = Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]

Ranking = dict[str, float]
"""Scores by photo id, best first."""


class LabelledQuery(Question):
    text: Sentence
    relevant: list[Name] = Field(description="The right answers, each with a grade of 1.")
    grades: dict[Name, Grade] = Field({}, description="Other grades, for nDCG. 0 is wrong.")


class EvaluationRequest(Question):
    k: list[Depth] = Field(DEFAULT_DEPTHS, min_length=1, max_length=100)
    queries: list[LabelledQuery] = Field(min_length=1, max_length=10_000)


class QueryScores(BaseModel):
    """A query's own figures, under the same names as in `mean`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float]

    text: str
    relevant: int = Field(description="How many photos are right answers.")
    top: list[str] = Field(description="The ids of the first results, to the largest k.")


class Evaluation(BaseModel):
    mean: dict[str, float] = Field(
        examples=[{"precision@10": 0.8, "recall@10": 0.4, "ndcg@10": 0.85, "mrr": 1.0}]
    )
    queries: list[QueryScores]


@dataclass(frozen=True)
class Topic:
    """A query whose right answers are known by id."""

    id: str
    text: str
    grades: dict[str, float]


def evaluate(library: Library, request: EvaluationRequest) -> Evaluation:
    topics = topics_of(library, request.queries)
    return scored(topics, rankings(library, library.encoder(), topics, max(request.k)), request.k)


def topics_of(
    library: Library, queries: Sequence[LabelledQuery], names: Sequence[str] = ()
) -> list[Topic]:
    """Numbered from 1, unless they have names."""
    named = [dict.fromkeys(query.relevant, 1.0) | query.grades for query in queries]
    ids = _identify(library, named)
    topics = []
    for number, (query, by_name) in enumerate(zip(queries, named, strict=True)):
        grades: dict[str, float] = {}
        for name, grade in by_name.items():
            if grade > 0:  # Two files of one photo are one answer.
                grades[ids[name]] = max(grade, grades.get(ids[name], 0))
        topics.append(Topic(names[number] if names else str(number + 1), query.text, grades))
    return topics


def rankings(
    library: Library, encoder: Encoder, topics: Iterable[Topic], depth: int
) -> Iterator[Ranking]:
    """At least `depth` results for each, and on to the first right one for the reciprocal rank."""
    for topic in topics:
        try:
            (vector,) = encoder.embed_texts([topic.text])
        except UnknownWordsError:
            yield {}  # Such a search finds nothing, which counts as zero.
            continue
        ranking: Ranking = {}
        found = not topic.grades
        with library.catalog.read() as db:
            for hit in library.index(encoder.space).ranked(db, vector, Selection(db, EVERYTHING)):
                ranking[hit.photo_id] = hit.score
                found |= hit.photo_id in topic.grades
                if len(ranking) >= (depth if found else _DEEPEST):
                    break
        yield ranking


def scored(topics: Sequence[Topic], found: Iterable[Ranking], depths: Iterable[int]) -> Evaluation:
    depths = sorted(set(depths))
    queries, all_scores = [], []
    for topic, ranking in zip(topics, map(list, found), strict=True):
        all_scores.append(score_ranking(ranking, topic.grades, depths))
        about = {"text": topic.text, "relevant": len(topic.grades), "top": ranking[: depths[-1]]}
        queries.append(QueryScores.model_validate(about | all_scores[-1]))
    mean = {name: fmean(scores[name] for scores in all_scores) for name in all_scores[0]}
    return Evaluation(mean=mean, queries=queries)


def not_in_library(names: Sequence[str]) -> LikenessError:
    more = f", and {len(names) - 5:,} more" if len(names) > 5 else ""
    return LikenessError(
        f"Relevant photos are not in the library: {', '.join(names[:5])}{more}. Index their "
        "folder with `likeness index`, or correct the labels."
    )


def _identify(library: Library, named: Sequence[Mapping[str, float]]) -> dict[str, str]:
    """The id of each relevant photo. No file is opened."""
    names = list({name: 0 for grades in named for name, grade in grades.items() if grade > 0})
    with library.catalog.read() as db:
        ids = {name: name for name in photos_by_id(db, names)}
        ids |= photos_at(db, [name for name in names if name not in ids])
        ids |= photos_by_key(db, [name for name in names if name not in ids])
        # The catalog has real paths, and a caller's may pass through a link to a folder.
        real = {
            name: os.path.join(os.path.realpath(os.path.dirname(name)), os.path.basename(name))
            for name in names
            if name not in ids and os.path.isabs(name) and "\0" not in name
        }
        found = photos_at(db, list(real.values()))
    ids |= {name: found[path] for name, path in real.items() if path in found}
    if absent := [name for name in names if name not in ids]:
        raise not_in_library(absent)
    return ids
