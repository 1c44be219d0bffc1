"""What each kind of background job does, and running those that wait."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from indexer.analysers.runner import pending_counts, run_analysers
from indexer.catalog.pending_items import all_pending_items
from indexer.errors import LikenessError
from indexer.ingest.items.batches import leftover_items, store_pending_items
from indexer.ingest.scan import scan
from indexer.ingest.scan_report import summary_of
from indexer.ingest.uploads import index_uploads
from indexer.jobs.job_queue import Job, has_more_urgent_job, job_by_id
from indexer.jobs.leases import (
    command_is_waiting,
    holding_lease,
    live_jobs,
    request_job,
    take_background_job,
)
from indexer.jobs.progress import CancelledError, JobProgress, ProgressCallback
from indexer.library import Library

log = logging.getLogger(__name__)

ProgressDisplay = Callable[[str], AbstractContextManager[ProgressCallback | None]]

_LOOK_FOR_URGENT_JOBS = 0.25  # Seconds between two looks.


def run_background_jobs(
    library: Library, display: ProgressDisplay = lambda _: nullcontext(), paused: str | None = None
) -> None:
    """Until none may start. `paused` is the kind of this process's job that waits meanwhile."""
    while job := take_background_job(library.catalog, paused):
        label, handle = _HANDLERS[job.kind]
        try:
            with display(label) as shown, holding_lease(library.catalog, job.id, shown) as progress:
                let_urgent_jobs_pass(library, job.kind, progress)
                handle(library, job, progress)
                request_analysis(library, job.id)  # Now, so that no moment looks idle.
        except CancelledError:
            log.info("Job %d (%s) was cancelled.", job.id, job.kind)
        except (LikenessError, OSError) as error:
            log.error("Job %d (%s) failed: %s", job.id, job.kind, error)


def let_urgent_jobs_pass(library: Library, kind: str, progress: JobProgress) -> None:
    """Have a running job pause between its steps, and run more urgent ones in its own process."""
    due = time.monotonic() + _LOOK_FOR_URGENT_JOBS

    def between_steps() -> None:
        nonlocal due
        if time.monotonic() >= due:
            with library.catalog.read() as db:
                waiting = has_more_urgent_job(db, kind)
            if waiting:
                run_background_jobs(library, paused=kind)
            due = time.monotonic() + _LOOK_FOR_URGENT_JOBS

    progress.between_steps = between_steps


def request_analysis(library: Library, ending: int = 0) -> None:
    """Unless one is open, other than the job that is `ending`."""
    others = [job.kind for job in live_jobs(library.catalog) if job.id != ending]
    if "analysis" not in others and any(pending_counts(library).values()):
        request_job(library.catalog, "analysis", {})


def retry_leftover_items(library: Library, progress: JobProgress) -> None:
    """Call it after a scan: what ended their own job would otherwise end every scan first."""
    with library.catalog.read() as db:
        leftovers = leftover_items(db)
    store_pending_items(library, leftovers, progress)


def _scan(library: Library, job: Job, progress: JobProgress) -> None:
    start, roots = time.monotonic(), job.request["roots"]
    report = scan(library, roots, progress, busy=job.request.get("busy", []))
    if not roots:
        retry_leftover_items(library, progress)
    log.info("Job %d (scan): %s", job.id, summary_of(report, time.monotonic() - start))


def _upload(library: Library, job: Job, progress: JobProgress) -> None:
    index_uploads(library, job, progress)
    _log_outcomes(library, job)


def _items(library: Library, job: Job, progress: JobProgress) -> None:
    with library.catalog.read() as db:
        pending = all_pending_items(db, job.id)
    store_pending_items(library, pending, progress)
    _log_outcomes(library, job)


def _analysis(library: Library, job: Job, progress: JobProgress) -> None:
    """It stops for a waiting command. What is left is then asked for again, as after any job."""
    run_analysers(library, progress, should_stop=lambda: command_is_waiting(library.catalog))


def _log_outcomes(library: Library, job: Job) -> None:
    with library.catalog.read() as db:
        outcomes = (job_by_id(db, job.id) or job).outcomes
    failed = sum(reason is not None for reason in outcomes.values())
    log.info("Job %d (%s): %d done, %d failed.", job.id, job.kind, len(outcomes) - failed, failed)


_HANDLERS = {
    "scan": ("Indexing", _scan),
    "upload": ("Indexing", _upload),
    "items": ("Indexing", _items),
    "analysis": ("Analysing", _analysis),
}
