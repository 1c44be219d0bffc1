"""Compares photos with their nearest ones in the index."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from indexer.analysers.duplicates.pair_comparison import (
    Neighbours,
    Subject,
    as_row,
    subject_of,
    verdict_of,
)
from indexer.analysers.duplicates.verdict import Verdict
from indexer.analysers.duplicates.video_comparison import nearest_videos
from indexer.catalog import duplicate_pairs
from indexer.catalog.database import state_of
from indexer.catalog.duplicate_pairs import Pair, pair_of
from indexer.catalog.photos import photos_by_id
from indexer.catalog.vectors import vector_of
from indexer.library import Library

_REACH = 200  # How far down its own ranking a new photo looks for those whose candidate it is.


@dataclass(frozen=True)
class Candidates:
    scores: dict[str, float]
    """The cosines of the photos within reach, of which it may have become a candidate."""
    standing_out: dict[str, bool]
    """Its own candidates that it has been compared with."""
    floor: float
    verdicts: dict[Pair, dict[str, Any]]
    complete: bool
    """False if a candidate could not be compared, because it is offline."""


def judge_pairs(library: Library, pairs: Collection[Pair]) -> dict[Pair, Verdict]:
    """Leaves out pairs that cannot be compared now."""
    ids = sorted({photo_id for pair in pairs for photo_id in pair})
    with library.catalog.read() as db:
        space, photos = state_of(db).space, photos_by_id(db, ids)
        vectors = {photo_id: vector_of(db, space, photo_id) for photo_id in photos}

    def load(photo_id: str) -> Subject | None:
        vector = vectors.get(photo_id)
        return None if vector is None else subject_of(library, photos[photo_id], vector)

    with ThreadPoolExecutor(library.workers) as threads:
        subjects = {key: one for key, one in zip(ids, threads.map(load, ids), strict=True) if one}
        tasks = {
            (a, b): threads.submit(verdict_of, library, subjects[a], subjects[b])
            for a, b in pairs
            if a in subjects and b in subjects
        }
    return {pair: task.result() for pair, task in tasks.items()}


def find_candidates(library: Library, batch: Sequence[str]) -> dict[str, Candidates]:
    """For those of the photos that have a vector."""
    with library.catalog.read() as db:
        space = state_of(db).space
        hits = {
            photo_id: nearest_videos(library, db, photo_id, _REACH)
            or library.nearest(db, str(space), vector, _REACH)
            for photo_id in batch
            if (vector := vector_of(db, space, photo_id)) is not None
        }
        seen = duplicate_pairs.pairs_seen(db, batch)
    near = {photo_id: Neighbours.among(found, photo_id) for photo_id, found in hits.items()}
    pairs = {pair_of(photo_id, other) for photo_id in near for other in near[photo_id].scores}
    verdicts = judge_pairs(library, pairs - seen)
    compared, found = seen | verdicts.keys(), {}
    for photo_id, neighbours in near.items():
        own = {other: pair_of(photo_id, other) for other in neighbours.scores}
        found[photo_id] = Candidates(
            scores={hit.photo_id: hit.score for hit in hits[photo_id] if hit.photo_id != photo_id},
            standing_out={
                other: neighbours.stands_out(other) for other in own if own[other] in compared
            },
            floor=neighbours.floor,
            verdicts={
                pair: as_row(verdicts[pair])
                for pair in own.values()
                if pair in verdicts and verdicts[pair].kind != "unrelated"
            },
            complete=compared.issuperset(own.values()),
        )
    return found
