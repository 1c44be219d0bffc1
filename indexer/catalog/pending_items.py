"""Items of acknowledged batches that have not been stored yet.

A row is a write that is still to happen. A later write to its key changes or removes the row, so
the last word wins however late the batch runs, and however often.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from indexer.catalog.database import chunks
from indexer.catalog.schema import pending_items


@dataclass(frozen=True)
class PendingItem:
    job_id: int
    """Jobs' ids rise in the order in which their batches were acknowledged."""

    key: str
    file: str
    """The staged picture, relative to the library's directory for those."""

    photo_id: str
    metadata: dict[str, Any]
    keep_original: bool
    rejected: bool = False
    """Whether the file has proved to hold no picture."""


_ROWS = select(*(pending_items.c[field.name] for field in fields(PendingItem)))


def add_pending_items(db: Connection, items: Sequence[PendingItem]) -> None:
    db.execute(insert(pending_items), [vars(item) for item in items])


def all_pending_items(db: Connection, job_id: int | None = None) -> list[PendingItem]:
    """Of one job or of all, oldest first."""
    return _read(db) if job_id is None else _read(db, pending_items.c.job_id == job_id)


def pending_writes_to(db: Connection, keys: Sequence[str]) -> list[PendingItem]:
    """For each key, oldest first."""
    storable = [key for key in keys if "\0" not in key]
    return [item for some in chunks(storable) for item in _read(db, pending_items.c.key.in_(some))]


def update_pending_item(db: Connection, item: PendingItem, **values: Any) -> None:
    db.execute(update(pending_items).where(*_is(item)).values(**values))


def remove_pending_items(db: Connection, items: Sequence[PendingItem]) -> None:
    for item in items:
        db.execute(delete(pending_items).where(*_is(item)))


def _read(db: Connection, *conditions: ColumnElement[bool]) -> list[PendingItem]:
    query = _ROWS.where(*conditions).order_by(pending_items.c.job_id, pending_items.c.key)
    return [PendingItem(*row) for row in db.execute(query)]


def _is(item: PendingItem) -> tuple[ColumnElement[bool], ...]:
    return pending_items.c.key == item.key, pending_items.c.job_id == item.job_id
