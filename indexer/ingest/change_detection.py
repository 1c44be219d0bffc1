"""Compares folders with the catalog: what is new, what is gone, and what is merely offline."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from indexer.catalog.files import Known, files_in, has_files_under, online_files_under
from indexer.catalog.folders import Directory, directories_from
from indexer.ingest.directory_listing import Listing, Rules, list_directory
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.media.decoder_pool import decoder_version
from indexer.system.paths import printable


@dataclass(frozen=True)
class Pending:
    """A file to take in, and the photo that it held at the last scan."""

    path: str
    held: str | None = None
    sidecars: Mapping[str, str] = field(default_factory=dict)
    """Their stamps, by path."""
    named: bool = False
    """Whether the user gave it as a picture, so that it is tried whatever its name."""


@dataclass
class FolderChanges:
    """Keeps directories, not their new files, so that memory does not grow with a first run."""

    library: Library
    space: str | None
    """The one that the library is moving to, if it is."""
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
    _with_work: list[str] = field(default_factory=list)

    def walk(self, root: str) -> None:
        with self.library.catalog.read() as db:
            unseen = directories_from(db, root)
        stack = [root]
        while stack:
            path = stack.pop()
            listing = self._list(path, unseen.pop(path, None))
            if listing is not None:
                self._compare(path, listing)
                stack += sorted(listing.directories, reverse=True)
        passed_by = [
            it for it in self.apart if it in unseen and self.rules.skips_on_the_way(root, it)
        ]
        for path, known in sorted(unseen.items()):
            if self.is_offline(path) or any(map(Path(path).is_relative_to, passed_by)):
                continue
            if known.mount and not self.rules.skips_on_the_way(
                root, path
            ):  # Desktops remove a disk's mount point when it is unplugged.
                self._mark_offline(path)
            else:
                self.gone_directories.append(path)
                self.gone_files += [it.path for it in self._known_files(path).values() if it.stamp]

    def pending(self) -> Iterator[Pending]:
        """The files to take in, listed afresh a directory at a time."""
        for path in self._with_work:
            try:
                listing = self._listed(path)
            except OSError:
                self._mark_offline(path)
            else:
                pending = _pending(listing, self._known_files(path))
                yield from (file for file in pending if file.path not in self.busy)

    @property
    def has_news(self) -> bool:
        lists = (self._with_work, self.gone_files, self.gone_directories, self.gone_offline)
        return any(lists) or bool(self.back_online or self.new_directories)

    def is_offline(self, path: str) -> bool:
        return any(Path(path).is_relative_to(directory) for directory in self.offline)

    def _listed(self, path: str) -> Listing:
        """The user's patterns are for the user's folders, not for uploads."""
        return list_directory(path, Rules() if self.library.originals.holds(path) else self.rules)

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
            with self.library.catalog.read() as db:
                unmounted = listing.empty and has_files_under(db, path)
            if unmounted:
                self._mark_offline(path)
                return None
            self.new_directories[path] = listing.identity
        return listing

    def _compare(self, path: str, listing: Listing) -> None:
        known = self._known_files(path)
        pending = {file.path for file in _pending(listing, known)}
        if ready := len(pending.difference(self.busy)):
            self._with_work.append(path)
        self.progress.expect(ready)
        self.skipped += listing.skipped
        self.progress.failed += [
            Failure(printable(p), why) for p, why in listing.unreadable.items()
        ]
        for record in known.values():
            if not record.stamp:
                continue  # Imported: offline until a scan finds it, here or elsewhere.
            if record.path in listing.unreadable:
                self.gone_offline += [record.path] if record.online else []
            elif record.path not in listing.stamps:
                self.gone_files.append(record.path)
            elif record.path in pending:
                continue
            elif record.failure:
                self.progress.failed.append(Failure(printable(record.path), record.failure))
            elif record.photo_id is None:
                self.skipped += 1
            else:
                self.unchanged += 1
                self.back_online += [] if record.online else [record.path]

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


def stamps_of(sidecars: Mapping[str, str]) -> str | None:
    return " ".join(sidecars.values()) or None


def _pending(listing: Listing, known: dict[str, Known]) -> Iterator[Pending]:
    for path, stamp in sorted(listing.stamps.items()):
        sidecars, it = listing.sidecars.get(path, {}), known.get(path)
        if it is None:
            yield Pending(path, None, sidecars)
        elif (
            it.stamp != stamp
            or it.sidecars != (stamps_of(sidecars) if sidecars else None)
            or not (it.embedded if it.photo_id else it.decoder == decoder_version())
        ):
            yield Pending(path, it.photo_id if it.stamp else None, sidecars)
