"""Digests of a photo's pixels, by which hiding and dismissals outlive an edit of its tags."""

from sqlalchemy import Connection, select, update

from indexer.catalog.database import upsert
from indexer.catalog.schema import dismissals, hidden, photos


def ids_of_pixels(db: Connection, photo_id: str) -> tuple[str, str]:
    """A photo's pixel id and look id. Both are empty if it has not been decoded."""
    query = select(photos.c.pixel_id, photos.c.look_id).where(photos.c.id == photo_id)
    pixel_id, look_id = db.execute(query).first() or ("", "")
    return pixel_id, look_id


def rename_pixel_id(db: Connection, old: str, new: str) -> None:
    """A better decoder gives other pixels for the same file. What the user said still holds."""
    if old == new:
        return
    db.execute(update(hidden).where(hidden.c.pixel_id == old).values(pixel_id=new))
    first, second = dismissals.c
    for pair in db.execute(select(dismissals).where((first == old) | (second == old))).all():
        renamed = sorted(new if pixel_id == old else pixel_id for pixel_id in pair)
        upsert(db, dismissals, [dict(zip((first.name, second.name), renamed, strict=True))])


def stored_format(db: Connection, photo_id: str) -> str:
    return db.scalar(select(photos.c.format).where(photos.c.id == photo_id)) or ""
