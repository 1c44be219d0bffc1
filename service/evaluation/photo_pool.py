"""Chooses the photos that an evaluation ranks, so that its labels can judge the ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, Field

from indexer.catalog.filters import Filter
from indexer.catalog.photos import count_photos_and_files
from indexer.catalog.selection import Selection
from indexer.errors import LikenessError
from indexer.library import Library
from indexer.training.training_record import TrainingRecord
from service.evaluation.judgements import Topic, labelled_photos
from service.search.requests import Filters
from service.search.scoping import selection_for

Among = Literal["labelled", "library"]


class RankedPhotos(BaseModel):
    among: Among
    photos: int = Field(description="How many each query ranked.")
    training_photos_left_out: int
    labelled_photos_left_out: int = Field(description="Training photos, or outside the filters.")
    queries_left_out: int = Field(description="Those whose right answers were all left out.")


@dataclass(frozen=True)
class Pool:
    filter: Filter
    topics: list[Topic]
    """With only the right answers that can be ranked."""

    summary: RankedPhotos


def choose_pool(
    library: Library,
    topics: Sequence[Topic],
    filters: Filters,
    among: Among,
    training: TrainingRecord,
) -> Pool:
    """Leaves out the photos of `training`, except held-out ones that these labels judge."""
    labelled = labelled_photos(topics)
    seen = training.trained_on | (training.held_out - labelled)
    with library.catalog.read() as db:
        wanted = selection_for(db, filters).wanted
        if among == "labelled":
            allowed = labelled if wanted.photo_ids is None else labelled & wanted.photo_ids
            wanted = replace(wanted, photo_ids=allowed)
        selection = Selection(db, wanted)
        excluded = frozenset(selection.photos(list(seen)))
        rankable = selection.photos(list(labelled - excluded)).keys()
        passing = count_photos_and_files(db)[0]
        if wanted:
            passing = selection.count(at_most=passing)
    kept = []
    for topic in topics:
        grades = {photo: grade for photo, grade in topic.grades.items() if photo in rankable}
        if grades or not topic.grades:
            kept.append(replace(topic, grades=grades))
    if len(kept) < len(topics) and not any(topic.grades for topic in kept):
        raise LikenessError(
            "The encoder was trained on the photos that these labels call right. Label other "
            "photos, or rank these anyway with --with-training-photos (with_training_photos)."
            if excluded & labelled
            else "No photo that the labels call right passes the filters. Loosen them."
        )
    summary = RankedPhotos(
        among=among,
        photos=passing - len(excluded),
        training_photos_left_out=len(excluded),
        labelled_photos_left_out=len(labelled) - len(rankable),
        queries_left_out=len(topics) - len(kept),
    )
    return Pool(replace(wanted, excluded_ids=excluded), kept, summary)
