"""Runs background jobs, in a low-priority process that exists only while there are some."""

import logging
import time

from indexer.catalog.duplicates import count_unexamined
from indexer.catalog.files import remove_files
from indexer.catalog.jobs import Job
from indexer.errors import LikenessError
from indexer.folders import check_may_leave
from indexer.items.batches import drop_batch, put_batch
from indexer.jobs import (
    CancelledError,
    Failure,
    Turn,
    hold,
    live_jobs,
    others_are_waiting,
    take_background_job,
)
from indexer.library import Library
from indexer.machine import lower_priority
from indexer.processes import follow_parent
from indexer.scanning.intake import Intake
from indexer.scanning.scan import scan
from indexer.scanning.survey import Pending
from service.console import progress, show_logs, summary_of
from service.jobs import drop_unindexed, request_job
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
                with progress(label) as watch, hold(library.catalog, job.id, watch) as turn:
                    run(library, job, turn)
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
        request_job(library, "grouping", {})


def _scan(library: Library, job: Job, turn: Turn) -> None:
    start = time.monotonic()
    report = scan(library, job.request["roots"], turn, busy=job.request.get("busy", []))
    log.info("Job %d (scan): %s", job.id, summary_of(report, time.monotonic() - start))


def _upload(library: Library, job: Job, turn: Turn) -> None:
    names = {file["id"]: file["name"] for file in job.request["files"]}
    paths = {path: photo_id for photo_id in names if (path := library.originals.path_of(photo_id))}
    turn.expect(len(job.request["files"]))
    turn.advance(turn.total - len(paths))
    source = library.source()
    check_may_leave(library, paths, source)
    Intake(library, source, turn).take(map(Pending, paths))
    failed = [it.path for it in turn.failed]
    with library.catalog.write() as db:
        remove_files(db, failed)
    drop_unindexed(library, [paths[path] for path in failed], job.id)
    turn.failed = [Failure(names[paths[it.path]], it.reason) for it in turn.failed]
    log.info("Job %d (upload): %d files, %d failed.", job.id, turn.total, len(failed))


def _items(library: Library, job: Job, turn: Turn) -> None:
    put_batch(library, job.request, turn)
    log.info("Job %d (items): %d items, %d failed.", job.id, turn.total, len(turn.failed))


def _group(library: Library, job: Job, turn: Turn) -> None:
    from service.duplicates.examining import examine  # OpenCV, which a scan does not need.
    from service.duplicates.grouping import Grouping

    examine(library, turn, give_way=True)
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
