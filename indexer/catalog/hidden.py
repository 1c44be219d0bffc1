"""Photos in the user's folders that the user does not want to see."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, exists, select

from indexer.catalog.analysis_queue import resume
from indexer.catalog.database import upsert
from indexer.catalog.schema import files, hidden, photos
from indexer.catalog.vectors import refresh_live


def set_hidden(db: Connection, photo_id: str, hide: bool) -> None:
    pixel_id = db.scalar(select(photos.c.pixel_id).where(photos.c.id == photo_id))
    if hide:
        upsert(db, hidden, [{"photo_id": photo_id, "pixel_id": pixel_id, "is_clip": None}])
    else:  # Also under its earlier tags, which would hide it again at the next edit.
        earlier = (hidden.c.pixel_id == pixel_id) & ~exists().where(
            files.c.photo_id == hidden.c.photo_id
        )
        if db.execute(delete(hidden).where((hidden.c.photo_id == photo_id) | earlier)).rowcount:
            resume(db)
    refresh_live(db, [photo_id])


def hidden_ids(db: Connection) -> list[str]:
    query = select(hidden.c.photo_id).where(hidden.c.is_clip.is_(None))
    return list(db.scalars(query.order_by(hidden.c.photo_id)))


def inherit_hiding(db: Connection, new_ids: Sequence[str]) -> None:
    """Editing a hidden photo's tags gives it a new id, which must be hidden too."""
    heirs = select(photos.c.id.label("photo_id"), photos.c.pixel_id).where(
        photos.c.id.in_(new_ids), photos.c.pixel_id.in_(select(hidden.c.pixel_id))
    )
    upsert(db, hidden, [dict(row) for row in db.execute(heirs).mappings()])
