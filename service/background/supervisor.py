"""A server's chores: the watcher, the index's compression, idle memory, and the worker's start."""

import gc
import logging
import threading
import time
from collections.abc import Callable

from indexer.catalog.database import state_of
from indexer.catalog.vectors import last_change
from indexer.errors import LikenessError
from indexer.jobs.handlers import request_analysis
from indexer.jobs.job_queue import recent_jobs
from indexer.jobs.leases import live_jobs, next_background_job, release_jobs
from indexer.library import Library
from indexer.system.processes import SPAWN
from indexer.system.resources import return_free_memory
from service.background.watcher import Watcher
from service.background.worker import work
from service.settings import Settings

log = logging.getLogger(__name__)

_POLL = 0.2
_QUIET = 1.5
_PAUSE_AFTER_FAILURE = 5
_PAUSE_AFTER_CRASH = 1
_RELEASE_EVERY = 5
IDLE_SECONDS = 45
"""After so long without a picture, its model and decoders are unloaded: half of the memory."""


class Supervisor:
    def __init__(self, library: Library, settings: Settings) -> None:
        self._library = library
        self._settings = settings
        self._watcher = Watcher(library, settings.watch, settings.rescan_minutes * 60)
        self._photos_analysed = self._photos_seen = -1
        with library.catalog.read() as db:
            self._latest_analysis = max(
                (job.id for job in recent_jobs(db, 1, kind="analysis")), default=0
            )
        self._changed_at = 0.0
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._repeat, args=[step], daemon=True)
            for step in (
                self._watcher.tick,
                self._run_what_waits,
                library.compress_next_segment,
                self._release_idle_memory,
            )
        ]

    def start(self) -> None:
        self._watcher.tick()  # Watch before the first scan, so that nothing falls between them.
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Ends the worker at once. Its job goes on from the last batch at the next start."""
        self._stopping.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(5)
        self._watcher.close()

    def _repeat(self, step: Callable[[], object]) -> None:
        while not self._stopping.is_set():
            try:
                step()
                self._stopping.wait(_POLL)
            except Exception as error:  # Whatever it was, the server must go on noticing photos.
                log.error("%s", error, exc_info=not isinstance(error, LikenessError | OSError))
                self._stopping.wait(_PAUSE_AFTER_FAILURE)

    def _release_idle_memory(self) -> None:
        if not self._stopping.wait(_RELEASE_EVERY):
            self._library.release_idle(IDLE_SECONDS)
            gc.collect()  # A finished search's lazy rankings refer to each other.
            return_free_memory()

    def _analyse_when_quiet(self) -> None:
        """Photos may come from another process, or as items: not in the midst of those."""
        with self._library.catalog.read() as db:
            space = state_of(db).space
            photos = hash((space, last_change(db, space)))
            latest = recent_jobs(db, 1, kind="analysis")
        if photos != self._photos_seen:
            self._photos_seen, self._changed_at = photos, time.monotonic()
        if latest and latest[0].id != self._latest_analysis:
            # One that the user has just stopped stays stopped, until photos change again.
            if latest[0].state == "cancelled":
                self._photos_analysed = photos
            self._latest_analysis = latest[0].id
        if photos != self._photos_analysed and time.monotonic() - self._changed_at > _QUIET:
            request_analysis(self._library)
            self._photos_analysed = photos

    def _run_what_waits(self) -> None:
        catalog = self._library.catalog
        if not (jobs := live_jobs(catalog)):
            self._analyse_when_quiet()
            return
        if next_background_job(jobs) is None:
            return
        worker = SPAWN.Process(target=work, args=[self._settings])
        worker.start()
        while worker.is_alive():
            if self._stopping.is_set():
                worker.kill()
                worker.join()
                release_jobs(catalog, worker.pid or 0)
            worker.join(_POLL)
        if worker.exitcode and not self._stopping.is_set():
            log.error("The indexing process ended with code %d.", worker.exitcode)
            self._stopping.wait(_PAUSE_AFTER_CRASH)
