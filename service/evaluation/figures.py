"""An evaluation's answer: each query's scores, their means, and how they were measured."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from service.evaluation.judgements import Topic
from service.evaluation.metrics import judged_shares, score_ranking
from service.evaluation.photo_pool import RankedPhotos
from service.schemas import Understood

Mode = Literal["staged", "pictures", "plain"]
Key = TypeVar("Key")

Ranking = dict[str, float]
"""Scores by photo id, best first."""

_JUDGED = "For each k, the share of the top k that the labels judge. The rest count as wrong."


class QueryScores(BaseModel):
    """A query's own figures, under the same names as in `mean`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float]

    text: str
    relevant: int = Field(description="How many photos are right answers.")
    top: list[str] = Field(description="The ids of the first results, to the largest k.")
    judged: dict[int, float] = Field(description=_JUDGED)
    understood: list[Understood] = Field([], description="The query's facts and exclusions.")


class Scores(BaseModel):
    mean: dict[str, float] = Field(
        examples=[{"precision@10": 0.8, "recall@10": 0.4, "ndcg@10": 0.85, "mrr": 1.0}]
    )
    judged: dict[int, float] = Field(description=_JUDGED, examples=[{10: 0.9}])
    queries: list[QueryScores]


class Gap(BaseModel):
    other: float
    difference: float = Field(description="The other's mean less this library's.")
    low: float = Field(description="Of the 95% confidence interval.")
    high: float


class Evaluation(Scores):
    search: Mode = Field(
        description="`staged` is the default search, and `pictures` is that without facts or words."
    )
    ranked: RankedPhotos
    warnings: list[str] = Field(description="What may make these figures mislead.")


class Compared(Evaluation):
    compared_with: str
    comparison: dict[str, Gap]
    other_judged: dict[int, float]


class Suspect(BaseModel):
    path: str
    label: str
    likelier: str
    id: str
    log_odds: float = Field(description="Of the likelier label over its own.")


class SplitCopy(BaseModel):
    kind: Literal["exact", "copy"]
    path: str
    split: str
    id: str
    other_path: str
    other_split: str
    other_id: str


class Audit(BaseModel):
    suspects: list[Suspect] = Field(description="The most doubtful first.")
    copies_across_splits: list[SplitCopy]


def scored(topics: Sequence[Topic], rankings: Iterable[Ranking], depths: Iterable[int]) -> Scores:
    depths = sorted(set(depths))
    queries, all_scores = [], []
    for topic, ranking in zip(topics, map(list, rankings), strict=True):
        all_scores.append(score_ranking(ranking, topic.grades, depths))
        about: dict[str, Any] = {
            "text": topic.text,
            "relevant": len(topic.grades),
            "top": ranking[: depths[-1]],
            "judged": judged_shares(ranking, topic.judged, depths),
        }
        queries.append(QueryScores.model_validate(about | all_scores[-1]))
    judged = _means([query.judged for query in queries])
    return Scores(mean=_means(all_scores), judged=judged, queries=queries)


def _means(rows: Sequence[Mapping[Key, float]]) -> dict[Key, float]:
    return {name: fmean(row[name] for row in rows) for name in rows[0]}
