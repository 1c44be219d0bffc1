"""Keeps a space's segments in step with the catalog."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sqlalchemy import Connection

from indexer.catalog.database import Catalog
from indexer.catalog.filters import EVERYTHING, Filter
from indexer.catalog.selection import Selection
from indexer.catalog.vectors import last_key, mark_of, vectors_in
from indexer.encoders.protocol import Vectors
from indexer.index import SEGMENT_KEYS
from indexer.index.listings import Listings
from indexer.index.moment_index import MomentIndex
from indexer.index.neighbour_search import PhotoNeighbours, VideoNeighbours
from indexer.index.query_scan import Hit, QueryScan
from indexer.index.segments import Segment
from indexer.system.resources import usable_cores

_FILES_VERSION = 1

__all__ = ["Hit", "Index"]


class Index:
    def __init__(self, space: str, directory: Path) -> None:
        self.space = space
        self._directory = directory / hashlib.sha256(space.encode()).hexdigest()[:16]
        self._segments: list[Segment] = []
        self._end = 0  # The first key that has not been looked at.
        self._listings = Listings(space)
        self._moments = MomentIndex(space)
        self._near_photos, self._near_videos = PhotoNeighbours(), VideoNeighbours()
        self._threads = ThreadPoolExecutor(usable_cores())
        self._lock = threading.Lock()

    def ranked(self, db: Connection, query: Vectors, selection: Selection) -> Iterator[Hit]:
        return self.scan(db, query).ranked(selection)

    def scan(self, db: Connection, query: Vectors, expected: int = 0) -> QueryScan:
        """For a query that is ranked under several filters.

        It is quicker if it is told that `expected` photos of each ranking will be read.
        """
        segments, moments = self.catch_up(db), self._moments.catch_up(db)
        return QueryScan(db, query, segments, self._threads, self._listings, moments, expected)

    def nearest(self, db: Connection, picture: Vectors, k: int) -> list[Hit]:
        """Exactly, unless `expect_lookups` has prepared a quicker way."""
        everything = Selection(db, EVERYTHING)
        hits = self._near_photos.nearest(self.catch_up(db), picture, everything, k)
        return hits or list(islice(self.ranked(db, picture, everything), k))

    def nearest_videos(self, db: Connection, frames: Vectors, k: int) -> list[Hit]:
        """Up to k for each of the frames, one list after another."""
        moments, videos = self._moments.catch_up(db), Selection(db, Filter(media="video"))
        return [
            hit
            for frame in frames
            for hit in self._near_videos.nearest(moments, frame, Selection(db, EVERYTHING), k)
            or islice(self.ranked(db, frame, videos), k)
        ]

    def expect_lookups(
        self, catalog: Catalog, count: int, between_steps: Callable[[], None]
    ) -> None:
        with catalog.read() as db:  # No snapshot is held while it trains.
            segments, full = self.catch_up(db), (last_key(db) + 1) // SEGMENT_KEYS
            stems = [self._stem(db, number) for number in range(full)]
        self._near_photos.prepare(segments, stems, count, between_steps)

    def catch_up(self, db: Connection) -> list[Segment]:
        """Keys only rise, and a key's vector never changes, so the news is all at the end."""
        end = last_key(db) + 1
        with self._lock:
            while self._end < end:
                number = self._end // SEGMENT_KEYS
                keys = range(self._end, min(end, _keys_of_segment(number).stop))
                stem = self._stem(db, number) if len(keys) == SEGMENT_KEYS else None
                if stem and (segment := Segment.open(stem)):
                    self._segments.append(segment)
                else:
                    if number == len(self._segments):
                        self._segments.append(Segment())
                    self._segments[number].add(*vectors_in(db, self.space, keys))
                    if stem and keys.stop < end - SEGMENT_KEYS:  # Memory is for the last two.
                        with suppress(OSError):
                            self._map(number, stem)
                self._end = keys.stop
            return list(self._segments)

    def compress_next_segment(self, db: Connection) -> bool:
        """Map and compress one more full segment, and say if there was one. Searches go on."""
        for number, segment in enumerate(self.catch_up(db)[: (last_key(db) + 1) // SEGMENT_KEYS]):
            if segment.mapped and not segment.wants_codes:
                continue
            from filelock import FileLock, Timeout  # Slow to import, and searches need none.

            stem = self._stem(db, number)
            self._directory.mkdir(parents=True, exist_ok=True)
            try:
                with FileLock(self._directory / f"{number}.lock", blocking=False):
                    segment = self._map(number, stem)
                    if segment.wants_codes:
                        segment.compress(stem)
                if not segment.mapped or segment.wants_codes:
                    raise OSError(f"The index's files in {self._directory} cannot be read back")
            except Timeout:
                continue  # Another process is at it.
            return True
        return False

    def _map(self, number: int, stem: Path) -> Segment:
        if (segment := Segment.open(stem)) is None:
            self._segments[number].write(stem)
            for stale in self._directory.glob(f"{number}-*"):
                if stale.stem != stem.name:
                    stale.unlink(missing_ok=True)
            segment = Segment.open(stem) or self._segments[number]
        self._segments[number] = segment
        return segment

    def _stem(self, db: Connection, number: int) -> Path:
        mark = repr((_FILES_VERSION, SEGMENT_KEYS, mark_of(db, _keys_of_segment(number))))
        return self._directory / f"{number}-{hashlib.sha256(mark.encode()).hexdigest()[:16]}"


def _keys_of_segment(number: int) -> range:
    return range(number * SEGMENT_KEYS, (number + 1) * SEGMENT_KEYS)
