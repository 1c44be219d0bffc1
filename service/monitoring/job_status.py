"""Asking for long work, following it and cancelling it."""

from collections.abc import Sequence
from typing import BinaryIO

from pydantic import BaseModel, Field

from indexer.catalog.files import failed_files, files_of
from indexer.catalog.hidden import set_hidden
from indexer.errors import LikenessError, NotFoundError, UnavailableError
from indexer.ingest.items.batches import drop_batch
from indexer.ingest.scan import directory_to_scan
from indexer.ingest.watched_folders import check_remote_allowed
from indexer.jobs.job_queue import Job, JobState, add_job, job_by_id, recent_jobs, update_job
from indexer.jobs.leases import live_jobs, request_job
from indexer.jobs.progress import Failure
from indexer.library import Library
from indexer.system.paths import printable
from service.schemas import Page

MOST_QUEUED = 200


class UploadedFile(BaseModel):
    name: str
    id: str


class ItemOutcome(BaseModel):
    key: str
    state: JobState = Field(description="`done` once it is searchable.")
    id: str | None = Field(description="Its photo's, once it is done.")
    reason: str | None = Field(description="Why it failed.")


class JobStatus(BaseModel):
    id: int
    kind: str = Field(examples=["scan", "upload", "items", "grouping"])
    state: JobState
    done: int
    total: int = Field(description="Of a scan, the files that are new or changed.")
    failed: list[Failure] = Field(description="Single files. They do not fail the job.")
    error: str | None = Field(description="Why the job as a whole failed.")
    files: list[UploadedFile] = Field(description="Of an upload, in the order sent.")
    items: list[ItemOutcome] = Field(description="Of a batch of items, in the order sent.")

    @classmethod
    def of(cls, job: Job) -> "JobStatus":
        reasons, items = {it["path"]: it["reason"] for it in job.failed}, []
        for number, item in enumerate(job.request.get("items", [])):
            reason = reasons.get(item["key"])
            state = "failed" if reason else "done" if number < job.done else job.state
            photo_id = item["id"] if state == "done" else None
            items.append(ItemOutcome(key=item["key"], state=state, id=photo_id, reason=reason))
        files = job.request.get("files", [])
        return cls.model_validate({**vars(job), "files": files, "items": items})


class Jobs(BaseModel):
    jobs: list[JobStatus] = Field(description="Newest first.")


class Failures(BaseModel):
    failed: list[Failure]


def request_scan(library: Library, folder: str | None) -> JobStatus:
    check_room(library)
    roots = [] if folder is None else [directory_to_scan(library, folder)]
    return job_status(library, request_job(library.catalog, "scan", {"roots": roots}))


def upload(library: Library, files: Sequence[tuple[str, BinaryIO]]) -> JobStatus:
    """Store the files durably, then queue the job that indexes them."""
    source = library.source()
    check_remote_allowed(library, [str(library.originals.directory)], source)
    stored = [
        {
            "name": name.encode(errors="replace").decode(),
            "id": library.originals.store(stream, name)[0],
        }
        for name, stream in files
    ]
    with library.catalog.write() as db:
        for file in stored:
            set_hidden(db, file["id"], False)
        job_id = add_job(db, "upload", {"files": stored}, total=len(stored))
    return job_status(library, job_id)


def check_room(library: Library) -> None:
    if len(live_jobs(library.catalog)) >= MOST_QUEUED:
        raise UnavailableError(
            f"{MOST_QUEUED} jobs are waiting already. Try again when some are done."
        )


def job_status(library: Library, job_id: int) -> JobStatus:
    return JobStatus.of(_job(library, job_id))


def list_jobs(library: Library, page: Page) -> Jobs:
    live_jobs(library.catalog)
    with library.catalog.read() as db:
        return Jobs(jobs=list(map(JobStatus.of, recent_jobs(db, page.k, page.offset))))


def list_failures(library: Library, page: Page) -> Failures:
    with library.catalog.read() as db:
        found = failed_files(db, page.k, page.offset)
    return Failures(failed=[Failure(printable(path), reason) for path, reason in found])


def cancel(library: Library, job_id: int) -> JobStatus:
    """What the job has finished stays. A cancelled upload's other files are dropped."""
    job = _job(library, job_id)
    with library.catalog.write() as db:
        now = job_by_id(db, job_id) or job
        stopped = update_job(db, job_id, now.owner, state="cancelled")
    if not stopped and now.state != "cancelled":
        raise LikenessError(f"Job {job_id} has ended already: it is {now.state}.")
    if stopped:
        drop_batch(library, job.request)
        drop_unindexed(library, [file["id"] for file in job.request.get("files", [])], job_id)
    return job_status(library, job_id)


def drop_unindexed(library: Library, photo_ids: Sequence[str], of_job: int) -> None:
    """Remove uploads that did not become photos, unless another job is still to try them."""
    others = [job for job in live_jobs(library.catalog) if job.id != of_job]
    awaited = {file["id"] for job in others for file in job.request.get("files", [])}
    with library.catalog.read() as db:
        for photo_id in set(photo_ids) - awaited:
            if not any(library.originals.holds(it.path) for it in files_of(db, photo_id)):
                library.originals.remove(photo_id)


def _job(library: Library, job_id: int) -> Job:
    live_jobs(library.catalog)
    with library.catalog.read() as db:
        job = job_by_id(db, job_id) if 0 < job_id < 2**31 else None
    if job is None:
        raise NotFoundError(f"There is no job {job_id}. Only the last thousand are remembered.")
    return job
