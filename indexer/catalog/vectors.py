"""Vectors, as float16, each with its space and the revision at which it last changed."""

import time
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ColumnElement,
    Connection,
    ScalarSelect,
    Select,
    bindparam,
    delete,
    exists,
    func,
    select,
    text,
    update,
)

from indexer.catalog.database import THIS_REVISION, chunks, insert_into, is_listed
from indexer.catalog.schema import files, hidden, library, vectors

_STORED = np.dtype("<f2")
NOT_LIVE = text("NOT live")  # Spelt as its index is, or SQLite would not use that.
_LIBRARYS_SPACE = select(library.c.space).scalar_subquery()
_LAST_KEY = select(func.max(vectors.c.key))
_HAS_FILE = exists().where(files.c.photo_id == vectors.c.photo_id)


def store_vectors(db: Connection, space: str, new: Mapping[str, NDArray[np.float32]]) -> None:
    """Add vectors. They become live when their photo has a file."""
    rows = [
        {"photo_id": photo_id, "vector": vector.astype(_STORED).tobytes()}
        for photo_id, vector in new.items()
    ]
    if rows:
        insert = insert_into(db, vectors).values(space=space, live=False, **_changed())
        db.execute(insert.on_conflict_do_nothing(), rows)


def replace_vectors(db: Connection, space: str, new: Mapping[str, NDArray[np.float32]]) -> None:
    """For photos that now look different. Their old vectors go, in every space."""
    if new:
        db.execute(delete(vectors).where(vectors.c.photo_id.in_(new)))
        store_vectors(db, space, new)
        refresh_live(db, list(new))


def without_vector(db: Connection, space: str, photo_ids: Sequence[str]) -> list[str]:
    query = select(vectors.c.photo_id).where(vectors.c.space == space)
    embedded = {
        photo_id
        for chunk in chunks(photo_ids)
        for photo_id in db.scalars(query.where(vectors.c.photo_id.in_(chunk)))
    }
    return [photo_id for photo_id in photo_ids if photo_id not in embedded]


def refresh_live(db: Connection, photo_ids: Sequence[str]) -> None:
    """Bring `live` into line with these photos' files and hiding."""
    should_be = (_HAS_FILE & ~exists().where(hidden.c.photo_id == vectors.c.photo_id)).self_group()
    for chunk in chunks(photo_ids):
        stale = update(vectors).where(vectors.c.photo_id.in_(chunk), vectors.c.live != should_be)
        db.execute(stale.values(live=should_be, **_changed()))


_OF_PHOTO = select(vectors.c.vector).where(
    vectors.c.photo_id == bindparam("photo_id"), vectors.c.space == bindparam("space")
)


def vector_of(db: Connection, space: str | None, photo_id: str) -> NDArray[np.float32] | None:
    stored = db.scalar(_OF_PHOTO, {"photo_id": photo_id, "space": space})
    return None if stored is None else np.frombuffer(stored, _STORED).astype(np.float32)


def vectors_of(db: Connection, space: str, photo_ids: Sequence[str]) -> NDArray[np.float16]:
    """In the order asked. Each must have one."""
    wanted = {"values": list(photo_ids), "space": space}
    stored = dict(db.execute(_of_photos(db.dialect.name), wanted).all())
    matrix = np.frombuffer(b"".join([stored[photo_id] for photo_id in photo_ids]), _STORED)
    return matrix.reshape(len(photo_ids), -1)


def key_of(photo_id: ColumnElement[str], space: object = _LIBRARYS_SPACE) -> ScalarSelect[int]:
    """The key of a photo's vector, as part of a query."""
    own = vectors.c.photo_id == photo_id, vectors.c.space == space
    return select(vectors.c.key).where(*own).scalar_subquery()


def vectors_in(
    db: Connection, space: str, keys: range
) -> tuple[NDArray[np.int64], NDArray[np.float16]]:
    """A space's keys within a range, in order, and their vectors, live or not."""
    within = vectors.c.key.between(keys.start, keys.stop - 1)
    # Not the bare column, or SQLite would walk the whole space by its index.
    query = select(vectors.c.key, vectors.c.vector).where(within, vectors.c.space + "" == space)
    rows = db.execute(query.order_by(vectors.c.key)).all()
    matrix = np.frombuffer(b"".join([row[1] for row in rows]), _STORED)
    return np.array([row[0] for row in rows], np.int64), matrix.reshape(len(rows) or 1, -1)


def last_key(db: Connection) -> int:
    return db.scalar(_LAST_KEY) or 0


def mark_of(db: Connection, keys: range) -> float | None:
    """When the last vector of a range changed. A catalog that was restored has other marks."""
    query = select(vectors.c.changed_at).where(vectors.c.key.between(keys.start, keys.stop - 1))
    mark: float | None = db.scalar(query.order_by(vectors.c.key.desc()).limit(1))
    return mark


def last_change(db: Connection, space: str | None) -> int:
    """The revision at which a photo last came or went."""
    return db.scalar(select(func.max(vectors.c.revision)).where(vectors.c.space == space)) or 0


def live_photo_ids(db: Connection, space: str) -> list[str]:
    query = select(vectors.c.photo_id).where(vectors.c.space == space, vectors.c.live)
    return list(db.scalars(query.order_by(vectors.c.photo_id)))


def count_lacking(db: Connection, space: str) -> int:
    """How many of the library's photos have no vector in a space."""
    embedded = exists().where(vectors.c.photo_id == files.c.photo_id, vectors.c.space == space)
    return db.scalar(select(func.count(files.c.photo_id.distinct())).where(~embedded)) or 0


def prune_vectors(db: Connection, seconds: float) -> int:
    """Drop those that have had no file for this long."""
    old = vectors.c.changed_at <= time.time() - seconds
    return db.execute(delete(vectors).where(NOT_LIVE, ~_HAS_FILE, old)).rowcount


@cache
def _of_photos(dialect: str) -> Select[str, bytes]:
    wanted = is_listed(dialect, vectors.c.photo_id), vectors.c.space == bindparam("space")
    return select(vectors.c.photo_id, vectors.c.vector).where(*wanted)


def _changed() -> dict[str, object]:
    return {"revision": THIS_REVISION, "changed_at": time.time()}
