"""Videos' moments, which are their parts; and Live Photos' clips, which belong to their photos."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, select

from indexer.catalog.database import insert_into, state_of
from indexer.catalog.parts import Parts, has_parts, parts_of
from indexer.catalog.schema import files, hidden, items, photos
from indexer.catalog.vectors import key_of, refresh_live

MOMENTS = "moments"
"""The analyser whose parts they are."""

IS_VIDEO = photos.c.duration.is_not(None)


def videos_with_moments(db: Connection, space: str) -> dict[int, str]:
    """Their ids, by the key of their own vector."""
    query = select(key_of(photos.c.id, space), photos.c.id).where(
        IS_VIDEO, has_parts(MOMENTS, space)
    )
    return {key: photo_id for key, photo_id in db.execute(query) if key is not None}


def moments_of(db: Connection, photo_id: str) -> Parts | None:
    """In the library's space."""
    return parts_of(db, MOMENTS, str(state_of(db).space), [photo_id]).get(photo_id)


def moment_times(db: Connection, photo_id: str) -> list[float]:
    moments = moments_of(db, photo_id)
    times = [] if moments is None or moments.times is None else moments.times.tolist()
    return [round(time, 3) for time in times]


def pair_live_photos(db: Connection, content_ids: Collection[str]) -> None:
    """Hide each clip with one of these ids while its photo has a file, unless it is an item."""
    if not content_ids:
        return
    still = photos.alias()
    has_photo = exists().where(
        still.c.content_id == photos.c.content_id,
        still.c.duration.is_(None),
        files.c.photo_id == still.c.id,
    )
    is_item = exists().where(files.c.photo_id == photos.c.id, items.c.path == files.c.path)
    query = select(photos.c.id, has_photo & ~is_item)
    clips = dict(db.execute(query.where(photos.c.content_id.in_(content_ids), IS_VIDEO)).all())
    alone = [photo_id for photo_id, belongs in clips.items() if not belongs]
    db.execute(delete(hidden).where(hidden.c.photo_id.in_(alone), hidden.c.is_clip))
    if rows := [{"photo_id": photo_id} for photo_id, belongs in clips.items() if belongs]:
        insert = insert_into(db, hidden).values(pixel_id="", is_clip=True)
        db.execute(insert.on_conflict_do_nothing(), rows)
    refresh_live(db, list(clips))
