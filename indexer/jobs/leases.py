"""Which process runs a job. It holds a lease, which lapses if the process dies."""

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
from indexer.jobs.job_queue import Job, add_job, open_jobs, priority_of, update_job
from indexer.jobs.progress import JobProgress, ProgressCallback

log = logging.getLogger(__name__)

MOST_CRASHES = 4

_LEASE = 60.0
_HEARTBEAT = 1.0
_POLL = 0.2
_FAILURES_KEPT = 1000
_KEEPS_CRASHING = (
    f"The job's process died {MOST_CRASHES} times in a row, with nothing stored in between. It may "
    "lack memory: try fewer --workers. No file was lost, and the next full scan tries them again."
)


def request_job(catalog: Catalog, kind: str, request: dict[str, Any]) -> int:
    """Queue a background job, unless the same one is waiting, and return its id."""
    for job in live_jobs(catalog):
        if job.background and (job.kind, job.request, job.state) == (kind, request, "queued"):
            return job.id
    with catalog.write(bookkeeping=True) as db:
        return add_job(db, kind, request)


@contextmanager
def run_as_job(
    catalog: Catalog,
    kind: str,
    request: Mapping[str, Any],
    on_progress: ProgressCallback | None = None,
) -> Iterator[JobProgress]:
    """Queue a job for this process alone, wait for those before it, and hold its lease."""
    with catalog.write(bookkeeping=True) as db:
        job_id = add_job(db, kind, request, background=False, **_lease())
    with holding_lease(catalog, job_id, on_progress) as progress:
        if not _start_own_job(catalog, job_id):
            log.info("Another process is indexing this library. Waiting for it to finish.")
            while not _start_own_job(catalog, job_id):
                progress.advance(0)
                time.sleep(_POLL)
        yield progress


def next_background_job(jobs: list[Job], paused: str | None = None) -> Job | None:
    """The most urgent one that may start now.

    One job works at a time. `paused` is the kind of this process's own running job, which lets
    more urgent ones pass.
    """
    if any(job.state == "running" and not (paused and job.owner == _owner()) for job in jobs):
        return None
    queued = [job for job in jobs if job.state == "queued"]
    # A waiting command goes before the background jobs of its own priority.
    ahead = [priority_of(paused)] if paused else []
    ahead += [priority_of(job.kind) for job in queued if not job.background]
    passing = [
        job
        for job in queued
        if job.background and all(priority_of(job.kind) < other for other in ahead)
    ]
    return min(passing, key=lambda job: (priority_of(job.kind), job.id), default=None)


def take_background_job(catalog: Catalog, paused: str | None = None) -> Job | None:
    """Start the next background job in this process, if one may start."""
    if next_background_job(live_jobs(catalog), paused) is None:
        return None
    with catalog.write(bookkeeping=True) as db:
        if job := next_background_job(open_jobs(db), paused):
            update_job(db, job.id, None, state="running", **_lease())
        return job


@contextmanager
def holding_lease(
    catalog: Catalog, job_id: int, on_progress: ProgressCallback | None = None
) -> Iterator[JobProgress]:
    """Keep a job's lease while its work runs, and record how the work ended."""
    progress, owner, ended = JobProgress(job_id, on_progress), _owner(), threading.Event()

    def failures() -> list[dict[str, str]]:
        return [vars(failure) for failure in progress.failed[:_FAILURES_KEPT]]

    def save(**values: Any) -> None:
        # On a full disk the lease lapses, and the work's own error says why.
        with suppress(UnavailableError), catalog.write(bookkeeping=True) as db:
            counts = {"done": progress.done, "total": progress.total, "lease": time.time() + _LEASE}
            progress.lost |= not update_job(db, job_id, owner, **counts | values)

    def beat() -> None:
        saved = 0
        while not ended.wait(_HEARTBEAT):
            done = progress.done  # First, so that no step is counted before its failure is listed.
            failed = failures()
            news = {"failed": failed} if len(failed) != saved else {}
            save(done=done, seconds_left=progress.pace.seconds_left(), **news)
            saved = len(failed)

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    ending: dict[str, Any] = {}
    try:
        yield progress
        ending = {"state": "done"}
    except Exception as error:
        ending = {"state": "failed", "error": str(error)}
        raise
    finally:
        ended.set()
        heart.join()
        if ending:
            save(failed=failures(), **ending)
        else:  # Ctrl-C.
            with suppress(UnavailableError):
                release_jobs(catalog, os.getpid(), job_id)


def release_jobs(catalog: Catalog, pid: int, only: int | None = None) -> None:
    """For a process of this machine that is being stopped on purpose, which is no crash."""
    with catalog.write(bookkeeping=True) as db:
        for job in open_jobs(db):
            if job.owner == _owner(pid) and only in (None, job.id):
                update_job(db, job.id, job.owner, **_released(job))


def command_is_waiting(catalog: Catalog) -> bool:
    return any(job.state == "queued" and not job.background for job in live_jobs(catalog))


def live_jobs(catalog: Catalog) -> list[Job]:
    """Open jobs. Those whose process has died are queued again, or ended if they were its own."""
    with catalog.read() as db:
        jobs = open_jobs(db)
    if not any(map(_is_abandoned, jobs)):
        return jobs
    with catalog.write(bookkeeping=True) as db:
        abandoned = sorted(
            filter(_is_abandoned, open_jobs(db)), key=lambda job: priority_of(job.kind)
        )
        blamed = set()
        for job in abandoned:
            values = _released(job)
            if job.background and job.owner not in blamed:  # Its process's other jobs were paused.
                blamed.add(job.owner)
                values["crashes"] = job.crashes + 1
                if values["crashes"] >= MOST_CRASHES:
                    values |= {"state": "failed", "error": _KEEPS_CRASHING}
            update_job(db, job.id, job.owner, **values)
        return open_jobs(db)


def _start_own_job(catalog: Catalog, job_id: int) -> bool:
    def may_start(jobs: list[Job]) -> bool:
        # A queued background job holds nobody up: there may be no server to run it.
        return not any(
            job.state == "running" or (not job.background and job.id < job_id) for job in jobs
        )

    if not may_start(live_jobs(catalog)):
        return False
    with catalog.write(bookkeeping=True) as db:
        return may_start(open_jobs(db)) and update_job(
            db, job_id, _owner(), state="running", **_lease()
        )


def _owner(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


def _lease() -> dict[str, Any]:
    return {"owner": _owner(), "lease": time.time() + _LEASE}


def _released(job: Job) -> dict[str, Any]:
    return {"state": "queued" if job.background else "cancelled", "owner": None, "lease": None}


def _is_abandoned(job: Job) -> bool:
    if job.owner is None or job.lease is None:
        return False
    host, _, pid = job.owner.rpartition(":")
    if job.lease < time.time():
        return True
    try:  # On this machine there is no need to wait for the lease to run out.
        return host == socket.gethostname() and psutil.Process(int(pid)).status() == "zombie"
    except psutil.NoSuchProcess:
        return True
