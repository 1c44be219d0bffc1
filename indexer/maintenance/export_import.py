"""A library's vectors and items out and in: `vectors.npy`, `photos.csv` and `encoder.json`."""

import csv
import json
import os
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from indexer.catalog.database import chunks, state_of
from indexer.catalog.files import add_imported_files
from indexer.catalog.photos import add_imported_photos, photos_by_id
from indexer.catalog.vectors import live_photo_ids, store_vectors, vectors_of
from indexer.datasets.csv_tables import Row, as_cell, read_table
from indexer.encoders.loading import load_encoder
from indexer.encoders.protocol import unit
from indexer.encoders.sources import GEMINI, Source, resolve
from indexer.errors import LikenessError
from indexer.jobs.progress import JobProgress
from indexer.library import Library
from indexer.maintenance.item_export import ITEMS, export_items
from indexer.maintenance.item_import import check_items, import_items
from indexer.media.dates import PRECISIONS, local_time
from indexer.media.embedded_facts import Facts
from indexer.system.paths import printable

_FACTS = ("width height format taken_at camera latitude longitude taken_precision duration").split()
_IMPORTED_AT_ONCE = 16_000
_ID = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True)
class _PhotoRow:
    id: str
    path: str
    facts: Facts


@dataclass(frozen=True)
class Counts:
    photos: int
    items: int


def export_library(library: Library, directory: Path, with_pictures: bool = True) -> Counts:
    """Writes only into an empty or new directory."""
    if any(directory.glob("[!.]*")):
        raise LikenessError(f"{directory} is not empty. Export into a new directory.")
    source = library.source()
    with library.catalog.read() as db:
        space = state_of(db).space
        if space is None or not (ids := live_photo_ids(db, space)):
            raise LikenessError(
                "The library has no photos to export. Add some: likeness index FOLDER"
            )
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        shape = (len(ids), vectors_of(db, space, ids[:1]).size)
        matrix = np.lib.format.open_memmap(directory / "vectors.npy", "w+", np.float32, shape)
        with (directory / "photos.csv").open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["id", "path", *_FACTS])
            for rows, some in zip(chunks(range(len(ids))), chunks(ids), strict=True):
                matrix[rows[0] : rows[-1] + 1] = vectors_of(db, space, some)
                for photo in map(photos_by_id(db, some).__getitem__, some):
                    known = vars(photo.facts) | vars(photo.resolved)
                    known |= {side: known[side] or None for side in ("width", "height")}
                    facts = (as_cell(known[name]) for name in _FACTS)
                    table.writerow([photo.id, printable(photo.paths[0]), *facts])
        items = export_items(library, db, space, directory, with_pictures)
    matrix.flush()
    about = {
        "encoder": source.name,
        "revision": source.revision,
        "space": space,
        "dimensions": shape[1],
        "items": items,
    }
    (directory / "encoder.json").write_text(json.dumps(about, indent=2))
    return Counts(len(ids), items)


def import_library(
    library: Library, directory: Path, encoder: Source | None, progress: JobProgress
) -> Counts:
    """Checks everything before it stores anything. `encoder` is for a library that has none yet."""
    about, matrix = _read_export(directory)
    table = directory / "photos.csv"
    photo_ids = [photo.id for photo in _photos_in(table)]
    count = len(photo_ids)
    if count != len(matrix):
        raise LikenessError(
            f"{table} has {count:,} rows for {len(matrix):,} vectors. They must match."
        )
    for rows in chunks(range(count), 50_000):
        lengths = np.linalg.norm(matrix[rows[0] : rows[-1] + 1].astype(np.float32), axis=1)
        if len(bad := np.flatnonzero(~(np.isfinite(lengths) & (lengths > 0)))):
            raise LikenessError(f"Vector {rows[bad[0]]} of {directory} is zero or not a number.")
    items = check_items(directory, set(photo_ids), matrix.shape[1])
    if items != about.get("items", items):
        raise LikenessError(
            f"{directory / ITEMS} has {items:,} items, and encoder.json says {about['items']}. "
            "Copy the export again."
        )
    space = _matching_space(library, about, matrix.shape[1], encoder)
    progress.expect(count + items)
    photos = _photos_in(table)
    for rows in chunks(range(count), _IMPORTED_AT_ONCE):
        batch = [next(photos) for _ in rows]
        vectors = unit(matrix[rows[0] : rows[-1] + 1].astype(np.float32))
        with library.catalog.write(bulk=True) as db:
            store_vectors(
                db, space, {photo.id: row for photo, row in zip(batch, vectors, strict=True)}
            )
            add_imported_photos(db, {photo.id: photo.facts for photo in batch})
            add_imported_files(db, {photo.id: photo.path for photo in batch})
        progress.advance(len(batch))
    import_items(library, space, directory, progress)
    while library.compress_next_segment():
        progress.advance(0)
    return Counts(count, items)


def _read_export(directory: Path) -> tuple[dict[str, Any], Any]:
    try:
        about = json.loads((directory / "encoder.json").read_bytes())
        matrix = np.load(directory / "vectors.npy", mmap_mode="r")
        if not isinstance(about["encoder"], str) or matrix.ndim != 2 or matrix.dtype.kind != "f":
            raise ValueError("it needs an encoder's name and a matrix of floats")
    except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
        raise LikenessError(
            f"{directory} is not a whole export ({error}). Make one with `likeness export`."
        ) from None
    return about, matrix


def _matching_space(
    library: Library, about: dict[str, Any], width: int, given: Source | None
) -> str:
    """The library's space, if it is the export's. An empty library takes the export's encoder."""
    with library.catalog.read() as db:
        empty = state_of(db).space is None
    name = about["encoder"]
    if given and not empty:
        raise LikenessError("The library has an encoder already. Leave out --encoder.")
    if (
        empty
        and not given
        and (name.startswith(GEMINI) or os.path.isabs(name) or Path(name).exists())
    ):
        raise LikenessError(f"These vectors are from {name}. To use it, add: --encoder {name}")
    source = library.adopt(given or resolve(name)) if empty else library.source()
    with closing(load_encoder(source, library.model_cache)) as encoder:
        same = about["space"] == encoder.space if "space" in about else name == source.name
        if not same or width != encoder.dimensions:
            raise LikenessError(
                f"These vectors are from {name} ({width} numbers), another space than that of "
                f"{source.name} ({encoder.dimensions}). Import them into a new --library."
            )
        if empty:
            library.use(source, encoder.space)
        return encoder.space


def _photos_in(table: Path) -> Iterator[_PhotoRow]:
    for row in read_table(table, {"id": ["id"], "path": ["path"]}):
        if not _ID.fullmatch(photo_id := row.cells["id"].lower()):
            raise row.unusable("its id should be the SHA-256 of the photo's bytes, in hex.")
        if not row.cells["path"] or "\0" in row.cells["path"]:
            raise row.unusable("it has no path.")
        path = os.path.abspath(os.path.join(table.parent, row.cells["path"]))
        yield _PhotoRow(photo_id, path, _facts_in(row))


def _facts_in(row: Row) -> Facts:
    cells = {name: row.cells.get(name, "").removeprefix("'") for name in _FACTS}
    try:
        width, height = (int(cells[name]) if cells[name] else None for name in ("width", "height"))
        north, east = (
            float(cells[name]) if cells[name] else None for name in ("latitude", "longitude")
        )
        duration = float(cells["duration"]) if cells["duration"] else None
    except ValueError as error:
        raise row.unusable(f"a size, position or duration is no number ({error}).") from None
    taken_at, camera = local_time(cells["taken_at"]), cells["camera"] or None
    precision = next((known for known in PRECISIONS if known == cells["taken_precision"]), None)
    facts = Facts(cells["format"], width or 0, height or 0, taken_at, camera, north, east)
    return replace(facts, taken_precision=precision, duration=duration)
