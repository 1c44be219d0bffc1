"""Putting, patching and deleting items. Each write has outlasted any crash once it returns.

Each also overrules what earlier batches have still to write to its key.
"""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import Connection

from indexer.catalog.files import FileRecord, files_at, photos_at, remove_files, store_files
from indexer.catalog.folders import all_folders
from indexer.catalog.hidden import set_hidden
from indexer.catalog.items import change_items, get_item, items_by_key, named_by_items, no_such_item
from indexer.catalog.pending_items import (
    PendingItem,
    pending_writes_to,
    remove_pending_items,
    update_pending_item,
)
from indexer.catalog.photos import Item
from indexer.catalog.pixel_ids import stored_format
from indexer.catalog.scope import WHOLE_LIBRARY, OutOfScopeError, Scope
from indexer.compute.backend import LocalBackend
from indexer.errors import UnavailableError
from indexer.ingest.cleanup import remove_orphans
from indexer.ingest.directory_listing import Rules
from indexer.ingest.items.validation import check_metadata
from indexer.ingest.pipeline import IncomingFile, Outcome, Pipeline
from indexer.ingest.watched_folders import rules_in
from indexer.jobs.job_queue import record_outcomes
from indexer.library import Library
from indexer.media.formats import has_no_extension, is_photo_name
from indexer.storage.owned_files import THUMBNAIL_ONLY
from indexer.system.fingerprints import stamp_of


@dataclass
class ItemWriter:
    """Changes items inside transactions, and removes the files that they leave only afterwards:
    if a commit fails, the items still need them."""

    library: Library
    _left_photos: list[str] = field(default_factory=list)
    _left_files: list[str] = field(default_factory=list)

    def store_picture(
        self, db: Connection, outcome: Outcome, keep_original: bool, unhide: bool = True
    ) -> str:
        """Make a file that was read the library's own, or only its thumbnail. Returns the path.

        A token does not `unhide`: that would also bring back the owner's files with these bytes.
        """
        store, photo_id = self.library.store, str(outcome.photo_id)
        if keep_original:
            path = store.item_path(photo_id, stored_format(db, photo_id))
            store.place({path: Path(outcome.file.path)})
        else:
            assert outcome.reading is not None
            path = store.thumbnail_path(photo_id)
            with store.staged([("", io.BytesIO(outcome.reading.prepared.thumbnail))]) as (staged,):
                store.place({path: staged.path})
        stamp = stamp_of(path.stat()) if keep_original else THUMBNAIL_ONLY
        if str(path) not in photos_at(db, [str(path)]):
            store_files(db, [FileRecord(str(path), stamp, photo_id)])
        if unhide:
            set_hidden(db, photo_id, False)
        return str(path)

    def write(self, db: Connection, new: Sequence[Item], gone: Sequence[str] = ()) -> None:
        """Files that were in the library only for an item leave with it."""
        if not (unnamed := change_items(db, new, gone)):
            return
        folders, rules = [folder.path for folder in all_folders(db)], rules_in(db, self.library)
        leaving = [path for path in unnamed if not self._scans_find(path, folders, rules)]
        self._left_photos += photos_at(db, leaving).values()
        self._left_files += filter(self.library.store.is_item_picture, leaving)
        remove_files(db, leaving)

    def drop_pending(
        self, db: Connection, pending: Sequence[PendingItem], overruled: bool = True
    ) -> None:
        """An overruled write counts as done: it took effect, and a later one replaced it."""
        paths = [str(self.library.store.incoming / item.file) for item in pending]
        remove_pending_items(db, pending)
        remove_files(db, list(files_at(db, paths)) if paths else [])  # Where one had failed.
        self._left_files += paths
        for job_id in {item.job_id for item in pending} if overruled else ():
            keys = [item.key for item in pending if item.job_id == job_id and not item.rejected]
            record_outcomes(db, job_id, dict.fromkeys(keys))

    def clean_up(self) -> None:
        files, photos = self._left_files, self._left_photos
        self._left_files, self._left_photos = [], []
        if files:
            with self.library.catalog.write(bookkeeping=True) as db:
                self.library.store.remove(set(files) - named_by_items(db, files))
        if photos:
            remove_orphans(self.library, photos)

    def _scans_find(self, path: str, folders: list[str], rules: Rules) -> bool:
        if self.library.store.owns(path):
            return self.library.store.is_upload(path)
        name = os.path.basename(path)
        return (is_photo_name(name) or has_no_extension(name)) and any(
            Path(path).is_relative_to(folder) and not rules.skips_on_the_way(folder, path)
            for folder in folders
        )


@contextmanager
def writing_items(library: Library) -> Iterator[tuple[Connection, ItemWriter]]:
    writer = ItemWriter(library)
    with library.catalog.write() as db:
        yield db, writer
    writer.clean_up()


def put_item(
    library: Library,
    key: str,
    picture: tuple[str, BinaryIO],
    metadata: dict[str, Any],
    keep_original: bool = True,
    scope: Scope = WHOLE_LIBRARY,
) -> str:
    """Add or replace an item, given its picture's name and bytes. Returns its photo's id."""
    scope.check_write(key, str(library.store.items), metadata)
    source, encoder = library.source(), library.encoder()
    library.check_remote_allowed([str(library.store.items)], source)
    library.use_if_none(source, encoder.space)
    writer = ItemWriter(library)

    def destination(db: Connection, batch: Sequence[Outcome]) -> None:
        for outcome in batch:
            if outcome.failure:
                raise outcome.error or UnavailableError(f"The picture {outcome.failure}.")
            check_replaceable(db, [key], scope)
            path = writer.store_picture(db, outcome, keep_original, unhide=not scope.restricted)
            writer.drop_pending(db, pending_writes_to(db, [key]))
            writer.write(db, [Item(key, path, metadata)])

    pipeline = Pipeline(library, LocalBackend(encoder, library.decoders), destination)
    with library.store.staged([picture]) as (staged,):
        file = staged_file(staged.path, staged.photo_id, keep_original)
        pipeline.commit([pipeline.read(file)])
    writer.clean_up()
    return staged.photo_id


def check_replaceable(db: Connection, keys: Sequence[str], scope: Scope) -> None:
    if taken := keys_outside(db, keys, scope):
        raise OutOfScopeError(
            f"The key {min(taken)[:80]!r} is that of an item outside this token's scope."
        )


def keys_outside(db: Connection, keys: Sequence[str], scope: Scope) -> set[str]:
    """Those whose item is outside the scope, or will be once a batch that waits is stored."""
    if scope == WHOLE_LIBRARY:
        return set()
    versions = [(item.key, item.path, item.metadata) for item in items_by_key(db, keys).values()]
    versions += [(item.key, item.file, item.metadata) for item in pending_writes_to(db, keys)]
    return {key for key, path, metadata in versions if not scope.holds_item(key, path, metadata)}


def _check_visible(db: Connection, key: str, scope: Scope) -> None:
    scope.check_key(key)
    if keys_outside(db, [key], scope):
        raise no_such_item(key)


def staged_file(
    path: Path, photo_id: str, keep_original: bool, context: Any = None
) -> IncomingFile:
    return IncomingFile(
        str(path), named=True, photo_id=photo_id, needs_thumbnail=not keep_original, context=context
    )


def patch_item(
    library: Library, key: str, changes: dict[str, Any], scope: Scope = WHOLE_LIBRARY
) -> tuple[Item, str | None]:
    """Set these fields, and remove those that are None. Returns the item, with its photo's id."""
    changing = {name.casefold() for name in changes}

    def patched(metadata: dict[str, Any]) -> dict[str, Any]:
        kept = {name: value for name, value in metadata.items() if name.casefold() not in changing}
        added = {name: value for name, value in changes.items() if value is not None}
        return check_metadata(kept | added)

    with library.catalog.write() as db:
        _check_visible(db, key, scope)
        pending = [item for item in pending_writes_to(db, [key]) if not item.rejected]
        if not pending or items_by_key(db, [key]):
            stored, photo_id = get_item(db, key)
            item = Item(key, stored.path, patched(stored.metadata), stored.manifest)
            scope.check_write(key, item.path, item.metadata)
            change_items(db, [item])
        for write in pending:
            item, photo_id = Item(key, write.file, patched(write.metadata)), write.photo_id
            scope.check_write(key, item.path, item.metadata)
            update_pending_item(db, write, metadata=item.metadata)
    return item, photo_id


def delete_item(library: Library, key: str, scope: Scope = WHOLE_LIBRARY) -> None:
    with writing_items(library) as (db, writer):
        _check_visible(db, key, scope)
        if not (pending := pending_writes_to(db, [key])):
            get_item(db, key)
        writer.drop_pending(db, pending)
        writer.write(db, [], [key])
