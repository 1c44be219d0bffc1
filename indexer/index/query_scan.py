"""Ranks the photos that pass a filter, for one query.

The index knows only vectors. The catalog says whether a photo is still there, and passes.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import tee
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from indexer.catalog.database import state_of
from indexer.catalog.selection import Selection
from indexer.encoders.protocol import Vectors
from indexer.index.listings import Listings
from indexer.index.moment_index import Moments
from indexer.index.ranking import Batch, ranking, scored
from indexer.index.segments import Segment

_FEWEST_TESTED = 24
_MOST_TESTED = 2000
_RARE = 1 / 50


class Hit(NamedTuple):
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
        expected: int,
    ) -> None:
        self._expected = max(expected, _FEWEST_TESTED)
        self._query = query
        self._moments = moments
        self._segments = [*segments, *moments.segments]
        self._listings = listings
        self._db, self._state = db, state_of(db)
        self._batches = moments.by_video(ranking(self._segments, query, threads, self._expected))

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
            for tested, keys_passing, hits in self._tested(self._from_the_top(), selection):
                yield from hits
                given.update(keys_passing)
                if len(given) < _RARE * tested and tested > selection.few:
                    break  # What passes is rare after all, or lies far from this query.
            else:
                return
            keys = self._listings.listed(self._db, self._state, selection)
            keys = np.setdiff1d(keys, np.array(list(given), np.int64))
        listed = scored(self._segments, self._moments.with_frames(keys), self._query)
        for _, _, hits in self._tested(self._moments.by_video([listed]), selection):
            yield from hits

    def _from_the_top(self) -> Iterator[Batch]:
        self._batches, batches = tee(self._batches)
        return batches

    def _tested(
        self, batches: Iterable[Batch], selection: Selection
    ) -> Iterator[tuple[int, Iterable[int], list[Hit]]]:
        """For each step: how many have been tested so far, and the keys and hits that passed.

        No step ends within a tie.
        """
        tested = passed = 0
        for keys, scores in batches:
            rising, start = -scores, 0
            while start < len(keys):
                last = min(start + self._step(tested, passed), len(keys)) - 1
                end = int(rising.searchsorted(rising[last], "right"))
                step = keys[start:end].tolist()
                ids = selection.among(step)
                pairs = zip(step, rising[start:end].tolist(), strict=True)
                in_order = sorted((negated, ids[key]) for key, negated in pairs if key in ids)
                start, tested, passed = end, tested + len(step), passed + len(ids)
                yield tested, ids, [Hit(photo_id, -negated) for negated, photo_id in in_order]

    def _step(self, tested: int, passed: int) -> int:
        """As many as should give those that are expected, and from then on half as many again."""
        if not tested:
            return self._expected
        lacking = self._expected - passed if passed < self._expected else passed // 2
        size = _FEWEST_TESTED + lacking * tested // max(1, passed)
        return min(size, 3 * tested, _MOST_TESTED)
