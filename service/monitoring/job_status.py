"""Jobs as callers see them: asking for one, following it and cancelling it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, BinaryIO, Literal

from pydantic import BaseModel, Field

from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.errors import NotFoundError, UnavailableError
from indexer.ingest.uploads import accept_uploads
from indexer.ingest.watched_folders import directory_to_scan
from indexer.jobs.cancellation import cancel_job
from indexer.jobs.job_queue import Job, JobState, job_by_id, recent_jobs
from indexer.jobs.leases import live_jobs, request_job
from indexer.jobs.progress import Failure
from indexer.library import Library
from service.schemas import Page

MOST_QUEUED = 200
MOST_QUEUED_BY_A_TOKEN = 50


class QueueFullError(UnavailableError):
    """It is about the caller's own jobs, so a token may read it."""


class UploadedFile(BaseModel):
    name: str
    id: str
    state: Literal["queued", "running", "added", "known", "failed", "cancelled"] = Field(
        description="`known` if the library had the photo already."
    )


class ItemOutcome(BaseModel):
    key: str
    state: JobState = Field(description="`done` once it is searchable, or a later write won.")
    id: str | None = Field(description="Its photo's, once it is done.")
    reason: str | None = Field(description="Why it failed.")


class JobStatus(BaseModel):
    id: int
    kind: str = Field(examples=["scan", "upload", "items", "deletion", "analysis"])
    state: JobState
    done: int
    total: int = Field(description="Of a scan, the files that are new or changed.")
    seconds_left: int | None = Field(description="Estimated. Later analysis is another job.")
    failed: list[Failure] = Field(description="Single files. They do not fail the job.")
    error: str | None = Field(description="Why the job as a whole failed.")
    files: list[UploadedFile] = Field(description="Of an upload, in the order sent.")
    items: list[ItemOutcome] = Field(description="Of a batch of items, in the order sent.")

    @classmethod
    def of(cls, job: Job) -> "JobStatus":
        files, items = job.request.get("files", []), job.request.get("items", [])
        shown: dict[str, Any] = {
            "seconds_left": job.seconds_left if job.state == "running" else None,
            "files": [_uploaded_file(job, file) for file in files],
            "items": [_item_outcome(job, item) for item in items],
        }
        # These two kinds record each outcome as it is committed, which outlasts a restart.
        names = [(file["name"], file["id"]) for file in files]
        names += [(item["key"], item["key"]) for item in items]
        if names:
            ended = [(name, job.outcomes[key]) for name, key in names if key in job.outcomes]
            shown["failed"] = [Failure(name, reason) for name, reason in ended if reason]
            shown["total"] = len(names)
            shown["done"] = len(names if job.state == "done" else ended)
        return cls.model_validate(vars(job) | shown)


class Jobs(BaseModel):
    jobs: list[JobStatus] = Field(description="Newest first.")


def request_scan(library: Library, folder: str | None) -> JobStatus:
    check_room(library)
    roots = [] if folder is None else [directory_to_scan(library, folder)]
    return job_status(library, request_job(library.catalog, "scan", {"roots": roots}))


def upload(library: Library, files: Sequence[tuple[str, BinaryIO]]) -> JobStatus:
    return job_status(library, accept_uploads(library, files))


def check_room(library: Library, scope: Scope = WHOLE_LIBRARY) -> None:
    """Each token has a limit of its own, so that no tenant can use up another's or the owner's."""
    most = MOST_QUEUED_BY_A_TOKEN if scope.token_id else MOST_QUEUED
    if (
        sum(job.request.get("token") == scope.token_id for job in live_jobs(library.catalog))
        >= most
    ):
        raise QueueFullError(
            f"{most} of your jobs are waiting already. Try again when some are done."
        )


def job_status(library: Library, job_id: int, scope: Scope = WHOLE_LIBRARY) -> JobStatus:
    live_jobs(library.catalog)  # Notices a job whose process has died.
    with library.catalog.read() as db:
        job = job_by_id(db, job_id) if 0 < job_id < 2**31 else None
    if job is None or (scope.restricted and job.request.get("token", "") != scope.token_id):
        raise NotFoundError(f"There is no job {job_id}. Only the last thousand are remembered.")
    return _shown(library, job, scope)


def list_jobs(library: Library, page: Page, scope: Scope = WHOLE_LIBRARY) -> Jobs:
    live_jobs(library.catalog)
    with library.catalog.read() as db:
        found = recent_jobs(db, page.k, page.offset, token_id=scope.token_id)
    return Jobs(jobs=[_shown(library, job, scope) for job in found])


def cancel(library: Library, job_id: int, scope: Scope = WHOLE_LIBRARY) -> JobStatus:
    job_status(library, job_id, scope)
    cancel_job(library, job_id)
    return job_status(library, job_id, scope)


def _shown(library: Library, job: Job, scope: Scope) -> JobStatus:
    """A token is not told the server's paths, which errors may name."""
    if scope.restricted:
        home = str(library.directory)
        job = replace(
            job,
            error=job.error and "The server could not finish it. Its log says why.",
            outcomes={key: why and why.replace(home, "") for key, why in job.outcomes.items()},
        )
    return JobStatus.of(job)


def _state_of(job: Job, key: str) -> JobState:
    if key in job.outcomes:
        return "failed" if job.outcomes[key] else "done"
    return "cancelled" if job.state == "done" else job.state  # Deleted before the job came to it.


def _uploaded_file(job: Job, file: dict[str, Any]) -> UploadedFile:
    state = _state_of(job, file["id"])
    stored: Literal["known", "added"] = "known" if file.get("known") else "added"
    return UploadedFile(
        name=file["name"], id=file["id"], state=stored if state == "done" else state
    )


def _item_outcome(job: Job, item: dict[str, Any]) -> ItemOutcome:
    key, state = item["key"], _state_of(job, item["key"])
    photo_id = item["id"] if state == "done" else None
    return ItemOutcome(key=key, state=state, id=photo_id, reason=job.outcomes.get(key))
