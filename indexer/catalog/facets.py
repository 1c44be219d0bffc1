"""The values that photos have for a fact, to offer as filters."""

from collections import Counter

from sqlalchemy import Connection, exists, func, select

from indexer.catalog.tables import files, hidden, photos


def count_facets(db: Connection) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """Photos by camera, by place and by format."""
    facts = photos.c.camera, photos.c.told_place, photos.c.format
    query = select(*facts, func.count()).where(
        exists().where(files.c.photo_id == photos.c.id),
        ~exists().where(hidden.c.photo_id == photos.c.id),
    )
    cameras, places, formats = Counter[str](), Counter[str](), Counter[str]()
    for camera, place, format, count in db.execute(query.group_by(*facts)):
        for counter, names in ((cameras, [camera]), (places, place), (formats, [format])):
            counter.update(dict.fromkeys(filter(None, names), count))
    return cameras, places, formats
