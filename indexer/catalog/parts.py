"""A photo's parts: moments of a video, regions of a picture, or lines of text.

All that one analyser found in one photo is one row, because a search reads them together, and a
row for each region would take a third more space.
"""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, exists, select

from indexer.catalog.database import chunks, is_listed, upsert
from indexer.catalog.schema import parts, photos

_BOX = struct.Struct("<4e")

NO_SPACE = ""
"""The space of parts that have no vectors."""


@dataclass(frozen=True)
class Parts:
    """Each field that is there has one entry for each part."""

    times: NDArray[np.floating[Any]] | None = None
    """In seconds from the start."""

    boxes: NDArray[np.floating[Any]] | None = None
    """Left, top, width and height, as shares of the upright picture."""

    vectors: NDArray[Any] | None = None
    """Unit vectors. They are stored as bytes, and `parts_of` gives those: see `cosines`."""

    texts: tuple[str, ...] = ()

    scales: NDArray[np.float32] | None = None
    """For vectors that are bytes already, what makes each row of bytes a unit vector again."""

    def cosines(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        assert self.vectors is not None
        products: NDArray[np.float32] = np.einsum("pd,d->p", self.vectors.astype("f4"), query)
        return products if self.scales is None else products * self.scales


class PackedParts(NamedTuple):
    """Vectors as they are stored, for a search that reads hundreds of photos' at once."""

    vectors: bytes
    scales: bytes
    boxes: bytes

    def box(self, number: int) -> tuple[float, float, float, float]:
        return _BOX.unpack_from(self.boxes, number * _BOX.size)


def store_parts(db: Connection, analyser: str, space: str, found: Mapping[str, Parts]) -> None:
    """Replace what this analyser had for these photos in this space."""
    key = {"analyser": analyser, "space": space}
    upsert(db, parts, [{"photo_id": photo, **key, **_packed(own)} for photo, own in found.items()])


def parts_of(
    db: Connection, analyser: str, space: str, photo_ids: Sequence[str]
) -> dict[str, Parts]:
    """For those of the photos that have any."""
    rows = _rows(db, analyser, space, photo_ids, tuple(parts.c.keys()))
    return {row.photo_id: _unpacked(row) for row in rows}


def packed_parts_of(
    db: Connection, analyser: str, space: str, photo_ids: Sequence[str]
) -> dict[str, PackedParts]:
    """For those of the photos whose parts have vectors."""
    rows = _rows(db, analyser, space, photo_ids, ("photo_id", *PackedParts._fields))
    return {
        photo_id: PackedParts(vectors, scales, boxes)
        for photo_id, vectors, scales, boxes in rows
        if scales
    }


def stacked(packed: Sequence[PackedParts]) -> tuple[NDArray[np.uint8], NDArray[np.float32], Any]:
    """All of their vectors, all of their scales, and how many each photo has."""
    scales = np.frombuffer(b"".join([own.scales for own in packed]), "<f4")
    vectors = np.frombuffer(b"".join([own.vectors for own in packed]), np.uint8)
    counts = np.array([len(own.scales) for own in packed]) // scales.itemsize
    return vectors.reshape(len(scales), -1), scales, counts


def has_parts(analyser: str, space: object) -> ColumnElement[bool]:
    """A condition on the photos table."""
    own = parts.c.photo_id == photos.c.id, parts.c.analyser == analyser, parts.c.space == space
    return exists().where(*own)


def forget_parts(db: Connection, photo_ids: Sequence[str]) -> None:
    for chunk in chunks(photo_ids):
        db.execute(delete(parts).where(parts.c.photo_id.in_(chunk)))


def _rows(
    db: Connection, analyser: str, space: str, photo_ids: Sequence[str], columns: tuple[str, ...]
) -> Sequence[Any]:
    wanted = {"values": list(photo_ids), "analyser": analyser, "space": space}
    return db.execute(_of_photos(db.dialect.name, columns), wanted).all() if photo_ids else []


@cache
def _of_photos(dialect: str, columns: tuple[str, ...]) -> Select[*tuple[Any, ...]]:
    query = select(*parts.c[columns]).execution_options(binary=True)
    return query.where(
        is_listed(dialect, parts.c.photo_id),
        parts.c.analyser == bindparam("analyser"),
        parts.c.space == bindparam("space"),
    )


def _packed(own: Parts) -> dict[str, Any]:
    vectors, scales = own.vectors, own.scales
    if own.vectors is not None and len(own.vectors) and scales is None:
        peaks = np.abs(own.vectors).max(axis=1, keepdims=True) + 1e-12
        vectors = np.rint(own.vectors * (127 / peaks)).astype(np.int8)
        scales = 1 / np.maximum(1, np.linalg.norm(vectors.astype(np.float32), axis=1))
    arrays = {
        "times": (own.times, "<f4"),
        "boxes": (own.boxes, "<f2"),
        "scales": (scales, "<f4"),
        "vectors": (vectors, "i1"),
    }
    return {"texts": list(own.texts) or None} | {
        name: None if values is None else np.asarray(values, layout).tobytes()
        for name, (values, layout) in arrays.items()
    }


def _unpacked(row: Any) -> Parts:
    def array(data: bytes | None, layout: str, *shape: int) -> Any:
        return np.frombuffer(data, layout).reshape(shape) if data else None

    return Parts(
        times=array(row.times, "<f4", -1),
        boxes=array(row.boxes, "<f2", -1, 4),
        vectors=array(row.vectors, "i1", len(row.scales or b"") // 4, -1),
        texts=tuple(row.texts or ()),
        scales=array(row.scales, "<f4", -1),
    )
