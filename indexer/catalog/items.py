"""Items: a caller's keys and metadata, each for the photo in one file."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from indexer.catalog.database import chunks, count_rows, upsert
from indexer.catalog.entries import rebuild_item_entries
from indexer.catalog.files import photos_at
from indexer.catalog.photos import Item
from indexer.catalog.schema import files, items
from indexer.catalog.vectors import key_of
from indexer.errors import NotFoundError


def items_by_key(db: Connection, keys: Sequence[str]) -> dict[str, Item]:
    return {
        row.key: Item(*row)
        for chunk in chunks([key for key in keys if "\0" not in key])
        for row in db.execute(select(items).where(items.c.key.in_(chunk)))
    }


def get_item(db: Connection, key: str) -> tuple[Item, str | None]:
    """With its photo's id. An item of a manifest has none while its file is gone."""
    if (item := items_by_key(db, [key]).get(key)) is None:
        raise no_such_item(key)
    return item, photos_at(db, [item.path]).get(item.path)


def no_such_item(key: str) -> NotFoundError:
    return NotFoundError(f"The library has no item with the key {key[:80]!r}.")


def keys_in_manifest(db: Connection, manifest: str) -> list[str]:
    return list(db.scalars(select(items.c.key).where(items.c.manifest == manifest)))


def change_items(db: Connection, new: Sequence[Item], gone: Sequence[str] = ()) -> list[str]:
    """Add or replace items and remove others. Returns the files that no item names any more."""
    keys = [*(item.key for item in new), *gone]
    before = [item.path for item in items_by_key(db, keys).values()]
    upsert(db, items, [vars(item) for item in new])
    for chunk in chunks(gone):
        db.execute(delete(items).where(items.c.key.in_(chunk)))
    rebuild_item_entries(db, keys, [*before, *(item.path for item in new)])
    return sorted(set(before) - named_by_items(db, before))


def named_by_items(db: Connection, paths: Sequence[str]) -> set[str]:
    return {
        path
        for chunk in chunks(paths)
        for path in db.scalars(select(items.c.path).where(items.c.path.in_(chunk)).distinct())
    }


def unembedded_item_files(db: Connection, space: str | None) -> dict[str, str]:
    """The photo in each file of an item that has no vector in the space, by path."""
    lacking = key_of(files.c.photo_id, space).is_(None)
    query = select(files.c.path, files.c.photo_id).where(files.c.path.in_(select(items.c.path)))
    return dict(db.execute(query.where(files.c.photo_id.is_not(None), lacking)).all())


def photos_by_key(db: Connection, keys: Sequence[str]) -> dict[str, str]:
    """The photo of each of these items that has one."""
    found = items_by_key(db, keys)
    photos = photos_at(db, [item.path for item in found.values()])
    return {key: photos[item.path] for key, item in found.items() if item.path in photos}


def count_items(db: Connection) -> int:
    return count_rows(db, items)
