"""Recognises a picture with something laid over a part of it: a watermark, a badge, a caption."""

import cv2
import numpy as np

from indexer.analysers.duplicates.alignment import Overlay
from indexer.analysers.duplicates.sketch import blurred, cell_means, detail_of, eroded, grey

_CELLS = 12
_LEAST_DETAILED_CELLS = 6
_MOST, _NEARLY_ALL = 0.6, 0.8
_SAME_DETAIL = 0.97
_NOISE = 0.15  # In levels squared.
_SAME_COLOUR = 4  # Levels, on average over a cell.
_PLAINLY_CHANGED = 35  # Levels, over five pixels square.


def is_marked(overlay: Overlay, same_colours: bool = False) -> bool:
    """Whether one part is plainly changed, while most of the detail is exactly as it was.

    No blur or change of colours is undone first, because a large mark would mislead that.
    With `same_colours`, nearly all of the rest must have kept its colours too.
    """
    shared = eroded(overlay.shared, 4).astype(np.float32)
    difference = cv2.subtract(overlay.inner, overlay.outer, dtype=cv2.CV_32F)
    red, green, blue = cv2.split(np.abs(cv2.blur(difference, (5, 5))))
    change = np.maximum(np.maximum(red, green), blue) * shared
    if change.max() < _PLAINLY_CHANGED:
        return False
    a, b = (
        detail_of(blurred(grey(pixels).astype(np.float32), 0.8)) * shared
        for pixels in (overlay.inner, overlay.outer)
    )
    aa, ab, bb = (cell_means(product, _CELLS) for product in (a * a, a * b, b * b))
    detailed = np.minimum(aa, bb) > 1
    same = ab + _NOISE > _SAME_DETAIL * np.sqrt(aa * bb)
    if same_colours:
        same &= cell_means(change, _CELLS) < _SAME_COLOUR
    least_unchanged = _NEARLY_ALL if same_colours else _MOST
    return bool(
        detailed.sum() >= _LEAST_DETAILED_CELLS and same[detailed].mean() >= least_unchanged
    )
