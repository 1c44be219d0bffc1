"""Labelled queries, with each photo that they name resolved to its id."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated

from pydantic import Field

from indexer.catalog.files import photos_at
from indexer.catalog.items import photos_by_key
from indexer.catalog.photos import photos_by_id
from indexer.catalog.terms import words_in
from indexer.errors import LikenessError
from indexer.library import Library
from service.schemas import Question, Sentence

Name = Annotated[
    str, Field(max_length=4096, description="A photo's id, a file's path or an item's key.")
]
Grade = Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]


class LabelledQuery(Question):
    text: Sentence
    relevant: list[Name] = Field(description="The right answers, each with a grade of 1.")
    grades: dict[Name, Grade] = Field({}, description="Other grades, for nDCG. 0 is wrong.")


@dataclass(frozen=True)
class Topic:
    """A query whose answers are known by id."""

    id: str
    text: str
    grades: dict[str, float]
    """Of the right answers."""

    judged: frozenset[str]
    """The photos that are known to be right or wrong for it."""


def topics_of(
    library: Library, queries: Sequence[LabelledQuery], topic_ids: Sequence[str] = ()
) -> list[Topic]:
    """Numbered from 1, unless they have ids, as TREC's do.

    Labels that never call a photo wrong are captions: a photo is wrong for every query but its
    own. Otherwise, and in TREC's files, a photo is judged only for the queries that list it.
    """
    named = [dict.fromkeys(query.relevant, 1.0) | query.grades for query in queries]
    ids = _identify(library, list({name for grades in named for name in grades}))
    right = (name for grades in named for name, grade in grades.items() if grade > 0)
    if absent := list(dict.fromkeys(name for name in right if name not in ids)):
        raise not_in_library(absent)
    are_captions = not topic_ids and all(all(grades.values()) for grades in named)
    labelled = frozenset(ids.values())
    topics = []
    for number, (query, by_name) in enumerate(zip(queries, named, strict=True)):
        grades: dict[str, float] = {}
        for name, grade in by_name.items():
            if grade > 0:  # Two files of one photo are one answer.
                grades[ids[name]] = max(grade, grades.get(ids[name], 0))
        listed = frozenset(ids[name] for name in by_name if name in ids)
        topic_id = topic_ids[number] if topic_ids else str(number + 1)
        topics.append(Topic(topic_id, query.text, grades, labelled if are_captions else listed))
    return topics


def labelled_photos(topics: Sequence[Topic]) -> frozenset[str]:
    return frozenset[str]().union(*{topic.judged for topic in topics})


def are_folder_names(library: Library, topics: Sequence[Topic]) -> bool:
    """Whether most queries hold the name of the folder that their right answers are in."""
    answered = [topic for topic in topics if topic.grades]
    with library.catalog.read() as db:
        photos = photos_by_id(db, list({min(topic.grades) for topic in answered}))

    def names_its_folder(topic: Topic) -> bool:
        photo, words = photos.get(min(topic.grades)), set(words_in(topic.text))
        folders = [words_in(PurePath(path).parent.name) for path in photo.paths] if photo else []
        return any(folder and words.issuperset(folder) for folder in folders)

    return 2 * sum(map(names_its_folder, answered)) > len(answered)


def not_in_library(names: Sequence[str]) -> LikenessError:
    more = f", and {len(names) - 5:,} more" if len(names) > 5 else ""
    return LikenessError(
        f"Relevant photos are not in the library: {', '.join(names[:5])}{more}. Index their "
        "folder with `likeness index`, or correct the labels."
    )


def _identify(library: Library, names: Sequence[str]) -> dict[str, str]:
    """The id of each photo that the library has. No file is opened."""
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
    return ids | {name: found[path] for name, path in real.items() if path in found}
