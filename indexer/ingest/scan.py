"""A scan: brings the catalog up to date with folders."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from indexer.catalog.database import chunks, state_of
from indexer.catalog.files import remove_files, set_files_online
from indexer.catalog.folders import (
    Folder,
    all_folders,
    forget_directories,
    remember_directories,
    set_folder_online,
)
from indexer.catalog.items import unembedded_item_files
from indexer.encoders.sources import Source
from indexer.errors import LikenessError
from indexer.ingest.change_detection import FolderChanges, Pending, outermost
from indexer.ingest.directory_listing import Rules
from indexer.ingest.pipeline import Pipeline
from indexer.ingest.watched_folders import check_remote_allowed, folder_at
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.storage.cleanup import remove_orphans
from indexer.system.paths import printable


@dataclass(frozen=True)
class ScanReport:
    added: int = 0
    """Files that are new, or whose bytes changed."""
    unchanged: int = 0
    missing: int = 0
    embedded: int = 0
    skipped: int = 0
    offline: list[str] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)

    def __add__(self, later: "ScanReport") -> "ScanReport":
        """Of two runs in one turn, whose list of failures the later one has whole."""
        sums = {name: value + getattr(later, name) for name, value in vars(self).items()}
        return replace(ScanReport(**sums), failed=later.failed)


def scan(
    library: Library,
    roots: Sequence[str],
    progress: JobProgress,
    moving_to: tuple[Source, str] | None = None,
    busy: Collection[str] | None = None,
) -> ScanReport:
    """Scan directories of the library's folders. With none, scan all its folders.

    `moving_to` is an encoder and its space, to embed with in place of the library's own. A server
    passes `busy`, the files that it knows are still being written.
    """
    source, space = moving_to or (library.source(), None)
    of_items = _item_files_lacking(library, space) if space else []
    changes, roots = _surveyed(library, roots, progress, space, busy)
    of_items = [it for it in of_items if not any(map(Path(it.path).is_relative_to, roots))]
    progress.expect(len(of_items))
    check_remote_allowed(library, [*roots, *{os.path.dirname(it.path) for it in of_items}], source)
    if changes.new_directories:  # Before their files, which are only ever found through them.
        with library.catalog.write() as db:
            remember_directories(db, changes.new_directories)

    # Removed files leave the results first. Their facts stay until the sweep, so that a moved
    # file costs only its hash.
    missing = 0
    for paths in chunks(changes.gone_files):
        with library.catalog.write() as db:
            missing += remove_files(db, paths)
    pipeline = Pipeline(library, source, progress, patient=busy is not None)
    pipeline.take(chain(changes.pending(), of_items))

    with library.catalog.write() as db:
        forget_directories(db, changes.gone_directories)
        set_files_online(db, changes.gone_offline, False)
        set_files_online(db, changes.back_online, True)
        for folder in _turned(library, changes, roots):
            set_folder_online(db, folder.path, not folder.online)
    remove_orphans(library)
    progress.failed.sort(key=lambda failure: failure.path)
    return ScanReport(
        added=pipeline.added,
        unchanged=changes.unchanged + pipeline.unchanged,
        missing=missing,
        embedded=pipeline.embedded,
        skipped=changes.skipped + pipeline.skipped,
        offline=[printable(path) for path in changes.offline],
        failed=progress.failed,
    )


def has_news(library: Library, roots: Sequence[str], busy: Collection[str]) -> bool:
    """Whether a scan would change anything. Reads no file and writes nothing."""
    changes, roots = _surveyed(library, roots, JobProgress(0, None), None, busy)
    return changes.has_news or bool(_turned(library, changes, roots))


def directory_to_scan(library: Library, path: str) -> str:
    """The real path of a directory that a scan of the library's folders would get to."""
    real, rules = folder_at(library, path), rules_of(library)
    with library.catalog.read() as db:
        above = [it.path for it in all_folders(db) if Path(real).is_relative_to(it.path)]
    if real in above or (
        os.path.isdir(real) and any(not rules.skips_on_the_way(it, real) for it in above)
    ):
        return real
    raise LikenessError(
        f"{printable(path)} is no directory inside the library's folders, or is excluded."
    )


def rules_of(library: Library) -> Rules:
    with library.catalog.read() as db:
        return Rules(str(library.directory), state_of(db).excludes)


def _item_files_lacking(library: Library, space: str) -> list[Pending]:
    """Items' files need not be in any folder, and another encoder must embed them too."""
    with library.catalog.read() as db:
        return [Pending(*it, named=True) for it in unembedded_item_files(db, space).items()]


def _surveyed(
    library: Library,
    roots: Sequence[str],
    progress: JobProgress,
    space: str | None,
    busy: Collection[str] | None,
) -> tuple[FolderChanges, list[str]]:
    with library.catalog.read() as db:
        folders = [it.path for it in all_folders(db)]
    rules, uploads = rules_of(library), str(library.originals.directory)
    changes = FolderChanges(library, space, progress, rules, set(busy or ()))
    # A scan may have been queued before its folder left the library.
    wanted = [it for it in roots or folders if any(map(Path(it).is_relative_to, folders))]
    walked = [it for it in outermost(wanted) if it != uploads]
    # A folder that the user named is scanned, even if the walk of one above it passes it by.
    for folder in sorted(set(wanted).intersection(folders) - {*walked, uploads}):
        above = max((it for it in walked if Path(folder).is_relative_to(it)), key=len)
        walked += [folder] if rules.skips_on_the_way(above, folder) else []
    changes.apart = set(folders) | {uploads}
    if not roots and any(library.originals.directory.glob("*/*")):
        walked.append(uploads)
    for root in walked:
        changes.walk(root)
    return changes, walked


def _turned(library: Library, changes: FolderChanges, roots: Sequence[str]) -> list[Folder]:
    """Folders that were surveyed, and have gone offline or come back."""
    with library.catalog.read() as db:
        surveyed = [it for it in all_folders(db) if any(map(Path(it.path).is_relative_to, roots))]
    return [it for it in surveyed if it.online == changes.is_offline(it.path)]
