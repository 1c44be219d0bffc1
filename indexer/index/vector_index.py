"""Keeps a space's segments in step with the catalog, and ranks the photos that pass a filter.

The index knows only vectors. Whether a photo is still there, and passes, is the catalog's word.
"""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from sqlalchemy import Connection

from indexer.catalog.database import state_of
from indexer.catalog.filters import Filter
from indexer.catalog.selection import Selection
from indexer.catalog.vectors import last_key, mark_of, vectors_in
from indexer.encoders.protocol import Vectors
from indexer.index import SEGMENT_KEYS
from indexer.index.ranking import Batch, ranking, scored
from indexer.index.segments import Keys, Segment
from indexer.system.resources import usable_cores

_FILES_VERSION = 1
_FILTERS_REMEMBERED = 32
_FIRST_TESTED = 24
_MOST_TESTED = 2000
_RARE = 1 / 50


@dataclass(frozen=True)
class Hit:
    photo_id: str
    score: float


class Index:
    def __init__(self, space: str, directory: Path) -> None:
        self.space = space
        self._directory = directory / hashlib.sha256(space.encode()).hexdigest()[:16]
        self._segments: list[Segment] = []
        self._end = 0  # The first key that has not been looked at.
        self._listed: OrderedDict[tuple[int, Filter] | None, Keys] = OrderedDict()
        self._threads = ThreadPoolExecutor(usable_cores())
        self._lock = threading.Lock()

    def ranked(self, db: Connection, query: Vectors, selection: Selection) -> Iterator[Hit]:
        """Best first, with ties in order of id. The less is read, the less is worked out."""
        segments = self.catch_up(db)
        given: set[int] = set()
        known = (state_of(db).revision, selection.wanted) if selection.wanted else None
        keys = self._listed.get(known)
        if keys is None and selection.narrowest:
            keys = self._list(selection, known)
        if keys is None:
            tested = 0
            for batch in _in_steps(ranking(segments, query, self._threads)):
                yield from _hits(batch, ids := selection.among(batch[0].tolist()))
                given.update(ids)
                tested += len(batch[0])
                if len(given) < _RARE * tested and tested > selection.few:
                    break  # What passes is rare after all, or lies far from this query.
            else:
                return
            keys = np.setdiff1d(self._list(selection, known), np.array(list(given), np.int64))
        for batch in _in_steps([scored(segments, keys, query)]):
            yield from _hits(batch, selection.among(batch[0].tolist()))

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

    def _list(self, selection: Selection, known_as: tuple[int, Filter] | None) -> Keys:
        """If they are few, they are kept for the next page and query, until the catalog changes."""
        keys = np.unique(np.array(selection.keys(self.space), np.int64))
        with self._lock:
            if known_as and len(keys) < 4 * selection.few:
                self._listed[known_as] = keys
            if len(self._listed) > _FILTERS_REMEMBERED:
                self._listed.popitem(last=False)
        return keys


def _keys_of_segment(number: int) -> range:
    return range(number * SEGMENT_KEYS, (number + 1) * SEGMENT_KEYS)


def _in_steps(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Small at first, since most searches want one page. No step ends within a tie."""
    size = _FIRST_TESTED
    for keys, scores in batches:
        rising, start = -scores, 0
        while start < len(keys):
            end = rising.searchsorted(rising[min(start + size, len(keys)) - 1], "right")
            yield keys[start:end], scores[start:end]
            start, size = int(end), min(3 * size, _MOST_TESTED)


def _hits(batch: Batch, ids: dict[int, str]) -> list[Hit]:
    pairs = zip(batch[0].tolist(), batch[1].tolist(), strict=True)
    hits = [Hit(ids[key], score) for key, score in pairs if key in ids]
    return sorted(hits, key=lambda hit: (-hit.score, hit.photo_id))
