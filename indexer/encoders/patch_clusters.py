"""Divides a picture into regions, by clustering the picture tower's patch outputs.

SigLIP's pooling head maps the mean of any set of patches into the space of the whole picture.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from indexer.encoders.protocol import Regions, Vectors, unit

_REGIONS = 30


def regions_of(
    patches: Vectors, cosines: Vectors, columns: int, head: Callable[[Vectors], Vectors]
) -> Regions:
    """`patches` has a row for each cell of a grid with so many columns, and `cosines` is their
    `centred_cosines`."""
    labels = ward_clusters(cosines, _REGIONS)
    sizes = np.bincount(labels)
    # Not a matrix product: its threads would spin on, and slow the model.
    groups = np.split(patches[np.argsort(labels)], np.cumsum(sizes)[:-1])
    means = np.stack([np.add.reduce(group) for group in groups]) / sizes[:, np.newaxis]
    return Regions(unit(head(means.astype(np.float32))), boxes_of(labels, columns))


def centred_cosines(patches: Vectors) -> Vectors:
    """Between all pairs of patches, without what they all have in common."""
    centred = patches - patches.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    cosines: Vectors = centred @ centred.T
    return cosines


def ward_clusters(products: Vectors, count: int) -> NDArray[np.intp]:
    """A cluster's number for each point, given the inner products of all pairs of points.

    Ward's method keeps a few odd patches apart, where k-means would add them to the background.
    Each round joins the cheapest pairs of clusters that are each other's nearest.
    """
    products, sizes = products.copy(), np.ones(len(products), np.float32)
    labels = np.arange(len(products))
    while (surplus := len(sizes) - count) > 0:
        lengths, numbers = products.diagonal(), np.arange(len(sizes))
        costs = np.add.outer(lengths, lengths) - products - products.T
        costs /= np.add.outer(1 / sizes, 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        nearest = costs.argmin(axis=1)
        least = costs[numbers, nearest]
        mutual = (nearest[nearest] == numbers) & (numbers < nearest)
        # Dearer pairs wait, since the last joins may turn out to be elsewhere.
        due = np.flatnonzero(mutual & (least <= np.sort(least)[surplus]))
        kept = due[:surplus] if len(due) else np.array([least.argmin()])
        joined = nearest[kept]
        share = (sizes[joined] / (sizes[kept] + sizes[joined]))[:, np.newaxis]
        for side in (products, products.T):
            side[kept] += share * (side[joined] - side[kept])
        sizes[kept] += sizes[joined]
        remaining = np.ones(len(sizes), bool)
        remaining[joined] = False
        renumbered = np.cumsum(remaining) - 1
        renumbered[joined] = renumbered[kept]
        labels, sizes = renumbered[labels], sizes[remaining]
        products = products[remaining][:, remaining]
    return labels


def boxes_of(labels: NDArray[np.intp], columns: int) -> Vectors:
    """Around each cluster's largest connected piece. Its other patches may lie anywhere."""
    cells = np.arange(len(labels))
    rows = len(labels) // columns
    neighbours = _neighbours(rows, columns)
    neighbours = np.where(labels[neighbours] == labels, neighbours, cells)
    pieces = cells
    while not np.array_equal(pieces, spread := pieces[neighbours].min(axis=0)):
        pieces = spread[spread]
    members = np.arange(labels.max() + 1)[:, np.newaxis] == labels
    largest = pieces[(members * np.bincount(pieces)[pieces]).argmax(axis=1)]
    inside = largest[:, np.newaxis] == pieces
    spans = []
    for places, count in ((cells % columns, columns), (cells // columns, rows)):
        start = np.where(inside, places, count).min(axis=1)
        end = np.where(inside, places, 0).max(axis=1) + 1
        spans.append((start / count, (end - start) / count))
    (left, width), (top, height) = spans
    return np.stack([left, top, width, height], axis=1).astype(np.float32)


@cache
def _neighbours(rows: int, columns: int) -> NDArray[np.intp]:
    """For each of nine directions, each cell's neighbour."""
    padded = np.pad(np.arange(rows * columns).reshape(rows, columns), 1, "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, (rows, columns)).reshape(9, -1)
