"""Runs background jobs, in a low-priority process that exists only while there are some."""

import logging
import time

from indexer.catalog.duplicate_pairs import count_unexamined
from indexer.catalog.files import remove_files
from indexer.errors import LikenessError
from indexer.ingest.change_detection import Pending
from indexer.ingest.items.batches import drop_batch, put_batch
from indexer.ingest.pipeline import Pipeline
from indexer.ingest.scan import scan
from indexer.ingest.watched_folders import check_remote_allowed
from indexer.jobs.job_queue import Job
from indexer.jobs.leases import (
    hold,
    live_jobs,
    others_are_waiting,
    request_job,
    take_background_job,
)
from indexer.jobs.progress import CancelledError, Failure, JobProgress
from indexer.library import Library
from indexer.system.processes import follow_parent
from indexer.system.resources import lower_priority
from service.console import progress_bar, show_logs, summary_of
from service.monitoring.job_status import drop_unindexed
from service.settings import Settings

log = logging.getLogger(__name__)


def work(settings: Settings) -> None:
    follow_parent()
    lower_priority()
    show_logs(timed=True)
    with settings.open_library() as library:
        while job := take_background_job(library.catalog):
            label, run = _KINDS[job.kind]
            try:
                with progress_bar(label) as watch, hold(library.catalog, job.id, watch) as progress:
                    run(library, job, progress)
                    group_new_photos(library)
            except CancelledError:
                log.info("Job %d (%s) was cancelled.", job.id, job.kind)
            except (LikenessError, OSError) as error:
                log.error("Job %d (%s) failed: %s", job.id, job.kind, error)
                raise SystemExit(1) from None
            finally:
                _drop_if_ended(library, job)


def _drop_if_ended(library: Library, job: Job) -> None:
    if all(it.id != job.id for it in live_jobs(library.catalog)):
        drop_batch(library, job.request)


def group_new_photos(library: Library) -> None:
    with library.catalog.read() as db:
        pending = count_unexamined(db)
    if pending:
        request_job(library.catalog, "grouping", {})


def _scan(library: Library, job: Job, progress: JobProgress) -> None:
    start = time.monotonic()
    report = scan(library, job.request["roots"], progress, busy=job.request.get("busy", []))
    log.info("Job %d (scan): %s", job.id, summary_of(report, time.monotonic() - start))


def _upload(library: Library, job: Job, progress: JobProgress) -> None:
    names = {file["id"]: file["name"] for file in job.request["files"]}
    paths = {path: photo_id for photo_id in names if (path := library.originals.path_of(photo_id))}
    progress.expect(len(job.request["files"]))
    progress.advance(progress.total - len(paths))
    source = library.source()
    check_remote_allowed(library, paths, source)
    Pipeline(library, source, progress).take(map(Pending, paths))
    failed = [it.path for it in progress.failed]
    with library.catalog.write() as db:
        remove_files(db, failed)
    drop_unindexed(library, [paths[path] for path in failed], job.id)
    progress.failed = [Failure(names[paths[it.path]], it.reason) for it in progress.failed]
    log.info("Job %d (upload): %d files, %d failed.", job.id, progress.total, len(failed))


def _items(library: Library, job: Job, progress: JobProgress) -> None:
    put_batch(library, job.request, progress)
    log.info("Job %d (items): %d items, %d failed.", job.id, progress.total, len(progress.failed))


def _group(library: Library, job: Job, progress: JobProgress) -> None:
    from indexer.analysers.duplicates.candidates import examine
    from service.duplicates.groups import Grouping

    examine(library, progress, give_way=True)
    # Forming the groups stores the verdicts that they need, so that a report finds them ready.
    for _ in Grouping(library).copies():
        if others_are_waiting(library.catalog):
            return


_KINDS = {
    "scan": ("Indexing", _scan),
    "upload": ("Indexing", _upload),
    "items": ("Indexing", _items),
    "grouping": ("Comparing", _group),
}
