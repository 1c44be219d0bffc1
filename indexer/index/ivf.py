"""An inverted file (IVF): finds the pictures nearest to a picture without scanning them all.

k-means divides the vectors into cells, and a query looks only into its nearest cells. There each
vector is one bit a number (RaBitQ) of its offset from the cell's centre. Those codes need no
training, and their error shrinks with the offset, so they also suit piles of near-identical
pictures, and kinds of picture that k-means never saw. The best are scored exactly.

It does not suit sentences, which lie away from all pictures, and so near to no cell.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from math import isqrt
from pathlib import Path
from typing import Any, Self

import faiss
import numpy as np

from indexer.encoders.protocol import Vectors
from indexer.index.ranking import Batch, scored
from indexer.index.segments import Keys, Segment
from indexer.system.atomic_write import replacing
from indexer.system.resources import usable_cores

LEADING = 11
"""The results that matter most: a photo itself, and its candidates."""

# `python -m benchmarks.candidate_recall` measures the recall that these numbers give.
_FEWEST_CELLS, _MOST_CELLS = 32, 256
_ABOUT_AS_NEAR = 2  # As the nearest cell, in squared distance. At 1.6, real photos lose 2.4%.
_TRAINING_VECTORS_A_CELL = 32
_TRAINING_ROUNDS = 6
_ADDED_AT_ONCE = 8192
_FIRST_DEPTH = 200
_DEEPEST_FOR_DOUBT = 800
_DEVIATIONS = 3


class Ivf:
    """Like the segments that it is made from, it only grows, and knows nothing of deletions."""

    def __init__(self, index: Any, end: int) -> None:
        index.qb = 4  # Bits for each number of a query.
        self._index = index
        self._end = end  # The first key that has not been looked at.
        self._lock = threading.Lock()

    @classmethod
    def trained(cls, segments: Sequence[Segment], between_steps: Callable[[], None]) -> Self:
        """With the segments' vectors in it. No step takes more than a few seconds."""
        count = count_keys(segments)
        cells, random = _cells_for(count), np.random.default_rng(0)
        share = _TRAINING_VECTORS_A_CELL * cells / count
        sample = np.concatenate(
            [
                segment.vectors(np.flatnonzero(random.random(len(segment.keys)) < share))
                for segment in segments
                if len(segment.keys)
            ]
        )
        width = sample.shape[1]
        kmeans = faiss.Kmeans(width, cells, niter=1, min_points_per_centroid=1)
        for _ in range(_TRAINING_ROUNDS):
            between_steps()
            faiss.omp_set_num_threads(usable_cores())
            kmeans.train(sample, init_centroids=kmeans.centroids)
        index: Any = faiss.index_factory(width, f"IVF{cells},RaBitQ")
        index.quantizer.add(kmeans.centroids)
        index.train(sample[:cells])  # It has its centres, so this only readies the codes.
        ivf = cls(index, 0)
        ivf.catch_up(segments, between_steps)
        return ivf

    @classmethod
    def open(cls, file: Path, end: int) -> Self | None:
        """None unless the file is there and whole. It holds the keys below `end`."""
        try:
            with file.open("rb") as stream:
                reader = faiss.PyCallbackIOReader(stream.read)  # type: ignore[attr-defined]
                return cls(faiss.read_index(reader), end)
        except (OSError, RuntimeError, MemoryError):
            return None

    def write(self, file: Path) -> None:
        with replacing(file) as stream, self._lock:
            try:
                writer = faiss.PyCallbackIOWriter(stream.write)  # type: ignore[attr-defined]
                faiss.write_index(self._index, writer)
            except RuntimeError as error:  # What FAISS makes of a full disk.
                raise OSError(f"Cannot write {file}") from error

    def is_outgrown(self, segments: Sequence[Segment]) -> bool:
        """Whether there are twice as many vectors as it was trained for."""
        return _cells_for(count_keys(segments) // 2) >= int(self._index.nlist)

    def catch_up(
        self, segments: Sequence[Segment], between_steps: Callable[[], None] = lambda: None
    ) -> None:
        for segment in segments:
            while len(keys := segment.keys) and keys[-1] >= self._end:
                between_steps()
                with self._lock:
                    rows = np.flatnonzero(keys >= self._end)[:_ADDED_AT_ONCE]
                    if len(rows):
                        vectors = segment.vectors(rows)
                        faiss.omp_set_num_threads(usable_cores())
                        self._index.add_with_ids(vectors, keys[rows])
                        self._end = int(keys[rows[-1]]) + 1

    def shortlists(self, segments: Sequence[Segment], query: Vectors) -> Iterator[Batch]:
        """Ever longer ones with exact scores, for a reader that finds too many photos gone."""
        self.catch_up(segments)
        depth = _FIRST_DEPTH
        while True:
            distances, found = self._search(query[np.newaxis], depth)
            keys, scores = scored(segments, np.sort(found[found >= 0]), query)
            if found[-1] < 0:  # Its cells hold no more.
                yield keys, scores
                return
            if depth >= _DEEPEST_FOR_DOUBT or _leaders_are_sure(found, distances, (keys, scores)):
                yield keys, scores
            depth *= 4

    def _search(self, query: Vectors, depth: int) -> tuple[Vectors, Keys]:
        """A picture unlike any other lies about as near to many cells, so it looks into more."""
        faiss.omp_set_num_threads(1)
        index = self._index
        with self._lock:
            away, cells = index.quantizer.search(query, min(_MOST_CELLS, index.nlist))
            near = int(np.count_nonzero(away <= _ABOUT_AS_NEAR * away[0, 0]))
            index.nprobe = count = min(max(near, _FEWEST_CELLS), index.nlist)
            distances, keys = index.search_preassigned(
                query, depth, cells[:, :count], away[:, :count]
            )
        return distances[0], keys[0]


def count_keys(segments: Sequence[Segment]) -> int:
    return sum(len(segment.keys) for segment in segments)


def _cells_for(count: int) -> int:
    return 2 * isqrt(count)


def _leaders_are_sure(found: Keys, distances: Vectors, exact: Batch) -> bool:
    """Whether they beat all that was not scored, given the codes' error on this query."""
    keys, scores = exact
    if len(keys) < LEADING:
        return False
    order, rough = np.argsort(found), 1 - distances / 2
    errors = scores - rough[order[found[order].searchsorted(keys)]]
    return bool(scores[LEADING - 1] >= rough[-1] + errors.mean() + _DEVIATIONS * errors.std())
