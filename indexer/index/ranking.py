"""The exact order of segments' vectors for a query, worked out only as far as it is read."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import cache

import numpy as np
from numpy.typing import NDArray

from indexer.encoders.protocol import Vectors
from indexer.index.segments import Keys, Segment
from indexer.system.resources import usable_cores

Batch = tuple[Keys, Vectors]
"""Keys and their scores, best first. No tie is split between two batches."""

_FIRST_DEPTH = 1024
_DEPTH_FOR_EACH_EXPECTED = 64  # Over all segments. A deeper scan costs far less than a second one.
_FIRST_RESCORED = 1024
_FEWEST_RESCORED = 128
_MOST_RESCORED = 32768
_DEVIATIONS = 4  # Of a rough score's error. One in 30,000 errors is larger.
_ROUNDING = 1e-5

_cores = cache(usable_cores)  # It reads files.


def ranking(
    segments: Sequence[Segment], query: Vectors, threads: Executor, expected: int
) -> Iterator[Batch]:
    """Rescores the roughly best, and gives those that nothing unscored can be expected to beat.

    The rough scores' error is measured on this query, so hard data costs time and not recall.
    The first batch has at least `expected` keys, if there are so many.
    """
    segments = [segment for segment in segments if len(segment.keys)]
    depth = max(_FIRST_DEPTH, _DEPTH_FOR_EACH_EXPECTED * expected // max(1, len(segments)))
    noise = max((segment.noise for segment in segments), default=0)
    scans = [
        _Scan(segment, query, depth if segment.noise else _FIRST_DEPTH) for segment in segments
    ]
    margin = _DEVIATIONS * noise + _ROUNDING
    count = _FIRST_RESCORED if noise else _FEWEST_RESCORED + expected
    keys, scores, given = np.zeros(0, np.int64), np.zeros(0, np.float32), 0
    while scans:
        _deepen([scan for scan in scans if not len(scan.rough)], threads)
        floor = _least_of_best(np.concatenate([scan.rough for scan in scans]), count)
        taken = [(scan.segment, *scan.take(floor)) for scan in scans]
        exact = np.concatenate([segment.scores(rows, query) for segment, rows, _ in taken])
        if len(errors := exact - np.concatenate([rough for _, _, rough in taken])):
            margin = max(margin, errors.mean() + _DEVIATIONS * errors.std())
        keys = np.concatenate([keys, *(segment.keys[rows] for segment, rows, _ in taken)])
        scores = np.concatenate([scores, exact])

        scans = [scan for scan in scans if scan.ceiling > -np.inf]
        sure = scores > max((scan.ceiling for scan in scans), default=-np.inf) + margin
        if (ready := int(np.count_nonzero(sure))) >= expected or not scans:
            yield _best_first(keys[sure], scores[sure])
            keys, scores, given = keys[~sure], scores[~sure], given + ready
            expected = min(given, _MOST_RESCORED)
        if len(scores) > expected:  # Only those that could still beat the next batch.
            rival = _least_of_best(scores, expected) - margin
            count = sum(int(np.count_nonzero(scan.rough >= rival)) for scan in scans)
        else:
            count = 2 * count
        count = min(max(count, _FEWEST_RESCORED), _MOST_RESCORED)


def scored(segments: Sequence[Segment], keys: Keys, query: Vectors) -> Batch:
    """Only these keys, which are sorted, with no scan."""
    found, scores = [keys[:0]], [np.zeros(0, np.float32)]
    for segment in segments:
        if len(held := segment.keys):
            inside = keys[keys.searchsorted(held[0]) : keys.searchsorted(held[-1], "right")]
            found.append(inside)
            scores.append(segment.scores(held.searchsorted(inside), query))
    return _best_first(np.concatenate(found), np.concatenate(scores))


def _deepen(scans: "list[_Scan]", threads: Executor) -> None:
    """This thread works too, so it never waits for one that is busy or slow to wake."""
    waiting = iter(scans)

    def work() -> None:
        for scan in waiting:
            scan.deepen()

    helpers = [threads.submit(work) for _ in range(min(_cores(), len(scans) // 2) - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def _least_of_best(scores: Vectors, count: int) -> float:
    return float(np.partition(scores, -count)[-count]) if len(scores) > count else -np.inf


def _best_first(keys: Keys, scores: Vectors) -> Batch:
    order = np.argsort(-scores)
    return keys[order], scores[order]


class _Scan:
    """One segment's rows in their rough order. It scans again, deeper, when they run out."""

    def __init__(self, segment: Segment, query: Vectors, depth: int) -> None:
        self.segment = segment
        self.ceiling = np.inf
        """No row that is still to be taken has a higher rough score."""
        self._query = query
        self._taken = np.zeros(len(segment.keys), bool)
        self._depth = depth
        self._beyond = np.inf
        self.rough, self._rows = np.zeros(0, np.float32), np.zeros(0, np.int64)

    def deepen(self) -> None:
        size = len(self._taken)  # Rows that arrive meanwhile are left to the next search.
        depth = min(self._depth, size)
        rough, rows = self.segment.scan(self._query, depth, size)
        self._depth, self._beyond = 8 * depth, rough[-1] if depth < size else -np.inf
        new = ~self._taken[rows]
        self.rough, self._rows = rough[new], rows[new]

    def take(self, floor: float) -> tuple[NDArray[np.int64], Vectors]:
        count = np.count_nonzero(self.rough >= floor)
        rows, self._rows = self._rows[:count], self._rows[count:]
        rough, self.rough = self.rough[:count], self.rough[count:]
        self._taken[rows] = True
        self.ceiling = self.rough[0] if len(self.rough) else self._beyond
        return rows, rough
