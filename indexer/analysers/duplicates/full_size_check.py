"""The last word on two pictures with the same frame: the files themselves, not their thumbnails.

Only a confirmed copy can be called redundant. This runs in a decoder process.
"""

from dataclasses import replace

import cv2
import numpy as np

from indexer.analysers.duplicates.alignment import Overlay
from indexer.analysers.duplicates.enlargement import enlargement_of
from indexer.analysers.duplicates.sketch import Array, blurred, grey
from indexer.analysers.duplicates.tones import recolouring_of
from indexer.analysers.duplicates.verdict import VISIBLE_RECOLOURING, Difference, Verdict
from indexer.media.decoding import decode
from indexer.media.picture import Picture
from indexer.media.traits import Trait

_LEAST_SIDE = 1400
_MOST_PIXELS = 4_000_000
# Plain copies reach 2.1; a dot of one two-hundredth of the width is at least 7.
_MOST_SPOT = 2.5
_SOFTER = 0.6

CONFIRMABLE = {Difference.RECOLOURED, Difference.BLURRED, Difference.SHARPER}
"""Differences that leave the frame as it is."""


def confirm(first: str, second: str, shortest_side: int) -> Verdict:
    """The verdict on two files whose thumbnails are copies with one frame."""
    a, b = (decode(it, min(_LEAST_SIDE, shortest_side * 3 // 2)) for it in (first, second))
    size = min(a.size, b.size)
    scale = min(1, (_MOST_PIXELS / (size[0] * size[1])) ** 0.5)
    scale = min(scale, *(max(it.stored.size) / max(size) for it in (a, b)))
    size = (max(1, round(size[0] * scale)), max(1, round(size[1] * scale)))
    overlay = _overlay(a, b, size)
    recolouring = recolouring_of(overlay)
    if a.profile != b.profile and recolouring > VISIBLE_RECOLOURING / 2:
        # Many tools drop a colour profile and keep the numbers. That is damage, not a colouring.
        numbers = _overlay(replace(a, profile=None), replace(b, profile=None), size)
        if (less := recolouring_of(numbers)) < recolouring:
            overlay, recolouring = numbers, less
    sharpness = _sharpness(overlay.inner) / _sharpness(overlay.outer)
    edits = {
        Difference.RECOLOURED: recolouring > VISIBLE_RECOLOURING,
        # Shrinking the larger one for this comparison softens it a little.
        Difference.BLURRED: sharpness < _SOFTER * (0.7 if a.size > b.size else 1),
        Difference.SHARPER: 1 / sharpness < _SOFTER * (0.7 if b.size > a.size else 1),
    }
    if any(edits.values()):
        return Verdict("copy", tuple(edit for edit, there in edits.items() if there), True)
    if _worst_spot(overlay) > _MOST_SPOT * (3 if Trait.PALETTE in a.traits + b.traits else 1):
        return Verdict("similar", (Difference.LOCAL_CHANGE,), confirmed=True)
    return Verdict("copy", confirmed=True, enlargement=enlargement_of(a, b, first, second))


def _sharpness(pixels: Array) -> float:
    """The steepness of edges for the picture's contrast. Noise is smoothed away first."""
    light = blurred(grey(pixels), 0.7)
    contrast = float(cv2.meanStdDev(light)[1][0, 0]) + 1e-3
    return float(cv2.norm(cv2.Laplacian(light, cv2.CV_16S, ksize=3))) / contrast + 1e-3


def _overlay(a: Picture, b: Picture, size: tuple[int, int]) -> Overlay:
    pixels = [np.asarray(it.resized(size)) for it in (a, b)]
    return Overlay(pixels[0], pixels[1], np.ones(size[::-1], np.uint8))


def _worst_spot(overlay: Overlay) -> float:
    """The largest local difference, in units of what compression and resampling would explain."""
    a, b = (cv2.cvtColor(it, cv2.COLOR_RGB2YCrCb) for it in (overlay.inner, overlay.outer))
    worst = 0.0
    for channel, coarseness in enumerate((1, 4, 4)):  # Compression keeps less colour than light.
        shape = [max(1, side // coarseness) for side in a.shape[1::-1]]
        x, y = (
            blurred(cv2.resize(it[..., channel], shape, interpolation=cv2.INTER_AREA), 1.0)
            for it in (a, b)
        )
        error = cv2.blur(cv2.absdiff(x, y), (3, 3))
        square = np.ones((5, 5), np.uint8)
        contrast = np.minimum(*(cv2.morphologyEx(it, cv2.MORPH_GRADIENT, square) for it in (x, y)))
        noise = float(np.percentile(error[::5, ::5], 90))
        allowance = contrast * np.float32(0.1) + np.float32(2 * coarseness**0.5 + 1.5 * noise)
        worst = max(worst, float((error / allowance).max()))
    return worst
