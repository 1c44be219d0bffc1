"""Stops a job. What it has finished stays, and the files that it had not come to are dropped."""

from indexer.catalog.pending_items import all_pending_items
from indexer.errors import LikenessError
from indexer.ingest.items.writes import ItemWriter
from indexer.ingest.uploads import drop_unindexed_uploads
from indexer.jobs.job_queue import job_by_id, update_job
from indexer.library import Library


def cancel_job(library: Library, job_id: int) -> None:
    writer = ItemWriter(library)
    with library.catalog.write() as db:
        if (job := job_by_id(db, job_id)) is None or job.state == "cancelled":
            return
        if not update_job(db, job_id, job.owner, state="cancelled"):
            raise LikenessError(f"Job {job_id} has ended already: it is {job.state}.")
        if job.kind == "upload":
            drop_unindexed_uploads(library, db, job)
        writer.drop_pending(db, all_pending_items(db, job_id), overruled=False)
    writer.clean_up()
