"""Compares folders with the catalog: what is new, what is gone, and what is merely offline."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path

from indexer.catalog.files import Known, files_in, online_files_under
from indexer.catalog.folders import Directory, directories_from
from indexer.catalog.items import named_by_items
from indexer.ingest.directory_listing import Listing, Rules, list_directory
from indexer.ingest.offline_detection import is_stand_in
from indexer.ingest.pipeline import IncomingFile, stamps_of
from indexer.ingest.scan_order import ScanOrder
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.media.decoder_pool import decoder_version
from indexer.media.formats import is_video_name
from indexer.system.fingerprints import size_in
from indexer.system.paths import is_inside, printable


@dataclass
class FolderChanges:
    """Keeps directories, not their new files, so that memory does not grow with a first run."""

    library: Library
    space: str | None
    """The one that the library is switching to, if it is."""
    progress: JobProgress
    rules: Rules
    busy: Collection[str] = ()
    """Files that are still being written."""

    apart: Collection[str] = ()
    """Folders that get a walk of their own if a walk from above does not enter them."""

    unchanged: int = 0
    skipped: int = 0
    gone_files: list[str] = field(default_factory=list)
    gone_directories: list[str] = field(default_factory=list)
    new_directories: dict[str, Directory] = field(default_factory=dict)
    offline: list[str] = field(default_factory=list)
    gone_offline: list[str] = field(default_factory=list)
    back_online: list[str] = field(default_factory=list)
    video_sizes: list[int] = field(default_factory=list)
    """Of the videos to take in, in bytes."""
    _photos: ScanOrder = field(default_factory=ScanOrder)
    _videos: ScanOrder = field(default_factory=ScanOrder)
    _devices: dict[str, int] = field(default_factory=dict)
    """The one that each directory was on when it was walked."""

    def walk(self, root: str) -> None:
        with self.library.catalog.read() as db:
            unseen = directories_from(db, root)
        stack = [root]
        while stack:
            path = stack.pop()
            listing = self._list(path, unseen.pop(path, None))
            if listing is not None:
                self._devices[path] = listing.device
                self._compare(path, listing)
                stack += sorted(listing.directories, reverse=True)
        passed_by = [
            folder
            for folder in self.apart
            if folder in unseen and self.rules.skips_on_the_way(root, folder)
        ]
        for path, known in sorted(unseen.items()):
            if self.is_offline(path) or is_inside(path, passed_by):
                continue
            # Desktops remove a disk's mount point when it is unplugged.
            if known.mount and not self.rules.skips_on_the_way(root, path):
                self._mark_offline(path)
            else:
                self.gone_directories.append(path)
                self._mark_gone(
                    [file.path for file in self._known_files(path).values() if file.stamp]
                )

    def incoming(self) -> Iterator[IncomingFile]:
        """The files to take in, listed afresh, the newest first. Videos are slow, and come last."""
        for order, videos in ((self._photos, False), (self._videos, True)):
            files = order.newest_first(partial(self._incoming_in, videos=videos))
            yield from filter(self._is_still_there, files)

    def _is_still_there(self, file: IncomingFile) -> bool:
        """A file may wait long for its turn. One that cannot be looked at is left to fail."""
        try:
            os.lstat(file.path)
        except OSError as error:
            went = self._went_offline(os.path.dirname(file.path))
            return not (went or isinstance(error, FileNotFoundError))
        return True

    def _went_offline(self, directory: str) -> bool:
        """Since the walk. If so, the outermost directory that went with it is marked."""
        went = list(takewhile(self._has_left, (directory, *map(str, Path(directory).parents))))
        if went and not self.is_offline(went[-1]):
            self._mark_offline(went[-1])
        return bool(went)

    def _has_left(self, directory: str) -> bool:
        """An unmounted disk may leave its bare mount point, which is on another device."""
        try:
            return directory in self._devices and (
                self._devices[directory] != os.stat(directory).st_dev
            )
        except OSError:
            return True

    def _incoming_in(self, path: str, videos: bool) -> list[tuple[IncomingFile, str]]:
        try:
            listing = self._listed(path)
        except OSError:
            if not self._went_offline(path):
                self._mark_offline(path)
            return []
        # A share that was only mounted again has another device too, but still has its files.
        if not listing.stamps and self._went_offline(path):
            return []
        return [
            (file, listing.stamps[file.path])
            for file in _incoming(listing, self._known_files(path))
            if is_video_name(file.path) == videos and file.path not in self.busy
        ]

    @property
    def has_news(self) -> bool:
        gone = (self.gone_files, self.gone_directories, self.gone_offline)
        return any((self._photos, self._videos, *gone, self.back_online, self.new_directories))

    def is_offline(self, path: str) -> bool:
        return is_inside(path, self.offline)

    def _listed(self, path: str) -> Listing:
        """The user's patterns are for the user's folders, not for uploads."""
        return list_directory(path, Rules() if self.library.store.is_upload(path) else self.rules)

    def _list(self, path: str, known: Directory | None) -> Listing | None:
        try:
            listing = self._listed(path)
        except OSError as error:
            if isinstance(error, PermissionError):
                self.progress.failed.append(
                    Failure(printable(path), "cannot be read: no permission")
                )
            self._mark_offline(path)
            return None
        if listing.identity != known:
            if is_stand_in(self.library, path, known, listing.identity):
                self._mark_offline(path)
                return None
            self.new_directories[path] = listing.identity
        return listing

    def _compare(self, path: str, listing: Listing) -> None:
        known = self._known_files(path)
        pending = {file.path for file in _incoming(listing, known)}
        ready = {file: listing.stamps[file] for file in pending.difference(self.busy)}
        self.progress.expect(len(ready))
        videos = {file: ready.pop(file) for file in list(filter(is_video_name, ready))}
        self._photos.add(path, ready)
        self._videos.add(path, videos)
        self.video_sizes += map(size_in, videos.values())
        self.skipped += listing.skipped
        self.progress.failed += [
            Failure(printable(p), why) for p, why in listing.unreadable.items()
        ]
        unlisted = []
        for record in known.values():
            if not record.stamp:
                continue  # Imported: offline until a scan finds it, here or elsewhere.
            if record.path in listing.unreadable:
                self.gone_offline += [record.path] if record.online else []
            elif record.path not in listing.stamps:
                unlisted.append(record.path)
            elif record.path in pending:
                continue
            elif record.failure:
                self.progress.failed.append(Failure(printable(record.path), record.failure))
            elif record.photo_id is None:
                self.skipped += 1
            else:
                self.unchanged += 1
                self.back_online += [] if record.online else [record.path]
        self._mark_gone(unlisted)

    def _mark_gone(self, paths: list[str]) -> None:
        """A manifest may name a file that scans pass over. That one stays while it exists."""
        if paths:
            with self.library.catalog.read() as db:
                named = set(filter(os.path.isfile, named_by_items(db, paths)))
            self.gone_files += [path for path in paths if path not in named]

    def _mark_offline(self, path: str) -> None:
        self.offline.append(path)
        with self.library.catalog.read() as db:
            self.gone_offline += online_files_under(db, path)

    def _known_files(self, directory: str) -> dict[str, Known]:
        with self.library.catalog.read() as db:
            return files_in(db, directory, self.space)


def outermost(paths: Iterable[str]) -> list[str]:
    """Without the paths that lie inside another."""
    kept: list[str] = []
    for path in sorted(set(paths), key=lambda path: path.split(os.sep)):
        if not (kept and Path(path).is_relative_to(kept[-1])):
            kept.append(path)
    return kept


def _incoming(listing: Listing, known: dict[str, Known]) -> Iterator[IncomingFile]:
    for path, stamp in sorted(listing.stamps.items()):
        sidecars, record = listing.sidecars.get(path, {}), known.get(path)
        if record is None:
            yield IncomingFile(path, None, sidecars)
        elif (
            record.stamp != stamp
            or record.sidecars != (stamps_of(sidecars) if sidecars else None)
            or not (record.embedded if record.photo_id else record.decoder == decoder_version())
        ):
            yield IncomingFile(path, record.photo_id if record.stamp else None, sidecars)
