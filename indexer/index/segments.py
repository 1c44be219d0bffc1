"""The vectors of one range of keys.

A segment grows in memory. Once its range is used up it never changes, so it is written to disk and
mapped, and then compressed: a scan reads an eighth of the bytes, and only its best are rescored.
"""

import os
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from indexer.encoders.protocol import Vectors
from indexer.system.atomic_write import replacing

Keys = NDArray[np.int64]
Stored = NDArray[np.float16]

_TRAINING_VECTORS = 2048
_ONE_QUERY_KERNEL = 15  # FAISS's default is made for batches, and takes a quarter longer.
_BLOCK_ROWS = 128  # As floats, so many stay in the processor's cache.


@dataclass(frozen=True)
class _Codes:
    """Four bits for each two numbers, about the segment's own centre."""

    scanner: Any
    centre: Vectors
    noise: float
    """The root mean square of what the codes get wrong in each number."""


class Segment:
    def __init__(self) -> None:
        self.keys: Keys = np.zeros(0, np.int64)
        self.mapped = False
        self._flat: Any = None
        self._view: Stored | None = None
        self._codes: _Codes | None = None
        self._growing = threading.Lock()

    @classmethod
    def open(cls, stem: Path) -> Self | None:
        """None unless its files are there and whole."""
        segment = cls()
        segment.mapped = True
        try:
            segment.keys = np.load(stem.with_suffix(".keys"))
            if len(segment.keys):
                segment._flat = faiss.read_index(f"{stem}.vectors", faiss.IO_FLAG_MMAP_IFC)
                if os.path.getsize(f"{stem}.vectors") < segment._flat.codes.size():
                    return None
        except (OSError, ValueError, EOFError, RuntimeError):
            return None
        segment.load_codes(stem)
        return segment

    @property
    def wants_codes(self) -> bool:
        return self.mapped and self._codes is None and len(self.keys) >= _TRAINING_VECTORS

    @property
    def noise(self) -> float:
        return self._codes.noise if self._codes else 0.0

    def add(self, keys: Keys, vectors: Stored) -> None:
        if len(keys):
            with self._growing:
                self._flat = self._flat or _flat_index(vectors.shape[1])
                self._view = None
                self._flat.add_sa_codes(vectors.view(np.uint8))
                self.keys = np.concatenate([self.keys, keys])

    def scores(self, rows: NDArray[np.int64], query: Vectors) -> Vectors:
        """The exact scores of these rows."""
        if not len(rows):
            return np.zeros(0, np.float32)
        with self._holding_still:
            return exact_scores(self._stored(), query, rows)

    def vectors(self, rows: NDArray[np.int64]) -> Vectors:
        faiss.omp_set_num_threads(1)
        with self._holding_still:
            decoded: Vectors = self._flat.sa_decode(self._stored().view(np.uint8)[rows])
        return decoded

    @property
    def _holding_still(self) -> AbstractContextManager[object]:
        """Growing moves the vectors."""
        return nullcontext() if self.mapped else self._growing

    def _stored(self) -> Stored:
        if self._view is None:
            codes = self._flat.codes
            view = faiss.rev_swig_ptr(codes.data(), codes.size()).view(np.float16)
            self._view = view.reshape(-1, self._flat.d)
        return self._view

    def scan(self, query: Vectors, depth: int, size: int) -> tuple[Vectors, NDArray[np.int64]]:
        """Roughly the best scores among the first `size` rows, and their rows."""
        faiss.omp_set_num_threads(1)  # For each thread. Segments are shared out, not their rows.
        if codes := self._codes:
            (scores,), (rows,) = codes.scanner.search(query[np.newaxis], depth)
            # Fast scan drops what is as bad as its 8-bit tables can say.
            if rows[-1] >= 0:
                return scores + np.einsum("i,i", codes.centre, query), rows
        with self._growing:
            later = self._flat.ntotal - size
            (scores,), (rows,) = self._flat.search(query[np.newaxis], depth + later)
        return scores[rows < size], rows[rows < size]

    def write(self, stem: Path) -> None:
        if self._flat:
            with replacing(stem.with_suffix(".vectors")) as file, self._growing:
                file.write(faiss.serialize_index(self._flat).data)
        with replacing(stem.with_suffix(".keys")) as file:
            np.save(file, self.keys)

    def compress(self, stem: Path) -> None:
        faiss.omp_set_num_threads(1)
        vectors = self._flat.reconstruct_n()
        vectors -= (centre := vectors.mean(axis=0))
        width = vectors.shape[1]
        plain = faiss.IndexPQ(width, width // (2 - width % 2), 4, faiss.METRIC_INNER_PRODUCT)
        plain.pq.cp.niter = 8
        plain.train(vectors[:: len(vectors) // _TRAINING_VECTORS])
        plain.add(vectors)
        some = vectors[::37]
        noise = np.sqrt(np.mean(np.square(plain.sa_decode(plain.sa_encode(some)) - some)))
        packed = faiss.serialize_index(faiss.IndexPQFastScan(plain))  # type: ignore[arg-type]
        with replacing(stem.with_suffix(".codes")) as file:
            for array in (centre, noise, packed):
                np.save(file, array)
        self.load_codes(stem)

    def load_codes(self, stem: Path) -> None:
        with (
            suppress(OSError, ValueError, EOFError, RuntimeError),
            stem.with_suffix(".codes").open("rb") as file,
        ):
            centre, noise = np.load(file), float(np.load(file))
            scanner: Any = faiss.deserialize_index(np.load(file))
            scanner.implem = _ONE_QUERY_KERNEL
            self._codes = _Codes(scanner, centre, noise)


def exact_scores(vectors: Stored, query: Vectors, rows: NDArray[np.int64] | None = None) -> Vectors:
    """The one place that works out a score, so a photo has the same one however it was found."""
    faiss.omp_set_num_threads(1)
    rows = np.arange(len(vectors)) if rows is None else rows
    flat, scores = _decoder(len(query)), np.empty(len(rows), np.float32)
    stored = vectors.view(np.uint8)  # Mapped floats may be unaligned, which is slow to copy.
    wide = np.empty((min(len(rows), _BLOCK_ROWS), len(query)), np.float32)
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = stored[rows[start : start + _BLOCK_ROWS]]
        decoded = flat.sa_decode(block, wide[: len(block)])
        np.einsum("ij,j->i", decoded, query, out=scores[start : start + _BLOCK_ROWS])
    return scores


def _flat_index(width: int) -> Any:
    return faiss.IndexScalarQuantizer(
        width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
    )


@cache
def _decoder(width: int) -> Any:
    return _flat_index(width)
