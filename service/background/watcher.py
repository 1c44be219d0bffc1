"""Notices changes in the library's folders, and asks for a scan when there is something to do."""

import logging
import os
import sys
import threading
import time
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from indexer.catalog.folders import all_folders
from indexer.ingest.items.batches import leftover_items
from indexer.ingest.pipeline import STALLED_SECONDS
from indexer.ingest.scan import has_news
from indexer.ingest.watched_folders import rules_of
from indexer.jobs.leases import request_job
from indexer.library import Library
from indexer.system.paths import printable

log = logging.getLogger(__name__)

_QUIET = 0.7
_LONGEST_WAIT = 8.0  # During a long copy, the first photos need not wait for the last.
_REPORTS_CLOSING = sys.platform == "linux"
_CHANGES = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class Watcher(events.FileSystemEventHandler):
    """Call `tick` several times a second, from one thread."""

    def __init__(self, library: Library, watch: bool, rescan_seconds: float) -> None:
        self._library = library
        self._rescan_seconds = rescan_seconds
        self._next_rescan = time.monotonic() + rescan_seconds
        self._observer = Observer() if watch else None
        self._watches: dict[str, tuple[int, ObservedWatch | None]] = {}
        self._lock = threading.Lock()
        self._changed: set[str] = set()
        self._first = self._last = 0.0
        self._writing: dict[str, float] = {}
        if self._observer:
            self._observer.start()

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        if Path(paths[-1]).is_relative_to(self._library.directory):
            return
        with self._lock:
            self._last = time.monotonic()
            self._first = self._first if self._changed else self._last
            self._changed.update(paths)
            if isinstance(event, events.FileModifiedEvent) and _REPORTS_CLOSING:
                self._writing[paths[0]] = self._last
            elif not isinstance(event, events.FileCreatedEvent):
                self._writing.pop(paths[0], None)

    def tick(self) -> None:
        with self._library.catalog.read() as db:
            folders = [folder.path for folder in all_folders(db)]
        self._follow(folders)
        now = time.monotonic()
        if self._rescan_seconds and now >= self._next_rescan:
            self._scan_if_needed([])
            self._next_rescan = time.monotonic() + self._rescan_seconds
        with self._lock:
            for path in [path for path, at in self._writing.items() if now - at > STALLED_SECONDS]:
                del self._writing[path]
                self._changed.add(path)
            settled = now - self._last > _QUIET or now - self._first > _LONGEST_WAIT
            changed, self._changed = (self._changed, set()) if settled else (set(), self._changed)
        if changed and (roots := self._directories_of(changed, folders)):
            self._scan_if_needed(roots)

    def _scan_if_needed(self, roots: list[str]) -> None:
        """Looking writes nothing, so an idle server leaves its disk asleep."""
        with self._lock:
            unclosed = sorted(self._writing)
        busy = list(filter(_last_change_was_a_write, unclosed))
        with self._library.catalog.read() as db:
            to_retry = not roots and leftover_items(db)
        if to_retry or has_news(self._library, roots, busy):
            request_job(
                self._library.catalog, "scan", {"roots": roots, **({"busy": busy} if busy else {})}
            )

    def _directories_of(self, changed: set[str], folders: list[str]) -> list[str]:
        rules, found = rules_of(self._library), set()
        for path in changed:
            for folder in folders:
                if Path(path).is_relative_to(folder) and not rules.skips_on_the_way(folder, path):
                    directory = path if path == folder else os.path.dirname(path)
                    while directory != folder and not os.path.isdir(directory):
                        directory = os.path.dirname(directory)
                    found.add(directory)
        return sorted(found)

    def _follow(self, folders: list[str]) -> None:
        """Watch each folder, again if it has become another directory, as a remounted disk does."""
        if self._observer is None:
            return
        identities = {folder: _identity(folder) for folder in folders}
        for folder, (identity, watch) in list(self._watches.items()):
            if identities.get(folder) != identity:
                del self._watches[folder]
                if watch:
                    self._observer.unschedule(watch)
                self.on_any_event(events.DirMovedEvent(folder))
        for folder in identities.keys() - self._watches.keys():
            self._watches[folder] = (identities[folder], None)
            try:
                if identities[folder]:
                    watch = self._observer.schedule(
                        self, folder, recursive=True, event_filter=_CHANGES
                    )
                    self._watches[folder] = (identities[folder], watch)
            except OSError as error:
                log.warning(
                    "Cannot watch %s (%s), so only rescans will see its changes.",
                    printable(folder),
                    error,
                )


def _identity(folder: str) -> int:
    try:
        status = os.stat(folder)
    except OSError:
        return 0
    return hash((status.st_dev, status.st_ino))


def _last_change_was_a_write(path: str) -> bool:
    """A change of times or permissions is reported as a write too, and no closing follows it."""
    try:
        status = os.stat(path)
    except OSError:
        return False
    return status.st_mtime_ns == status.st_ctime_ns
