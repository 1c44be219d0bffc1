"""Keeps the watcher ticking and the index compressed, and starts the worker when jobs wait."""

import logging
import threading
import time
from collections.abc import Callable

from indexer.catalog.database import state_of
from indexer.catalog.vectors import last_change
from indexer.errors import LikenessError
from indexer.jobs.leases import live_jobs
from indexer.library import Library
from indexer.system.processes import SPAWN
from service.background.watcher import Watcher
from service.background.worker import group_new_photos, work
from service.settings import Settings

log = logging.getLogger(__name__)

_POLL = 0.2
_QUIET = 1.5
_PAUSE_AFTER_FAILURE = 5


class Supervisor:
    def __init__(self, library: Library, settings: Settings) -> None:
        self._library = library
        self._settings = settings
        self._watcher = Watcher(library, settings.watch, settings.rescan_minutes * 60)
        self._grouped = self._changed = -1
        self._changed_at = 0.0
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._repeat, args=[step], daemon=True)
            for step in (self._watcher.tick, self._run_what_waits, library.compress_next_segment)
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

    def _group_when_quiet(self) -> None:
        """Photos may come from another process, or as items: not in the midst of those."""
        with self._library.catalog.read() as db:
            space = state_of(db).space
            changed = hash((space, last_change(db, space)))
        if changed != self._changed:
            self._changed, self._changed_at = changed, time.monotonic()
        if changed != self._grouped and time.monotonic() - self._changed_at > _QUIET:
            group_new_photos(self._library)
            self._grouped = changed

    def _run_what_waits(self) -> None:
        library = self._library
        if not (jobs := live_jobs(library.catalog)):
            self._group_when_quiet()
            return
        if not all(job.background and job.state == "queued" for job in jobs):
            return
        worker = SPAWN.Process(target=work, args=[self._settings])
        worker.start()
        while worker.is_alive():
            if self._stopping.is_set():
                worker.kill()
            worker.join(_POLL)
        if worker.exitcode and not self._stopping.is_set():
            raise LikenessError(f"The indexing process ended with code {worker.exitcode}.")
