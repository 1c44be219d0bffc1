"""Writes an export's items: `items.jsonl`, and their pictures in `pictures/`."""

import json
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from indexer.catalog.database import chunks, count_rows
from indexer.catalog.files import files_at, photos_at
from indexer.catalog.hidden import hidden_ids
from indexer.catalog.items import items_by_key
from indexer.catalog.photos import FACTS, Item
from indexer.catalog.pixel_ids import stored_format
from indexer.catalog.schema import items, pending_items, photos
from indexer.catalog.vectors import vector_of
from indexer.library import Library
from indexer.media.embedded_facts import Facts
from indexer.system.fingerprints import file_matches

log = logging.getLogger(__name__)

ITEMS = "items.jsonl"
PICTURES = "pictures"


class ExportedPhoto(BaseModel):
    """What the library read from the picture, which a thumbnail could not give again."""

    pixel_id: str = Field(pattern="^([0-9a-f]{32})?$")
    look_id: str = Field(pattern="^([0-9a-f]{32})?$")
    facts: Facts
    hidden: bool = False
    vector: list[Annotated[float, Field(ge=-1, le=1)]] | None = None
    """Only for a hidden photo, since `vectors.npy` leaves those out."""


class ExportedItem(BaseModel):
    """A line of `items.jsonl`."""

    key: str
    metadata: dict[str, Any] = {}
    id: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    """None for a manifest's item whose file is gone."""

    picture: str | None = Field(None, pattern=rf"^{PICTURES}/[0-9a-f]{{64}}(\.[\w+-]+)+$")
    thumbnail_only: bool = False
    file: str | None = None
    """The user's own file, for an item of a manifest."""

    manifest: str | None = None
    photo: ExportedPhoto | None = None


def export_items(
    library: Library, db: Connection, space: str, directory: Path, with_pictures: bool
) -> int:
    """Returns how many."""
    if waiting := count_rows(db, pending_items, ~pending_items.c.rejected):
        log.warning("%d items of unfinished batches are not in this export.", waiting)
    keys = sorted(db.scalars(select(items.c.key)))
    if not keys:
        return 0
    (directory / PICTURES).mkdir()
    hidden, lost = set(hidden_ids(db)), []
    with (directory / ITEMS).open("w", encoding="utf-8") as table:
        for item, photo_id in _with_photo_ids(db, keys):
            own = library.store.is_item_picture(item.path)
            line = ExportedItem(key=item.key, metadata=item.metadata, id=photo_id)
            line.file, line.manifest = None if own else item.path, item.manifest
            if photo_id:
                line.photo = _photo(db, space, photo_id, photo_id in hidden)
            if photo_id and with_pictures:
                line.picture = _copy_original(library, db, item, photo_id, directory)
                if line.picture is None:
                    line.picture = _copy_thumbnail(library, photo_id, directory)
                    line.thumbnail_only = line.picture is not None
                if not line.picture or line.thumbnail_only != library.store.is_thumbnail(item.path):
                    lost.append(item.key)
            # Not pydantic's writer: a path need not be UTF-8.
            table.write(json.dumps(line.model_dump(exclude_defaults=True), default=str) + "\n")
    if lost:
        log.warning(
            "The pictures of %d items, such as %r, are offline or have changed. The export has at "
            "most their thumbnails.",
            len(lost),
            lost[0],
        )
    return len(keys)


def _with_photo_ids(db: Connection, keys: list[str]) -> Iterator[tuple[Item, str | None]]:
    for some in chunks(keys):
        found = items_by_key(db, some)
        photo_ids = photos_at(db, [item.path for item in found.values()])
        yield from ((found[key], photo_ids.get(found[key].path)) for key in some)


def _photo(db: Connection, space: str, photo_id: str, hidden: bool) -> ExportedPhoto:
    query = select(photos.c.pixel_id, photos.c.look_id, *FACTS).where(photos.c.id == photo_id)
    pixel_id, look_id, *facts = db.execute(query).one()
    vector = vector_of(db, space, photo_id) if hidden else None
    return ExportedPhoto(
        pixel_id=pixel_id,
        look_id=look_id,
        facts=Facts(*facts),
        hidden=hidden,
        vector=None if vector is None else vector.tolist(),
    )


def _copy_original(
    library: Library, db: Connection, item: Item, photo_id: str, directory: Path
) -> str | None:
    """Returns its name in the export, if it was kept and can be read."""
    store = library.store
    stamp = files_at(db, [item.path])[item.path].stamp
    if not store.is_thumbnail(item.path) and file_matches(item.path, stamp, photo_id):
        name = f"{PICTURES}/{store.item_path(photo_id, stored_format(db, photo_id)).name}"
        if not (directory / name).exists():
            shutil.copyfile(item.path, directory / name)
        return name
    return None


def _copy_thumbnail(library: Library, photo_id: str, directory: Path) -> str | None:
    kept = library.store.thumbnail_path(photo_id)
    thumbnail = kept.read_bytes() if kept.exists() else library.thumbnails.get(photo_id)
    if thumbnail is None:
        return None
    (directory / PICTURES / kept.name).write_bytes(thumbnail)
    return f"{PICTURES}/{kept.name}"
