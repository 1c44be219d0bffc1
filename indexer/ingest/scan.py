"""A scan: brings the catalog up to date with folders."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from indexer.catalog.analysis_queue import resume
from indexer.catalog.database import chunks
from indexer.catalog.files import remove_files, set_files_online
from indexer.catalog.folders import (
    Folder,
    all_folders,
    forget_directories,
    offline_directories,
    remember_directories,
    set_directories_offline,
    set_folder_online,
)
from indexer.catalog.items import unembedded_item_files
from indexer.encoders.sources import Source
from indexer.ingest.change_detection import FolderChanges, outermost
from indexer.ingest.cleanup import remove_orphans
from indexer.ingest.in_place import ingest_in_place
from indexer.ingest.pipeline import IncomingFile
from indexer.ingest.scan_forecast import expect_videos, with_forecast
from indexer.ingest.scan_report import ScanReport
from indexer.ingest.watched_folders import rules_of
from indexer.jobs.progress import JobProgress
from indexer.library import Library
from indexer.system.paths import is_inside, printable


def scan(
    library: Library,
    roots: Sequence[str],
    progress: JobProgress,
    switching_to: tuple[Source, str] | None = None,
    busy: Collection[str] | None = None,
) -> ScanReport:
    """Scan directories of the library's folders. With none, scan all its folders and uploads.

    `switching_to` is an encoder and its space, to embed with in place of the library's own. A
    server passes `busy`, the files that it knows are still being written.
    """
    other, space = switching_to or (None, None)
    changes, roots = _find_changes(library, roots, progress, space, busy)
    of_items = _item_files_to_embed(library, space, changes) if space else []
    expect_videos(progress, changes.video_sizes)
    progress.expect(len(of_items))
    sent = [*roots, *{os.path.dirname(file.path) for file in of_items}]
    source = other or library.source()
    library.check_remote_allowed(sent, source)
    if changes.new_directories:  # Before their files, which are only ever found through them.
        with library.catalog.write(bookkeeping=True) as db:
            remember_directories(db, changes.new_directories)

    # Removed files leave the results first. Their facts stay until the end, so that a moved
    # file costs only its hash.
    missing = 0
    for paths in chunks(changes.gone_files):
        with library.catalog.write() as db:
            # An upload may have been sent again since the walk, or have a name that walks skip.
            present = set(filter(os.path.isfile, filter(library.store.owns, paths)))
            missing += remove_files(db, [path for path in paths if path not in present])
    files = (replace(file, may_grow=busy is not None) for file in changes.incoming())
    incoming = with_forecast(chain(files, of_items), library, source, progress)
    counts = ingest_in_place(library, incoming, progress, other)

    with library.catalog.write() as db:
        forget_directories(db, changes.gone_directories)
        set_files_online(db, changes.gone_offline, False)
        set_files_online(db, changes.back_online, True)
        scanned = [path for path in offline_directories(db) if is_inside(path, roots)]
        set_directories_offline(db, scanned, False)
        set_directories_offline(db, changes.offline, True)
        for folder in _folders_that_came_or_went(library, changes, roots):
            set_folder_online(db, folder.path, not folder.online)
        resume(db)
    remove_orphans(library)
    progress.failed.sort(key=lambda failure: failure.path)
    return ScanReport(
        added=counts.added,
        unchanged=changes.unchanged + counts.unchanged,
        missing=missing,
        embedded=counts.embedded,
        skipped=changes.skipped + counts.skipped,
        offline=[printable(path) for path in changes.offline],
        failed=progress.failed,
    )


def has_news(library: Library, roots: Sequence[str], busy: Collection[str]) -> bool:
    """Whether a scan would change anything. Reads no file and writes nothing."""
    changes, roots = _find_changes(library, roots, JobProgress(), None, busy)
    return changes.has_news or bool(_folders_that_came_or_went(library, changes, roots))


def _item_files_to_embed(
    library: Library, space: str | None, changes: FolderChanges
) -> list[IncomingFile]:
    """Items' files need not be where a scan goes, and another encoder must embed them too."""
    with library.catalog.read() as db:
        lacking = unembedded_item_files(db, space)
    listed = {file.path for file in changes.incoming() if file.path in lacking} if lacking else ()
    return [IncomingFile(path, lacking[path], named=True) for path in lacking if path not in listed]


def _find_changes(
    library: Library,
    roots: Sequence[str],
    progress: JobProgress,
    space: str | None,
    busy: Collection[str] | None,
) -> tuple[FolderChanges, list[str]]:
    """With the directories that were walked."""
    with library.catalog.read() as db:
        folders = [folder.path for folder in all_folders(db)]
    rules, uploads = rules_of(library), str(library.store.uploads)
    changes = FolderChanges(library, space, progress, rules, set(busy or ()), {*folders, uploads})
    # A scan may have been queued before its folder left the library.
    wanted = [root for root in roots or folders if is_inside(root, folders)]
    walked = [root for root in outermost(wanted) if root != uploads]
    # A folder that the user named is scanned, even if the walk of one above it passes it by.
    for folder in sorted(set(wanted).intersection(folders) - {*walked, uploads}):
        above = max(filter(Path(folder).is_relative_to, walked), key=len)
        walked += [folder] if rules.skips_on_the_way(above, folder) else []
    if not roots and any(library.store.uploads.glob("*/*")):
        walked.append(uploads)
    for root in walked:
        changes.walk(root)
    return changes, walked


def _folders_that_came_or_went(
    library: Library, changes: FolderChanges, roots: Sequence[str]
) -> list[Folder]:
    with library.catalog.read() as db:
        scanned = [folder for folder in all_folders(db) if is_inside(folder.path, roots)]
    return [folder for folder in scanned if folder.online == changes.is_offline(folder.path)]
