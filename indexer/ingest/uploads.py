"""Uploads: kept on disk when they arrive, and indexed by a job.

An upload goes only when its owner deletes it or cancels its job. One that fails stays, and is
listed among the failed files.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection

from indexer.catalog.files import files_at
from indexer.catalog.hidden import set_hidden
from indexer.catalog.photos import photos_by_id
from indexer.ingest.in_place import store_records
from indexer.ingest.pipeline import IncomingFile, Outcome, ingest
from indexer.jobs.job_queue import Job, add_job, other_uploads, record_outcomes
from indexer.jobs.progress import JobProgress
from indexer.library import Library


def accept_uploads(library: Library, files: Sequence[tuple[str, BinaryIO]]) -> int:
    """Returns the id of their job, once they would outlast a power failure."""
    store = library.store
    library.check_remote_allowed([str(store.uploads)], library.source())
    with store.staged(files) as staged, library.catalog.write() as db:
        known = set(photos_by_id(db, [file.photo_id for file in staged]))
        listed, targets = [], {}
        paths: dict[str, Path] = {}
        for (name, _), file in zip(files, staged, strict=True):
            photo_id, earlier = file.photo_id, store.find_upload(file.photo_id)
            listed.append(
                {
                    "name": name.encode(errors="replace").decode(),
                    "id": photo_id,
                    "known": photo_id in known or photo_id in paths,
                    "was_kept": earlier is not None,
                }
            )
            target = Path(earlier) if earlier else store.upload_path(photo_id, name)
            targets[paths.setdefault(photo_id, target)] = file.path
        store.place(targets)
        store.remove(str(file.path) for file in staged)  # Now, since it changes their stamps.
        for photo_id in paths:
            set_hidden(db, photo_id, False)
        return add_job(db, "upload", {"files": listed}, total=len(listed))


def index_uploads(library: Library, job: Job, progress: JobProgress) -> None:
    ids = dict.fromkeys(
        file["id"] for file in job.request["files"] if file["id"] not in job.outcomes
    )
    files = [
        IncomingFile(path, photo_id=photo_id)
        for photo_id in ids
        if (path := library.store.find_upload(photo_id))  # Its owner may have deleted it.
    ]
    progress.expect(len(job.request["files"]))
    progress.advance(progress.total - len(files))
    library.check_remote_allowed([file.path for file in files], library.source())

    def destination(db: Connection, batch: Sequence[Outcome]) -> None:
        store_records(library, db, batch)
        kept = [outcome for outcome in batch if Path(outcome.file.path).exists()]
        record_outcomes(db, job.id, {str(each.file.photo_id): each.failure for each in kept})

    ingest(library, files, destination, progress)


def drop_unindexed_uploads(library: Library, db: Connection, job: Job) -> None:
    """Of a job that is being cancelled, the files that it alone brought and has not come to."""
    ours = {file["id"] for file in job.request["files"] if not file.get("was_kept")}
    ours -= {
        file["id"]
        for other in other_uploads(db, job.id)
        if other.id > job.id
        for file in other.request["files"]
    }
    paths = [
        path for each in ours - job.outcomes.keys() if (path := library.store.find_upload(each))
    ]
    library.store.remove(set(paths) - files_at(db, paths).keys())
