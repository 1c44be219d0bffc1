"""Putting, patching and deleting one item. Each has outlasted any crash once it returns."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from indexer.catalog.database import state_of
from indexer.catalog.files import FileRecord, photos_at, remove_files, store_files
from indexer.catalog.folders import all_folders
from indexer.catalog.hidden import set_hidden
from indexer.catalog.items import change_items, get_item, named_by_items
from indexer.catalog.photos import Item
from indexer.errors import UnavailableError
from indexer.ingest.backend import Backend
from indexer.ingest.contents import read_content, store_contents
from indexer.ingest.items.validation import check_metadata
from indexer.library import Library
from indexer.storage.cleanup import remove_orphans
from indexer.storage.item_pictures import THUMBNAIL_ONLY
from indexer.system.fingerprints import stamp_of


def put_item(
    library: Library,
    backend: Backend,
    key: str,
    file: str,
    metadata: dict[str, Any],
    keep_original: bool = True,
) -> str:
    """Add or replace an item, with the library's own copy of the file. Returns its photo's id."""
    photo_id, pictures = backend.identify(file), library.pictures
    reading = read_content(library, backend, file, photo_id)
    thumbnail = reading.prepared.thumbnail
    library.thumbnails.put(photo_id, thumbnail)
    path = pictures.thumbnail_path(photo_id)
    if keep_original:
        path = pictures.original_path(photo_id, reading.prepared.facts.format)
    with (
        open(file, "rb") if keep_original else io.BytesIO(thumbnail) as stream,
        pictures.drafted(stream) as draft,
        library.catalog.write() as db,  # Placed within it, so that no deletion comes between.
    ):
        if state_of(db).space != backend.space:
            raise UnavailableError("The library has just changed its encoder. Send the item again.")
        pictures.place(draft, path)
        stamp = stamp_of(path.stat()) if keep_original else THUMBNAIL_ONLY
        store_contents(db, backend.space, {photo_id: reading})
        store_files(db, [FileRecord(str(path), stamp, photo_id)])
        set_hidden(db, photo_id, False)
        dropped = apply_changes(library, db, [Item(key, str(path), metadata)])
    clear_up(library, dropped)
    return photo_id


def patch_item(library: Library, key: str, changes: dict[str, Any]) -> tuple[Item, str | None]:
    """Sets these fields, and removes those that are None."""
    changing = {field.casefold() for field in changes}
    with library.catalog.write() as db:
        item, photo_id = get_item(db, key)
        kept = {k: v for k, v in item.metadata.items() if k.casefold() not in changing}
        metadata = check_metadata(kept | {k: v for k, v in changes.items() if v is not None})
        change_items(db, [item := Item(key, item.path, metadata, item.manifest)])
    return item, photo_id


def delete_item(library: Library, key: str) -> None:
    with library.catalog.write() as db:
        get_item(db, key)
        dropped = apply_changes(library, db, [], [key])
    clear_up(library, dropped)


def apply_changes(
    library: Library, db: Connection, new: Sequence[Item], gone: Sequence[str] = ()
) -> dict[str, str]:
    """Files that were in the library only for an item leave with it. Returns their photos."""
    unnamed = change_items(db, new, gone)
    folders = [str(library.originals.directory), *(it.path for it in all_folders(db))]
    leaving = [
        path
        for path in unnamed
        if library.pictures.holds(path) or not any(map(Path(path).is_relative_to, folders))
    ]
    dropped = photos_at(db, leaving)
    remove_files(db, leaving)
    return dropped


def clear_up(library: Library, dropped: dict[str, str]) -> None:
    """Only after the commit: had that failed, the items would still need their pictures."""
    if ours := list(filter(library.pictures.holds, dropped)):
        with library.catalog.write() as db:
            for path in set(ours) - named_by_items(db, ours):
                with suppress(FileNotFoundError):
                    os.unlink(path)
    remove_orphans(library, list(dropped.values()))
