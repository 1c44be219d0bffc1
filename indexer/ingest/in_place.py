"""Takes in files that stay where they are: those of folders, uploads and manifests."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from indexer.catalog.files import store_files
from indexer.encoders.sources import Source
from indexer.ingest.pipeline import IncomingFile, Outcome, ingest
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.system.paths import printable


@dataclass
class FileCounts:
    added: int = 0
    unchanged: int = 0
    skipped: int = 0
    embedded: int = 0


def ingest_in_place(
    library: Library,
    files: Iterable[IncomingFile],
    progress: JobProgress,
    other: Source | None = None,
) -> FileCounts:
    counts = FileCounts()

    def count(outcome: Outcome) -> None:
        if outcome.failure:
            progress.failed.append(Failure(printable(outcome.file.path), outcome.failure))
        elif outcome.photo_id is None:
            counts.skipped += 1
        elif outcome.photo_id == outcome.file.held:
            counts.unchanged += 1
        else:
            counts.added += 1

    def destination(db: Connection, batch: Sequence[Outcome]) -> None:
        store_records(library, db, batch)

    counts.embedded = ingest(library, files, destination, progress, other, count)
    return counts


def store_records(library: Library, db: Connection, batch: Sequence[Outcome]) -> None:
    """Without the library's own files that have been deleted since they were read."""
    records = [outcome.record for outcome in batch if outcome.record]
    owns = library.store.owns
    store_files(db, [each for each in records if not owns(each.path) or os.path.exists(each.path)])
