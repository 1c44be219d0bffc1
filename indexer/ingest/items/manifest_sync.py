"""Brings the library's items into line with a manifest, doing only what changed."""

import os
from collections.abc import Sequence

from indexer.catalog.database import chunks
from indexer.catalog.files import files_at, photos_at, set_files_online
from indexer.catalog.items import items_by_key, keys_in_manifest
from indexer.catalog.pending_items import all_pending_items, pending_writes_to
from indexer.catalog.photos import Item
from indexer.ingest.cleanup import remove_orphans
from indexer.ingest.in_place import ingest_in_place
from indexer.ingest.items.batches import store_pending_items
from indexer.ingest.items.manifests import Manifest
from indexer.ingest.items.remote_rows import sync_remote_rows
from indexer.ingest.items.writes import writing_items
from indexer.ingest.pipeline import IncomingFile
from indexer.ingest.scan_report import ScanReport
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.system.fingerprints import stamp_of
from indexer.system.paths import printable


def sync_manifest(
    library: Library, manifest: Manifest, progress: JobProgress, remote_allowed: bool = False
) -> ScanReport:
    """The report counts items. `remote_allowed`: the user named a hosted encoder with it."""
    progress.failed += manifest.failed
    if manifest.remote_rows and not remote_allowed:
        library.check_remote_allowed([str(library.store.items)], library.source())
    _overrule_batches(library, manifest)
    remote = sync_remote_rows(library, manifest, progress)
    with library.catalog.read() as db:
        before = items_by_key(db, [item.key for item in manifest.items])
        gone = [key for key in keys_in_manifest(db, manifest.path) if key not in manifest.keys]
    pending, absent = _changed_files(
        library, sorted({item.path for item in manifest.items}), progress
    )
    source = library.source()
    if not remote_allowed:
        library.check_remote_allowed({os.path.dirname(file.path) for file in pending}, source)

    # An item comes before its file, so that the photo is never found without its metadata. But one
    # that changes its file waits until that has proved to hold a picture.
    changed = [
        item for item in manifest.items if item != before.get(item.key) and item.path not in absent
    ]
    waiting = {item.key for item in changed if before.get(item.key, item).path != item.path}
    for some in chunks([item for item in changed if item.key not in waiting]):
        _store(library, some)
    progress.expect(len(pending))
    embedded = ingest_in_place(library, pending, progress).embedded
    with library.catalog.write() as db:
        set_files_online(db, sorted(absent), False)
        photos = photos_at(db, sorted({item.path for item in manifest.items} - absent))
    failed = [item.key for item in changed if item.key not in before and item.path not in photos]
    moved = [item for item in changed if item.key in waiting and item.path in photos]
    _store(library, moved)  # At once: a file that one of them leaves may be another's next.
    for some_keys in chunks(gone + failed):
        with writing_items(library) as (db, writer):  # A PUT may have taken a key over since.
            ours = [
                item.key
                for item in items_by_key(db, some_keys).values()
                if item.manifest == manifest.path
            ]
            writer.write(db, [], ours)
    remove_orphans(library)

    good = [item for item in manifest.items if item.path in photos]
    manifest.every_row_failed = not (good or remote.added or remote.unchanged)
    touched = {item.key for item in changed}
    edited = {file.path for file in pending if photos.get(file.path) != file.held}
    added = sum(item.key in touched or item.path in edited for item in good)
    return remote + ScanReport(
        added, len(good) - added, len(gone), embedded, 0, [], progress.failed
    )


def _overrule_batches(library: Library, manifest: Manifest) -> None:
    """Store what earlier batches have for its keys first, so that the table has the last word."""
    with library.catalog.read() as db:
        earlier = [write for write in all_pending_items(db) if write.key in manifest.keys]
    if earlier:
        store_pending_items(library, earlier, JobProgress())
        with writing_items(library) as (db, writer):
            left = pending_writes_to(db, [write.key for write in earlier])
            writer.drop_pending(db, [each for each in left if each.job_id <= earlier[-1].job_id])


def _changed_files(
    library: Library, paths: list[str], progress: JobProgress
) -> tuple[list[IncomingFile], set[str]]:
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
                pending.append(IncomingFile(path, record.photo_id if record else None, named=True))
    return pending, absent


def _store(library: Library, new: Sequence[Item]) -> None:
    with writing_items(library) as (db, writer):
        writer.write(db, new)
