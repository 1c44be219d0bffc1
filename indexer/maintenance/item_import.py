"""Checks and stores an export's items. No picture is decoded or embedded."""

import json
import os
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pydantic import ValidationError
from sqlalchemy import Connection

from indexer.analysers.registry import ANALYSERS
from indexer.catalog.analysis_queue import enqueue
from indexer.catalog.files import FileRecord, Known, files_at, photos_at, store_files
from indexer.catalog.hidden import set_hidden
from indexer.catalog.items import items_by_key
from indexer.catalog.pending_items import pending_writes_to
from indexer.catalog.photos import Item, store_photos, with_facts
from indexer.catalog.pixel_ids import stored_format
from indexer.catalog.schema import photos
from indexer.catalog.vectors import store_vectors
from indexer.datasets.csv_tables import Row
from indexer.errors import LikenessError
from indexer.ingest.items.validation import check_key, check_metadata
from indexer.ingest.items.writes import ItemWriter
from indexer.jobs.progress import JobProgress
from indexer.library import Library
from indexer.maintenance.item_export import ITEMS, PICTURES, ExportedItem
from indexer.storage.owned_files import THUMBNAIL_ONLY, StagedFile
from indexer.storage.photo_cache import JPEG_ENDING
from indexer.system.fingerprints import photo_id_of, stamp_of

_AT_ONCE = 250
_NOT_SEEN = "not seen"  # An empty stamp would let a scan that finds the photo take the file away.
_JPEG_START = b"\xff\xd8\xff"


def check_items(directory: Path, photo_ids: Container[str], dimensions: int) -> int:
    """`photo_ids` are those of `photos.csv`. Returns how many items there are."""
    keys, pictures = set(), set()
    for row, item in _items_in(directory):
        try:
            check_key(item.key)
            check_metadata(item.metadata)
        except LikenessError as error:
            raise row.unusable(str(error)) from None
        if item.key in keys:
            raise row.unusable(f"an earlier line has the key {item.key!r} too.")
        keys.add(item.key)
        if not all(map(_is_absolute, filter(None, [item.file, item.manifest]))):
            raise row.unusable("its file and manifest should be absolute paths.")
        if item.photo and item.photo.vector:
            if len(item.photo.vector) != dimensions or not any(item.photo.vector):
                raise row.unusable(f"its vector should have {dimensions} numbers, not all zero.")
        elif item.id not in photo_ids and (item.id or item.picture or not item.file):
            raise row.unusable("its id should be one of those in photos.csv.")
        if item.picture and (item.picture, item.id, item.thumbnail_only) not in pictures:
            if not _is_whole(directory / item.picture, item):
                raise row.unusable(f"{item.picture} is missing or damaged. Copy the export again.")
            pictures.add((item.picture, item.id, item.thumbnail_only))
    return len(keys)


def import_items(library: Library, space: str, directory: Path, progress: JobProgress) -> None:
    """After their photos. An item replaces one with its key, as a PUT would."""
    lines = (item for _, item in _items_in(directory))
    while batch := list(islice(lines, _AT_ONCE)):
        in_place = {item.key: stamp for item in batch if (stamp := _stamp_in_place(item))}
        names = list({item.picture for item in batch if item.picture and item.key not in in_place})
        writer = ItemWriter(library)
        with (
            library.store.staged(_opened(directory, names)) as staged,
            library.catalog.write() as db,
        ):
            new = _store_photos(db, space, batch)
            copies = dict(zip(names, staged, strict=True))
            stored = items_by_key(db, [item.key for item in batch])
            present = photos_at(db, [_absent_path(directory, item) for item in batch])
            records = [
                FileRecord(str(item.file), in_place[item.key], item.id)
                if item.key in in_place
                else _kept_picture(library, db, item, stored.get(item.key))
                or _copied_picture(library, db, item, copies)
                or _offline_file(_absent_path(directory, item), item, present)
                for item in batch
            ]
            known = files_at(db, [record.path for record in records])
            unknown = {
                record.path: record
                for record in records
                if record.photo_id and not _holds(known.get(record.path), record)
            }
            store_files(db, list(unknown.values()))
            for analyser in ANALYSERS:
                enqueue(db, analyser.name, photos.c.id.in_(new), analyser.wants())
            for item in batch:
                if item.id and item.id in new and item.photo and item.photo.hidden:
                    set_hidden(db, item.id, True)
            writer.drop_pending(db, pending_writes_to(db, [item.key for item in batch]))
            writer.write(
                db,
                [
                    Item(item.key, record.path, item.metadata, item.manifest)
                    for item, record in zip(batch, records, strict=True)
                ],
            )
        writer.clean_up()
        progress.advance(len(batch))


def _items_in(directory: Path) -> Iterator[tuple[Row, ExportedItem]]:
    if not (path := directory / ITEMS).exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            row = Row(path, number, {})
            try:
                if line.strip():
                    yield row, ExportedItem.model_validate(json.loads(line))
            except ValidationError as error:
                first = error.errors()[0]
                raise row.unusable(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
            except (ValueError, RecursionError):
                raise row.unusable("it is not whole JSON. Copy the export again.") from None


def _is_absolute(path: str) -> bool:
    return os.path.isabs(path) and "\0" not in path


def _is_whole(picture: Path, item: ExportedItem) -> bool:
    if picture.is_symlink() or not picture.is_file():
        return False
    if not item.thumbnail_only:
        return photo_id_of(str(picture)) == item.id
    jpeg = picture.read_bytes()
    return jpeg.startswith(_JPEG_START) and jpeg.endswith(JPEG_ENDING)


def _stamp_in_place(item: ExportedItem) -> str | None:
    """Of a manifest's file that is still where it was, with the same bytes."""
    with suppress(OSError):
        if item.file and os.path.isfile(item.file):
            stamp = stamp_of(os.stat(item.file))
            return stamp if photo_id_of(item.file) == item.id else None
    return None


def _opened(directory: Path, names: Sequence[str]) -> Iterator[tuple[str, BinaryIO]]:
    for name in names:
        with (directory / name).open("rb") as stream:
            yield name, stream


def _store_photos(db: Connection, space: str, batch: Sequence[ExportedItem]) -> list[str]:
    """Returns those whose facts are new to the library."""
    described = {item.id: item.photo for item in batch if item.id and item.photo}
    vectors = {photo_id: photo.vector for photo_id, photo in described.items() if photo.vector}
    store_vectors(db, space, {key: np.array(row, np.float32) for key, row in vectors.items()})
    known = with_facts(db, list(described))
    new = {
        photo_id: (photo.pixel_id, photo.look_id, photo.facts)
        for photo_id, photo in described.items()
        if photo_id not in known
    }
    store_photos(db, new)
    return list(new)


def _copied_picture(
    library: Library, db: Connection, item: ExportedItem, copies: Mapping[str, StagedFile]
) -> FileRecord | None:
    """The library's own copy of the export's picture, if that has one."""
    if not (item.id and item.picture):
        return None
    path = library.store.item_path(item.id, stored_format(db, item.id))
    path = library.store.thumbnail_path(item.id) if item.thumbnail_only else path
    library.store.place({path: copies[item.picture].path})
    stamp = THUMBNAIL_ONLY if item.thumbnail_only else stamp_of(path.stat())
    return FileRecord(str(path), stamp, item.id)


def _absent_path(directory: Path, item: ExportedItem) -> str:
    return item.file or str(directory.resolve() / PICTURES / str(item.id))


def _offline_file(path: str, item: ExportedItem, present: Mapping[str, str]) -> FileRecord:
    """`present` has the photo at each path that the library knows, which may be another one."""
    if item.id and present.get(path, item.id) != item.id:
        path = f"{path} ({item.id[:8]})"
    return FileRecord(path, _NOT_SEEN, item.id, online=False)


def _kept_picture(
    library: Library, db: Connection, item: ExportedItem, stored: Item | None
) -> FileRecord | None:
    """The library's own file for this key, if it holds the same photo and the export has no
    better one. Replacing it would delete it."""
    if item.picture and not item.thumbnail_only:
        return None
    if stored is None or not library.store.owns(stored.path) or not os.path.isfile(stored.path):
        return None
    known = files_at(db, [stored.path]).get(stored.path)
    if known is None or known.photo_id != item.id:
        return None
    return FileRecord(known.path, known.stamp, item.id)


def _holds(known: Known | None, record: FileRecord) -> bool:
    """Whether a scan or a PUT has recorded the file already, with what lies beside it."""
    return bool(known and known.online and known.photo_id == record.photo_id)
