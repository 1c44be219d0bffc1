"""The values that photos have for a fact, to offer as filters."""

from collections import Counter

from sqlalchemy import Connection, func, select

from indexer.catalog.database import state_of
from indexer.catalog.schema import photos, vectors
from indexer.catalog.vectors import NOT_LIVE


def count_facets(db: Connection) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """Photos by camera, by place and by format."""
    facts = photos.c.camera, photos.c.resolved_place, photos.c.format
    gone = select(vectors.c.photo_id).where(NOT_LIVE, vectors.c.space + "" == state_of(db).space)
    query = select(*facts, func.count()).where(photos.c.id.not_in(gone))
    cameras, places, formats = Counter[str](), Counter[str](), Counter[str]()
    for camera, place, format, count in db.execute(query.group_by(*facts)):
        for counter, names in ((cameras, [camera]), (places, place), (formats, [format])):
            counter.update(dict.fromkeys(filter(None, names), count))
    return cameras, places, formats
