"""A photo's date, position, camera and words. Indexing gives them; this reads them again."""

import io
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from cachetools import TTLCache, cached
from PIL import Image
from sqlalchemy import Connection

from indexer.analysers.interface import Analyser, Subject
from indexer.catalog.entries import rebuild_entries
from indexer.catalog.files import FileRecord, files_of, set_hints
from indexer.catalog.hidden import inherit_hiding
from indexer.catalog.photos import store_photos
from indexer.catalog.pixel_ids import ids_of_pixels, rename_pixel_id
from indexer.compute.backend import Reading
from indexer.media.preparation import Prepared
from indexer.media.sidecars import (
    hints_for,
    sidecars_among,
    sidecars_by_key,
)

# In levels, on average. Another version of a JPEG library moves a thumbnail by under half a level.
_VISIBLE_CHANGE = 1.5
_LISTED_SIDECARS = 200_000


@dataclass(frozen=True)
class _Found:
    prepared: Prepared
    files: Sequence[FileRecord] = ()
    earlier_pixel_id: str | None = None


class FactsAnalyser(Analyser[_Found | None]):
    name = "facts"
    version = 1
    batch = 64

    def from_reading(self, reading: Reading) -> _Found:
        return _Found(reading.prepared)

    def analyse(self, subject: Subject) -> _Found | None:
        library, photo = subject.library, subject.photo
        if all(map(library.store.is_thumbnail, photo.paths)):
            return None  # Its original was not kept, so what was read then is all there is.
        prepared = subject.prepared()
        with library.catalog.read() as db:
            records = files_of(db, photo.id)
            _, look_id = ids_of_pixels(db, photo.id)
        # An animation that was indexed by its first frame now has moments.
        if look_id != prepared.look_id and (
            prepared.frames or _differs(library.thumbnails.get(photo.id), prepared)
        ):
            subject.embed_again()
        files = [_with_new_hints(record) for record in records if os.path.isfile(record.path)]
        return _Found(prepared, files, photo.pixel_id)

    def store(self, db: Connection, space: str, results: Mapping[str, _Found | None]) -> None:
        found = {photo_id: result for photo_id, result in results.items() if result}
        store_photos(
            db,
            {
                photo_id: (each.prepared.pixel_id, each.prepared.look_id, each.prepared.facts)
                for photo_id, each in found.items()
            },
        )
        reread = {photo_id: each for photo_id, each in found.items() if each.earlier_pixel_id}
        inherit_hiding(db, [photo_id for photo_id in found if photo_id not in reread])
        for each in reread.values():
            set_hints(db, each.files)
            rename_pixel_id(db, str(each.earlier_pixel_id), each.prepared.pixel_id)
        rebuild_entries(db, list(reread))


def _differs(old_thumbnail: bytes | None, prepared: Prepared) -> bool:
    if old_thumbnail is None:
        return True
    old, new = (
        np.asarray(Image.open(io.BytesIO(jpeg)), np.int16)
        for jpeg in (old_thumbnail, prepared.thumbnail)
    )
    return bool(old.shape != new.shape or np.abs(old - new).mean() > _VISIBLE_CHANGE)


def _with_new_hints(record: FileRecord) -> FileRecord:
    """Which files have sidecars is a scan's to notice."""
    sidecars = _sidecars_of(record.path, len(record.sidecars.split(" "))) if record.sidecars else []
    return replace(record, hints=hints_for(record.path, sidecars) or None)


def _sidecars_of(path: str, count: int) -> list[str]:
    """A kept listing is believed only if it leads to as many sidecars as the last scan saw."""
    directory, name = os.path.split(path)
    found = sidecars_among(name, _sidecars_in(directory))
    if len(found) != count or not all(map(os.path.isfile, found)):
        _sidecars_in.cache_clear()
        found = sidecars_among(name, _sidecars_in(directory))
    return found


def _room_for(sidecars: Mapping[str, str]) -> int:
    return min(len(sidecars) + 1, _LISTED_SIDECARS)


@cached(TTLCache(_LISTED_SIDECARS, ttl=60, getsizeof=_room_for), lock=threading.Lock())
def _sidecars_in(directory: str) -> dict[str, str]:
    """Listed once for all of its files."""
    return sidecars_by_key(directory, os.listdir(directory))
