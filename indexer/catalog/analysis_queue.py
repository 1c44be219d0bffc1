"""The photos that each analyser has still to do. A photo that is done has no row."""

from collections.abc import Mapping, Sequence
from typing import Literal

from sqlalchemy import ColumnElement, Connection, delete, exists, func, literal, select, update

from indexer.catalog.database import chunks, count_rows, insert_into
from indexer.catalog.schema import analysis_queue, files, hidden, photos
from indexer.catalog.vectors import key_of

AnalysisState = Literal["pending", "deferred", "failed"]
"""A deferred photo is hidden, or needs a file that is out of reach. A failed one was given up."""

_queue = analysis_queue.c


def enqueue(db: Connection, analyser: str, *conditions: ColumnElement[bool]) -> None:
    """Have the analyser do, or do again, the photos that meet these conditions."""
    position = func.coalesce(key_of(photos.c.id), 0)
    wanted = select(literal(analyser), photos.c.id, literal("pending"), literal(0), position)
    columns = ["analyser", "photo_id", "state", "attempts", "position"]
    # SQLite needs a WHERE before ON CONFLICT.
    insert = insert_into(db, analysis_queue).from_select(
        columns, wanted.where(photos.c.id.is_not(None), *conditions)
    )
    afresh = {"state": "pending", "attempts": 0, "failure": None}
    db.execute(insert.on_conflict_do_update(index_elements=columns[:2], set_=afresh))


def next_pending(db: Connection, analyser: str, count: int) -> dict[str, int]:
    """Photos in the order in which they arrived, each with how often it has been started."""
    query = select(_queue.photo_id, _queue.attempts).where(*_in_state(analyser, "pending"))
    return dict(db.execute(query.order_by(_queue.position).limit(count)).all())


def count_pending(db: Connection, analyser: str) -> int:
    return count_rows(db, analysis_queue, *_in_state(analyser, "pending"))


def count_attempt(db: Connection, analyser: str, photo_ids: Sequence[str], by: int = 1) -> None:
    rows = update(analysis_queue).where(*_of(analyser, photo_ids))
    db.execute(rows.values(attempts=_queue.attempts + by))


def dequeue(db: Connection, analyser: str, photo_ids: Sequence[str]) -> None:
    for chunk in chunks(photo_ids):
        db.execute(delete(analysis_queue).where(*_of(analyser, chunk)))


def defer(db: Connection, analyser: str, photo_ids: Sequence[str]) -> None:
    rows = update(analysis_queue).where(*_of(analyser, photo_ids))
    db.execute(rows.values(state="deferred", attempts=0))


def give_up(db: Connection, analyser: str, reasons: Mapping[str, str]) -> None:
    for photo_id, reason in reasons.items():
        row = update(analysis_queue).where(*_of(analyser, [photo_id]))
        db.execute(row.values(state="failed", failure=reason))


def resume(db: Connection, state: AnalysisState = "deferred") -> None:
    """Make photos in this state pending again, if they are shown and have a file online."""
    reachable = exists().where(files.c.photo_id == _queue.photo_id, files.c.online)
    shown = ~exists().where(hidden.c.photo_id == _queue.photo_id)
    rows = update(analysis_queue).where(_queue.state == state, reachable, shown)
    db.execute(rows.values(state="pending", attempts=0, failure=None))


def given_up(db: Connection, count: int) -> list[tuple[str, str, str]]:
    """The analyser, a path and the reason for each photo that one has given up."""
    path = select(files.c.path).where(files.c.photo_id == _queue.photo_id).limit(1)
    query = select(_queue.analyser, path.scalar_subquery(), _queue.failure)
    rows = db.execute(query.where(_queue.state == "failed").order_by(_queue.position).limit(count))
    return [(analyser, file, reason) for analyser, file, reason in rows if file]


def _in_state(analyser: str, state: AnalysisState) -> tuple[ColumnElement[bool], ...]:
    return _queue.state == state, _queue.analyser == analyser


def _of(analyser: str, photo_ids: Sequence[str]) -> tuple[ColumnElement[bool], ...]:
    return _queue.analyser == analyser, _queue.photo_id.in_(photo_ids)
