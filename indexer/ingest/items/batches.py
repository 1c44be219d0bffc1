"""A batch of items: kept on disk when it arrives, and stored by a job."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from sqlalchemy import Connection

from indexer.catalog.pending_items import (
    PendingItem,
    add_pending_items,
    all_pending_items,
    pending_writes_to,
    update_pending_item,
)
from indexer.catalog.photos import Item
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.ingest.in_place import store_records
from indexer.ingest.items.writes import ItemWriter, check_replaceable, staged_file
from indexer.ingest.pipeline import Outcome, ingest
from indexer.jobs.job_queue import add_job, job_by_id, open_jobs, record_outcomes
from indexer.jobs.progress import JobProgress
from indexer.library import Library


@dataclass(frozen=True)
class BatchItem:
    key: str
    metadata: dict[str, Any]
    name: str
    stream: BinaryIO


def accept_batch(
    library: Library, items: Sequence[BatchItem], keep_original: bool, scope: Scope = WHOLE_LIBRARY
) -> int:
    """Returns the id of its job, once the batch would outlast a power failure."""
    for item in items:
        scope.check_write(item.key, str(library.store.items), item.metadata)
    library.check_remote_allowed([str(library.store.items)], library.source())
    pictures = ((item.name, item.stream) for item in items)
    with library.store.staged(pictures, keep=True) as staged, library.catalog.write() as db:
        check_replaceable(db, [item.key for item in items], scope)
        pairs = list(zip(items, staged, strict=True))
        listed = [{"key": item.key, "id": file.photo_id} for item, file in pairs]
        job_id = add_job(db, "items", {"items": listed, "token": scope.token_id}, total=len(items))
        pending = [
            PendingItem(
                job_id, item.key, file.path.name, file.photo_id, item.metadata, keep_original
            )
            for item, file in pairs
        ]
        add_pending_items(db, pending)
    return job_id


def leftover_items(db: Connection) -> list[PendingItem]:
    """Those whose job has ended without a verdict on them, as when its decoder was killed."""
    running = {job.id for job in open_jobs(db)}
    return [item for item in all_pending_items(db) if not (item.rejected or item.job_id in running)]


def store_pending_items(
    library: Library, pending: Sequence[PendingItem], progress: JobProgress
) -> None:
    writer, incoming = ItemWriter(library), library.store.incoming

    with library.catalog.read() as db:
        batches = filter(
            None, (job_by_id(db, job_id) for job_id in {item.job_id for item in pending})
        )
        owners_jobs = {job.id for job in batches if not job.request.get("token")}

    def destination(db: Connection, batch: Sequence[Outcome]) -> None:
        outcomes: dict[int, dict[str, str | None]] = {}
        for outcome in batch:
            read: PendingItem = outcome.file.context
            # As they are now: a later write may have patched or removed this one.
            writes = [
                each for each in pending_writes_to(db, [read.key]) if each.job_id <= read.job_id
            ]
            if not writes or (item := writes.pop()).job_id != read.job_id:
                continue
            outcomes.setdefault(item.job_id, {})[item.key] = outcome.failure
            if outcome.failure:
                update_pending_item(db, item, rejected=outcome.rejected)
                store_records(library, db, [outcome])
            else:
                path = writer.store_picture(
                    db, outcome, item.keep_original, unhide=item.job_id in owners_jobs
                )
                writer.drop_pending(db, writes)
                writer.drop_pending(db, [item], overruled=False)
                writer.write(db, [Item(item.key, path, item.metadata)])
        for job_id, by_key in outcomes.items():
            record_outcomes(db, job_id, by_key)

    files = [
        staged_file(incoming / item.file, item.photo_id, item.keep_original, item)
        for item in pending
        if not item.rejected
    ]
    library.check_remote_allowed([file.path for file in files], library.source())
    progress.expect(len(files))
    ingest(library, files, destination, progress, None, lambda _: writer.clean_up(), local=True)
