"""Finds how one picture lies on another.

A placement is a 3 x 3 matrix between two pictures' frames, each frame being the unit square. It
therefore holds at any resolution.
"""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from indexer.analysers.duplicates.sketch import (
    Array,
    Sketch,
    blurred,
    eroded,
    grey,
    shrunk,
    size_of,
)

_DISTINCT_MATCH = 0.8  # Lowe's ratio.
_FIT_PIXELS = 5.0
_LEAST_FITTING = 5
_SAME_GLANCE = 0.85
_REFINING_PIXELS = 200 * 150

_MIRROR = np.array([[-1, 0, 1], [0, 1, 0], [0, 0, 1]], float)
_QUARTER_TURN = np.array([[0, 1, 0], [-1, 0, 1], [0, 0, 1]], float)


@dataclass(frozen=True)
class Overlay:
    """Two pictures on one grid, at the finest resolution that both have."""

    inner: Array
    outer: Array
    shared: Array
    """Where both have pixels."""


def whole_frame_placement(a: Sketch, b: Sketch) -> Array | None:
    """The turn or mirroring that makes the whole frames look alike, if there is one."""
    tries = [
        (float((np.rot90(glance, turns) * b.glance).sum()), turns, flip)
        for glance, flip in ((a.glance, np.eye(3)), (a.glance[:, ::-1], _MIRROR))
        for turns in range(4)
    ]
    likeness, turns, flip = max(tries, key=lambda attempt: attempt[0])
    return np.linalg.matrix_power(_QUARTER_TURN, turns) @ flip if likeness > _SAME_GLANCE else None


def point_placement(a: Sketch, b: Sketch) -> tuple[Array | None, int]:
    """The shift, turn, scale and mirroring that most matching points agree on, and how many do."""
    best, most = None, _LEAST_FITTING - 1
    if min(len(a.places), len(b.places)) < _LEAST_FITTING:
        return None, 0
    width = a.size[0]
    for mirrored, descriptors in enumerate((a.descriptors, a.mirrored_descriptors)):
        ours, theirs = _distinct_matches(descriptors, b.descriptors)
        if len(ours) <= most:
            continue
        source = a.places[ours] * (-1, 1) + (width, 0) if mirrored else a.places[ours]
        # SIFT repeats a point for each of its directions, and a repeat is no further evidence.
        _, once = np.unique(b.places[theirs].round() @ (1, 4096), return_index=True)
        source, target = source[once].astype(np.float32), b.places[theirs][once]
        if len(once) <= most:
            continue
        fit, inliers = cv2.estimateAffinePartial2D(
            source, target, ransacReprojThreshold=_FIT_PIXELS, maxIters=500
        )
        if fit is not None and inliers.sum() > most and 0.15 < np.hypot(*fit[0, :2]) < 6:
            placement = np.linalg.inv(np.diag([*b.size, 1])) @ _square(fit) @ np.diag([*a.size, 1])
            best, most = placement @ _MIRROR if mirrored else placement, int(inliers.sum())
    return best, 0 if best is None else most


def overlay(inner: Array, outer: Array, placement: Array) -> Overlay:
    inner, outer = _at_one_resolution(inner, outer, placement)
    warp = (_to_pixels(outer) @ placement @ np.linalg.inv(_to_pixels(inner)))[:2]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(outer, warp, size_of(inner), None, flags, cv2.BORDER_REPLICATE)
    return Overlay(inner, moved, footprint(inner, placement))


def footprint(pixels: Array, placement: Array) -> Array:
    """A mask of where a picture is covered by the one that the placement leads to."""
    corners = np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])
    outline = (_to_pixels(pixels) @ np.linalg.inv(placement) @ corners)[:2].T
    mask = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillConvexPoly(mask, (outline * 16).round().astype(np.int32), [1], shift=4)
    return mask


def refined(inner: Array, outer: Array, placement: Array) -> Array:
    """The placement to a fraction of a pixel, by maximising the correlation of the detail."""
    small = shrunk(grey(inner), (_REFINING_PIXELS * 3 / inner.size) ** 0.5)
    both = overlay(small, grey(outer), placement)
    inside = eroded(both.shared, 6)  # Clear of the edge of a frame, which only one of them has.
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-5)
    warp: Array = np.eye(2, 3, dtype=np.float32)
    with suppress(cv2.error):  # It does not converge on pictures that differ.
        details = _detail(both.inner), _detail(both.outer)
        _, warp = cv2.findTransformECC(*details, warp, cv2.MOTION_AFFINE, stop, inside, 3)
    nudge = np.linalg.inv(_to_pixels(both.inner)) @ _square(warp) @ _to_pixels(both.inner)
    return placement @ nudge if np.abs(nudge - np.eye(3)).max() < 0.05 else placement


def _distinct_matches(ours: Array, theirs: Array) -> tuple[Array, Array]:
    """Each of our points with its nearest of theirs, where the next nearest is clearly worse."""
    products, rows = ours @ theirs.T, np.arange(len(ours))
    nearest = products.argmax(axis=1)
    best = products[rows, nearest]
    mutual = best >= products.max(axis=0)[nearest]
    products[rows, nearest] = -1
    distinct = mutual & (1 - best < _DISTINCT_MATCH**2 * (1 - products.max(axis=1)))
    return rows[distinct], nearest[distinct]


def _at_one_resolution(inner: Array, outer: Array, placement: Array) -> tuple[Array, Array]:
    in_pixels = _scaling(outer) @ placement @ np.linalg.inv(_scaling(inner))
    scale = abs(np.linalg.det(in_pixels)) ** 0.5
    return shrunk(inner, scale), shrunk(outer, 1 / scale)


def _detail(image: Array) -> Array:
    values = image.astype(np.float32)
    detail: Array = values - blurred(values, 2)
    return detail


def _scaling(pixels: Array) -> Array:
    return np.diag([*size_of(pixels), 1.0])


def _to_pixels(pixels: Array) -> Array:
    """From the unit square to OpenCV's coordinates, which start at the first pixel's centre."""
    matrix = _scaling(pixels)
    matrix[:2, 2] = -0.5
    return matrix


def _square(affine: Array) -> Array:
    return np.vstack([affine, [0, 0, 1]])
