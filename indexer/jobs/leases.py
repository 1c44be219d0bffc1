"""Taking turns at a library's long work, and holding the turn with a lease."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from indexer.catalog.database import Catalog
from indexer.errors import UnavailableError
from indexer.jobs.job_queue import Job, add_job, open_jobs, update_job
from indexer.jobs.progress import JobProgress, ProgressCallback

log = logging.getLogger(__name__)


_LEASE = 60.0
_HEARTBEAT = 1.0
_POLL = 0.2
_FAILURES_KEPT = 1000


@contextmanager
def run_as_job(
    catalog: Catalog,
    kind: str,
    request: Mapping[str, Any],
    on_progress: ProgressCallback | None = None,
) -> Iterator[JobProgress]:
    """Queue a job for this process alone, wait for those before it, and hold it."""
    with catalog.write() as db:
        job_id = add_job(db, kind, request, background=False, **_lease())
    with hold(catalog, job_id, on_progress) as progress:
        if not _start(catalog, job_id):
            log.info("Another process is indexing this library. Waiting for it to finish.")
            while not _start(catalog, job_id):
                progress.advance(0)
                time.sleep(_POLL)
        yield progress


def take_background_job(catalog: Catalog) -> Job | None:
    """Start the oldest background job, if no job is running and no command is waiting."""
    jobs = live_jobs(catalog)
    if jobs and all(job.background for job in jobs) and _start(catalog, jobs[0].id, unowned=True):
        return jobs[0]
    return None


@contextmanager
def hold(
    catalog: Catalog, job_id: int, on_progress: ProgressCallback | None = None
) -> Iterator[JobProgress]:
    """Keep a job's lease while its work runs, and record how the work ended."""
    progress, owner, ended = JobProgress(job_id, on_progress), _owner(), threading.Event()

    def save(**values: Any) -> None:
        # On a full disk the lease lapses, and the work's own error says why.
        with suppress(UnavailableError), catalog.write() as db:
            counts = {
                "done": progress.done,
                "total": progress.total,
                "lease": time.time() + _LEASE,
            }
            progress.lost |= not update_job(db, job_id, owner, **counts | values)

    def beat() -> None:
        saved = 0
        while not ended.wait(_HEARTBEAT):
            done = progress.done  # First, so that no step is counted before its failure is listed.
            failed = [vars(failure) for failure in progress.failed[:_FAILURES_KEPT]]
            save(done=done, **({"failed": failed} if len(failed) != saved else {}))
            saved = len(failed)

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    outcome: dict[str, Any] = {"state": "cancelled"}
    try:
        yield progress
        outcome = {"state": "done"}
    except Exception as error:
        outcome = {"state": "failed", "error": str(error)}
        raise
    finally:
        ended.set()
        heart.join()
        save(failed=[vars(failure) for failure in progress.failed[:_FAILURES_KEPT]], **outcome)


def others_are_waiting(catalog: Catalog) -> bool:
    return any(job.state == "queued" for job in live_jobs(catalog))


def live_jobs(catalog: Catalog) -> list[Job]:
    """Open jobs. Those whose process has died are queued again, or ended if they were its own."""
    with catalog.read() as db:
        jobs = open_jobs(db)
    if not any(map(_abandoned, jobs)):
        return jobs
    with catalog.write() as db:
        for job in filter(_abandoned, open_jobs(db)):
            state = "queued" if job.background else "cancelled"
            update_job(db, job.id, job.owner, state=state, owner=None, lease=None)
        return open_jobs(db)


def _start(catalog: Catalog, job_id: int, unowned: bool = False) -> bool:
    def may_start(jobs: list[Job]) -> bool:
        # A queued background job holds nobody up: there may be no server to run it.
        return not any(
            job.state == "running" or (not job.background and job.id < job_id) for job in jobs
        )

    if not may_start(live_jobs(catalog)):
        return False
    with catalog.write() as db:
        held_by = None if unowned else _owner()
        return may_start(open_jobs(db)) and update_job(
            db, job_id, held_by, state="running", **_lease()
        )


def _owner() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def _lease() -> dict[str, Any]:
    return {"owner": _owner(), "lease": time.time() + _LEASE}


def _abandoned(job: Job) -> bool:
    if job.owner is None or job.lease is None:
        return False
    host, _, pid = job.owner.rpartition(":")
    if job.lease < time.time():
        return True
    try:  # On this machine there is no need to wait for the lease to run out.
        return host == socket.gethostname() and psutil.Process(int(pid)).status() == "zombie"
    except psutil.NoSuchProcess:
        return True


def request_job(catalog: Catalog, kind: str, request: dict[str, Any]) -> int:
    """Queue a job, unless the same one is waiting, and return its id."""
    for job in live_jobs(catalog):
        if job.background and (job.kind, job.request, job.state) == (kind, request, "queued"):
            return job.id
    with catalog.write() as db:
        return add_job(db, kind, request)
