"""The exact order of segments' vectors for a query, worked out only as far as it is read."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from indexer.encoders.protocol import Vectors
from indexer.index.segments import Keys, Segment, exact_scores

Batch = tuple[Keys, Vectors]
"""Keys and their scores, best first. No tie is split between two batches."""

_FIRST_DEPTH = 1024
_FIRST_RESCORED = 1024
_FIRST_IF_FLAT = 128
_MOST_RESCORED = 32768
_DEVIATIONS = 4  # Of a rough score's error. One in 30,000 errors is larger.
_ROUNDING = 1e-5


def ranking(segments: Sequence[Segment], query: Vectors, threads: Executor) -> Iterator[Batch]:
    """Rescores the roughly best, and gives those that nothing unscored can be expected to beat.

    The rough scores' error is measured on this query, so hard data costs time and not recall.
    """
    scans = [_Scan(segment, query) for segment in segments if len(segment.keys)]
    noise = max((segment.noise for segment in segments), default=0)
    margin, count = _DEVIATIONS * noise + _ROUNDING, _FIRST_RESCORED if noise else _FIRST_IF_FLAT
    keys, scores = np.zeros(0, np.int64), np.zeros(0, np.float32)
    while scans:
        spent = [scan for scan in scans if not len(scan.rough)]
        list((threads.map if len(spent) > 2 else map)(_Scan.deepen, spent))
        waiting = np.concatenate([scan.rough for scan in scans])
        floor = np.partition(waiting, -count)[-count] if len(waiting) > count else -np.inf
        taken = [(scan.segment, *scan.take(floor)) for scan in scans]
        stored = np.concatenate([segment.vectors(rows) for segment, rows, _ in taken])
        exact = exact_scores(stored, query)
        if len(errors := exact - np.concatenate([rough for _, _, rough in taken])):
            margin = max(margin, errors.mean() + _DEVIATIONS * errors.std())
        keys = np.concatenate([keys, *(segment.keys[rows] for segment, rows, _ in taken)])
        scores = np.concatenate([scores, exact])

        scans = [scan for scan in scans if scan.ceiling > -np.inf]
        sure = scores > max((scan.ceiling for scan in scans), default=-np.inf) + margin
        yield _best_first(keys[sure], scores[sure])
        keys, scores, count = keys[~sure], scores[~sure], min(2 * count, _MOST_RESCORED)


def scored(segments: Sequence[Segment], keys: Keys, query: Vectors) -> Batch:
    """Only these keys, which are sorted, with no scan."""
    found, scores = [keys[:0]], [np.zeros(0, np.float32)]
    for segment in segments:
        if len(held := segment.keys):
            inside = keys[keys.searchsorted(held[0]) : keys.searchsorted(held[-1], "right")]
            found.append(inside)
            scores.append(exact_scores(segment.vectors(held.searchsorted(inside)), query))
    return _best_first(np.concatenate(found), np.concatenate(scores))


def _best_first(keys: Keys, scores: Vectors) -> Batch:
    order = np.argsort(-scores)
    return keys[order], scores[order]


class _Scan:
    """One segment's rows in their rough order. It scans again, deeper, when they run out."""

    def __init__(self, segment: Segment, query: Vectors) -> None:
        self.segment = segment
        self.ceiling = np.inf
        """No row that is still to be taken has a higher rough score."""
        self._query = query
        self._taken = np.zeros(len(segment.keys), bool)
        self._depth = 0
        self._beyond = np.inf
        self.rough, self._rows = np.zeros(0, np.float32), np.zeros(0, np.int64)

    def deepen(self) -> None:
        size = len(self._taken)  # Rows that arrive meanwhile are left to the next search.
        self._depth = min(8 * self._depth or _FIRST_DEPTH, size)
        rough, rows = self.segment.scan(self._query, self._depth, size)
        self._beyond = rough[-1] if self._depth < size else -np.inf
        new = ~self._taken[rows]
        self.rough, self._rows = rough[new], rows[new]

    def take(self, floor: float) -> tuple[NDArray[np.int64], Vectors]:
        count = np.count_nonzero(self.rough >= floor)
        rows, self._rows = self._rows[:count], self._rows[count:]
        rough, self.rough = self.rough[:count], self.rough[count:]
        self._taken[rows] = True
        self.ceiling = self.rough[0] if len(self.rough) else self._beyond
        return rows, rough
