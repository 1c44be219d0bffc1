"""Ranks the photos that pass a filter, for one query.

The index knows only vectors. The catalog says whether a photo is still there, and passes.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import tee

import numpy as np
from sqlalchemy import Connection

from indexer.catalog.database import state_of
from indexer.catalog.selection import Selection
from indexer.encoders.protocol import Vectors
from indexer.index.listings import Listings
from indexer.index.moment_index import Moments
from indexer.index.ranking import Batch, ranking, scored
from indexer.index.segments import Segment

_FIRST_TESTED = 24
_MOST_TESTED = 2000
_RARE = 1 / 50


@dataclass(frozen=True)
class Hit:
    photo_id: str
    score: float


class QueryScan:
    """The segments are scanned at most once, however many filters the query is ranked under."""

    def __init__(
        self,
        db: Connection,
        query: Vectors,
        segments: Sequence[Segment],
        threads: Executor,
        listings: Listings,
        moments: Moments,
    ) -> None:
        self._query = query
        self._moments = moments
        self._segments = [*segments, *moments.segments]
        self._listings = listings
        self._db, self._state = db, state_of(db)
        self._batches = moments.by_video(ranking(self._segments, query, threads))

    @property
    def frame_counts(self) -> Mapping[str, int]:
        """By video. A video's score is that of its best frame."""
        return self._moments.counts

    def ranked(self, selection: Selection) -> Iterator[Hit]:
        """Best first, with ties in order of id. The less is read, the less is worked out."""
        given: set[int] = set()
        keys = self._listings.cached(self._state, selection)
        if keys is None and self._listings.is_worth_listing(self._db, self._state, selection):
            keys = self._listings.listed(self._db, self._state, selection)
        if keys is None:
            tested = 0
            for batch in _in_steps(self._from_the_top()):
                yield from _hits(batch, ids := selection.among(batch[0].tolist()))
                given.update(ids)
                tested += len(batch[0])
                if len(given) < _RARE * tested and tested > selection.few:
                    break  # What passes is rare after all, or lies far from this query.
            else:
                return
            keys = self._listings.listed(self._db, self._state, selection)
            keys = np.setdiff1d(keys, np.array(list(given), np.int64))
        listed = scored(self._segments, self._moments.with_frames(keys), self._query)
        for batch in _in_steps(self._moments.by_video([listed])):
            yield from _hits(batch, selection.among(batch[0].tolist()))

    def _from_the_top(self) -> Iterator[Batch]:
        self._batches, batches = tee(self._batches)
        return batches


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
