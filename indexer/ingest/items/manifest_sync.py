"""Brings the library's items into line with a manifest, doing only what changed."""

import os
from collections.abc import Sequence

from indexer.catalog.database import chunks
from indexer.catalog.files import files_at, photos_at, set_files_online
from indexer.catalog.items import items_by_key, keys_in_manifest
from indexer.catalog.photos import Item
from indexer.ingest.change_detection import Pending
from indexer.ingest.items.manifests import Manifest
from indexer.ingest.items.writes import apply_changes, clear_up
from indexer.ingest.pipeline import Pipeline
from indexer.ingest.scan import ScanReport
from indexer.ingest.watched_folders import check_remote_allowed
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.storage.cleanup import remove_orphans
from indexer.system.fingerprints import stamp_of
from indexer.system.paths import printable


def sync_manifest(
    library: Library, manifest: Manifest, progress: JobProgress, remote_allowed: bool = False
) -> ScanReport:
    """The report counts items. `remote_allowed`: the user named a hosted encoder with it."""
    progress.failed += manifest.failed
    with library.catalog.read() as db:
        before = items_by_key(db, [item.key for item in manifest.items])
        gone = [key for key in keys_in_manifest(db, manifest.path) if key not in manifest.keys]
    pending, absent = _survey(library, sorted({item.path for item in manifest.items}), progress)
    source = library.source()
    if not remote_allowed:
        check_remote_allowed(library, {os.path.dirname(file.path) for file in pending}, source)

    # An item comes before its file, so that the photo is never found without its metadata. But one
    # that changes its file waits until that has proved to hold a picture.
    changed = [it for it in manifest.items if it != before.get(it.key) and it.path not in absent]
    waiting = {it.key for it in changed if before.get(it.key, it).path != it.path}
    for some in chunks([item for item in changed if item.key not in waiting]):
        _store(library, some)
    progress.expect(len(pending))
    pipeline = Pipeline(library, source, progress)
    pipeline.take(pending)
    with library.catalog.write() as db:
        set_files_online(db, sorted(absent), False)
        photos = photos_at(db, sorted({item.path for item in manifest.items} - absent))
    failed = [item.key for item in changed if item.key not in before and item.path not in photos]
    moved = [item for item in changed if item.key in waiting and item.path in photos]
    _store(library, moved)  # At once: a file that one of them leaves may be another's next.
    for keys in chunks(gone + failed):
        _store(library, [], keys)
    remove_orphans(library)

    touched = {item.key for item in changed}
    edited = {file.path for file in pending if photos.get(file.path) != file.held}
    good = [item for item in manifest.items if item.path in photos]
    added = sum(item.key in touched or item.path in edited for item in good)
    return ScanReport(
        added, len(good) - added, len(gone), pipeline.embedded, 0, [], progress.failed
    )


def _survey(
    library: Library, paths: list[str], progress: JobProgress
) -> tuple[list[Pending], set[str]]:
    """The files to take in, and those that are not there."""
    pending, absent = [], set()
    for chunk in chunks(paths):
        with library.catalog.read() as db:
            known = files_at(db, chunk)
        for path in chunk:
            record = known.get(path)
            try:
                stamp = stamp_of(os.stat(path))
            except OSError as error:
                progress.failed.append(
                    Failure(printable(path), f"cannot be read: {error.strerror}")
                )
                absent.add(path)
                continue
            if not (record and record.embedded and record.online and record.stamp == stamp):
                pending.append(Pending(path, record.photo_id if record else None, named=True))
    return pending, absent


def _store(library: Library, new: Sequence[Item], gone: Sequence[str] = ()) -> None:
    with library.catalog.write() as db:
        dropped = apply_changes(library, db, new, gone)
    clear_up(library, dropped)
