"""The background work: compares each new photo with its nearest ones, and stores the verdicts."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from indexer.analysers.duplicates.pair_comparison import (
    Neighbours,
    Subject,
    as_row,
    subject_of,
    verdict_of,
)
from indexer.analysers.duplicates.verdict import Verdict
from indexer.catalog import duplicate_pairs
from indexer.catalog.database import chunks, state_of
from indexer.catalog.duplicate_pairs import Pair, pair_of
from indexer.catalog.photos import photos_by_id
from indexer.catalog.vectors import vector_of
from indexer.jobs.leases import others_are_waiting
from indexer.jobs.progress import JobProgress
from indexer.library import Library

_BATCH = 24
_REACH = 200  # How far down its own ranking a new photo looks for those whose candidate it is.


def examine(library: Library, progress: JobProgress, give_way: bool = False) -> None:
    """Examine photos until none is left or, with `give_way`, until another job is waiting."""
    while True:
        with library.catalog.read() as db:
            waiting = duplicate_pairs.unexamined(db)
        if not waiting:
            return
        progress.expect(len(waiting))
        for batch in chunks(waiting, _BATCH):
            _examine(library, batch)
            progress.advance(len(batch))
            if give_way and others_are_waiting(library.catalog):
                return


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
        subjects = {key: it for key, it in zip(ids, threads.map(load, ids), strict=True) if it}
        tasks = {
            (a, b): threads.submit(verdict_of, library, subjects[a], subjects[b])
            for a, b in pairs
            if a in subjects and b in subjects
        }
    return {pair: task.result() for pair, task in tasks.items()}


def _examine(library: Library, batch: Sequence[str]) -> None:
    with library.catalog.read() as db:
        space = state_of(db).space
        hits = {
            photo_id: library.nearest(db, str(space), vector, _REACH)
            for photo_id in batch
            if (vector := vector_of(db, space, photo_id)) is not None
        }
        seen = duplicate_pairs.pairs_seen(db, batch)
    near = {photo_id: Neighbours.among(found, photo_id) for photo_id, found in hits.items()}
    pairs = {pair_of(photo_id, other) for photo_id in near for other in near[photo_id].scores}
    verdicts = judge_pairs(library, pairs - seen)
    with library.catalog.write() as db:
        related = {pair: as_row(it) for pair, it in verdicts.items() if it.kind != "unrelated"}
        duplicate_pairs.store_verdicts(db, related)
        for photo_id, it in near.items():
            standing_out = {other: it.stands_out(other) for other in it.scores}
            duplicate_pairs.store_candidates(db, photo_id, standing_out, it.floor)
        for photo_id, found in hits.items():
            scores = {hit.photo_id: hit.score for hit in found if hit.photo_id != photo_id}
            duplicate_pairs.reopen_for(db, photo_id, scores)
