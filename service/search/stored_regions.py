"""Photos' regions as searches read them from the catalog."""

import threading
from collections.abc import Collection, Hashable

from cachetools import FIFOCache
from sqlalchemy import Connection

from indexer.analysers.regions import RegionsAnalyser
from indexer.catalog.parts import PackedParts, packed_parts_of

_MOST_KEPT = 600  # For one search, which may read thousands of photos' regions, at 12 kB each.
_CACHED_BYTES = 24 * 2**20

# Reading a shortlist's regions is a fifth of a search after its model. The next page, the total
# and the next word that is typed all want much the same ones.
_recent: FIFOCache[tuple[Hashable, str], PackedParts] = FIFOCache(
    _CACHED_BYTES, getsizeof=lambda regions: min(sum(map(len, regions)) + 500, _CACHED_BYTES)
)
_lock = threading.Lock()


class StoredRegions:
    """For one search. The best photos' regions are read once, for the sentence and exclusions."""

    def __init__(self, db: Connection, space: str, version: Hashable = None) -> None:
        """Searches with the same `version`, which names a catalog and its revision, share reads."""
        self._db, self._space = db, space
        self._version = version and (version, space)
        self._read: dict[str, PackedParts] = {}

    def of(self, photo_ids: Collection[str]) -> dict[str, PackedParts]:
        """For those of the photos that have any."""
        new = [photo_id for photo_id in photo_ids if photo_id not in self._read]
        found = self._read | (self._through_cache(new) if self._version else self._stored(new))
        if len(found) <= _MOST_KEPT:
            self._read = found
        return {photo_id: found[photo_id] for photo_id in photo_ids if photo_id in found}

    def _through_cache(self, photo_ids: list[str]) -> dict[str, PackedParts]:
        with _lock:
            looked_up = [(each, _recent.get((self._version, each))) for each in photo_ids]
        read = self._stored([photo_id for photo_id, regions in looked_up if regions is None])
        with _lock:
            _recent.update({(self._version, each): regions for each, regions in read.items()})
        return read | {photo_id: regions for photo_id, regions in looked_up if regions}

    def _stored(self, photo_ids: list[str]) -> dict[str, PackedParts]:
        return packed_parts_of(self._db, RegionsAnalyser.name, self._space, photo_ids)
