"""Finds each photo's candidates for being its duplicate, and the verdicts on them."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from indexer.analysers.interface import Analyser, Subject
from indexer.catalog import duplicate_pairs
from indexer.catalog.analysis_queue import count_pending, defer, enqueue
from indexer.catalog.database import chunks
from indexer.catalog.schema import photos
from indexer.errors import NotFoundError
from indexer.jobs.progress import JobProgress
from indexer.library import Library

if TYPE_CHECKING:  # It imports OpenCV, which a scan does not need.
    from indexer.analysers.duplicates.candidates import Candidates


class DuplicatesAnalyser(Analyser["Candidates"]):
    name = "duplicates"
    version = 1
    per_space = True
    on_demand = True

    def analyse(self, subject: Subject) -> "Candidates":
        return self._find([subject])[subject.photo.id]()

    def analyse_batch(
        self, subjects: Sequence[Subject], threads: Executor
    ) -> Mapping[str, Callable[[], "Candidates"]]:
        """Together, so that two photos of one batch are compared once."""
        return self._find(subjects)

    def store(self, db: Connection, space: str, results: Mapping[str, "Candidates"]) -> None:
        # Only a photo that is new has others choose again. A search that may miss a neighbour
        # would otherwise let a ring of photos reopen each other for ever.
        new = results.keys() - duplicate_pairs.examined_among(db, list(results))
        for photo_id, found in results.items():
            duplicate_pairs.store_verdicts(db, found.verdicts)
            duplicate_pairs.store_candidates(db, photo_id, found.standing_out, found.floor)
        for photo_id in sorted(new):
            self._reopen(db, duplicate_pairs.would_choose(db, photo_id, results[photo_id].scores))
        incomplete = [photo_id for photo_id, found in results.items() if not found.complete]
        self._reopen(db, incomplete)
        defer(db, self.name, incomplete)

    def forget(self, db: Connection, photo_ids: Sequence[str]) -> None:
        """Photos that had one of these as a candidate get to choose again."""
        self._reopen(db, duplicate_pairs.forget_comparisons(db, photo_ids))

    def begin(self, library: Library, progress: JobProgress) -> None:
        with library.catalog.read() as db:
            pending = count_pending(db, self.name)
        library.expect_lookups(pending, partial(progress.advance, 0))

    def finish(self, library: Library, progress: JobProgress, done: Sequence[str] | None) -> None:
        """Forming a group compares its copies with its head, which a report then need not."""
        from indexer.analysers.duplicates.groups import Grouping

        for _ in Grouping(library).copies(around=done):
            progress.advance(0)  # Notices a cancellation.

    def compare_again(self, db: Connection, photo_id: str) -> None:
        """For a photo that has been hidden: others choose without it, and it waits to be shown."""
        self.forget(db, [photo_id])
        self._reopen(db, [photo_id])
        defer(db, self.name, [photo_id])

    def _reopen(self, db: Connection, photo_ids: Sequence[str]) -> None:
        for chunk in chunks(photo_ids):
            enqueue(db, self.name, photos.c.id.in_(chunk), self.wants())

    def _find(self, subjects: Sequence[Subject]) -> dict[str, Callable[[], "Candidates"]]:
        from indexer.analysers.duplicates.candidates import find_candidates

        ids = [subject.photo.id for subject in subjects]
        found = find_candidates(subjects[0].library, ids) if ids else {}

        def result_of(photo_id: str) -> "Candidates":
            if photo_id not in found:
                raise NotFoundError("It has no vector yet.")
            return found[photo_id]

        return {photo_id: partial(result_of, photo_id) for photo_id in ids}
