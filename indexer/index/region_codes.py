"""Regions' vectors at four bits a number, and their cosines with a query.

Thirty coarse regions find more than sixteen exact ones in the same space. Rounding moves a cosine
by about 0.004.
"""

import numpy as np
from numpy.typing import NDArray

from indexer.encoders.protocol import Vectors

# In standard deviations: the step with the least error, for 16 levels on a normal distribution.
_STEP = 0.335
_MIDDLE = 7.5
_BLOCK_ROWS = 256  # As floats, so many stay in the processor's cache.


def encode(vectors: Vectors) -> tuple[NDArray[np.uint8], Vectors]:
    """For each unit vector, a row of bytes, and the scale that gives it unit length again."""
    spread = _spread(vectors)
    steps = spread * (np.sqrt(spread.shape[1]) / _STEP)
    levels = np.clip(np.rint(steps + _MIDDLE), 0, 15).astype(np.uint8)
    high, low = np.split(levels, 2, axis=1)
    return high << 4 | low, (1 / np.linalg.norm(levels - _MIDDLE, axis=1)).astype(np.float32)


def cosines(codes: NDArray[np.uint8], scales: Vectors, query: Vectors) -> Vectors:
    spread = _spread(query)
    for_high, for_low = np.split(spread, 2)
    products = np.empty(len(codes), np.float32)
    for start in range(0, len(codes), _BLOCK_ROWS):
        block = codes[start : start + _BLOCK_ROWS]
        # Not a matrix product: its threads would spin on, and slow the next query's model.
        products[start : start + _BLOCK_ROWS] = np.vecdot(
            (block & 0xF0).astype(np.float32), for_high / 16
        ) + np.vecdot((block & 0x0F).astype(np.float32), for_low)
    scaled: Vectors = (products - _MIDDLE * spread.sum()) * scales
    return scaled


def _spread(vectors: Vectors) -> Vectors:
    """A rotation (the Hartley transform) that spreads a few large numbers over all the others."""
    spectrum = np.fft.fft(vectors, n=vectors.shape[-1] + vectors.shape[-1] % 2, norm="ortho")
    return (spectrum.real - spectrum.imag).astype(np.float32)
