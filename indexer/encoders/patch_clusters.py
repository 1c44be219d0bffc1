"""Divides a picture into regions, by clustering the picture tower's patch outputs.

SigLIP's pooling head maps the mean of any set of patches into the space of the whole picture.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from indexer.encoders.protocol import Regions, Vectors, unit

_REGIONS = 16
_ROUNDS = 5


def regions_of(
    patches: Vectors, grid: tuple[int, int], head: Callable[[Vectors], Vectors]
) -> Regions:
    """`patches` has a row for each cell of the grid, whose shape is rows by columns."""
    members = _clusters(patches)
    means = (members / members.sum(axis=1, keepdims=True)).astype(np.float32) @ patches
    return Regions(unit(head(means)), _boxes(members.reshape(-1, *grid)))


def _clusters(patches: Vectors) -> NDArray[np.bool_]:
    """Spherical k-means from seeds that lie far apart. A row for each cluster marks its patches."""
    centred = patches - patches.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    cosines = centred @ centred.T
    seeds = [int(cosines.sum(axis=1).argmin())]
    while len(seeds) < min(_REGIONS, len(patches)):
        seeds.append(int(cosines[seeds].max(axis=0).argmin()))
    nearness = cosines[seeds]
    for _ in range(_ROUNDS):
        labels = nearness.argmax(axis=0)
        members: NDArray[np.bool_] = np.unique(labels)[:, np.newaxis] == labels
        sums = members.astype(np.float32) @ cosines
        nearness = sums / np.sqrt(np.abs(sums * members).sum(axis=1, keepdims=True) + 1e-9)
    return members


def _boxes(masks: NDArray[np.bool_]) -> Vectors:
    spans = []
    for axis in (1, 2):
        occupied = np.asarray(masks.any(axis=axis))
        cells = occupied.shape[1]
        start, end = occupied.argmax(axis=1), cells - occupied[:, ::-1].argmax(axis=1)
        spans.append((start / cells, (end - start) / cells))
    (left, width), (top, height) = spans
    return np.stack([left, top, width, height], axis=1).astype(np.float32)
