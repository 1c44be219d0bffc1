"""Finds the lines of text in a picture: a glance at all of it, then a close look where it hints.

The close look has the scale and the thresholds of RapidOCR's defaults. The glance's constants were
chosen with benchmarks/text_reading.py.
"""

from math import ceil, sqrt

import cv2
import numpy as np
from numpy.typing import NDArray

from indexer.analysers.text.networks import STRIDE, Pixels, TextNetworks

Corners = NDArray[np.float32]
"""A line's four corners in the picture's pixels, clockwise from the top left."""

_LONGER_SIDE, _SHORTER_SIDE = 2000, 736
_MOST_ENLARGED = 2.5
_MOST_AREA = 16_000_000

_GLANCE_AREA = 768 * 576
_LEAST_GLANCE, _MOST_GLANCE = 0.32, 0.7  # Of the close look's scale.
_HINT = 0.1  # The chance of text that earns a close look.
_LINE = 0.5  # The chance from which a line is accepted.

# In cells of STRIDE pixels.
_MARGIN = 2
_WINDOW_STEP = 4  # Windows share a few shapes, since OpenVINO prepares for each new one.
_SMALL_PICTURE = 1000  # One with a line is examined whole, which finds more.
_READ_WHOLE = 0.4  # The share of cells from which windows save too little.

_STRIP_AREA = 1_050_000  # The detector needs 190 bytes for each pixel.
_STRIP_OVERLAP = 2 * STRIDE


def find_lines(networks: TextNetworks, pixels: Pixels) -> list[Corners]:
    height, width = pixels.shape[:2]
    scale = max(min(1, _LONGER_SIDE / max(width, height)), _SHORTER_SIDE / min(width, height))
    scale = min(scale, _MOST_ENLARGED, sqrt(_MOST_AREA / (width * height)))
    glance = np.clip(sqrt(_GLANCE_AREA / (width * height)) / scale, _LEAST_GLANCE, _MOST_GLANCE)
    hints = _text_map(networks, _scaled(pixels, scale * glance))
    if hints.max() < _HINT:
        return []
    enlarged = _scaled(pixels, scale)
    chances = np.zeros(enlarged.shape[:2], np.float32)
    for window in _windows(hints, enlarged.shape[1] // STRIDE, enlarged.shape[0] // STRIDE):
        chances[window] = np.maximum(chances[window], _text_map(networks, enlarged[window]))
    # Importing RapidOCR takes as long as ten glances.
    from rapidocr.ch_ppocr_det.utils import DBPostProcess

    to_lines = DBPostProcess(box_thresh=_LINE, unclip_ratio=1.6, use_dilation=True)
    return list(to_lines(chances[np.newaxis, np.newaxis], (height, width))[0])


def _scaled(pixels: Pixels, scale: float) -> Pixels:
    width, height = (max(1, round(side * scale / STRIDE)) * STRIDE for side in pixels.shape[1::-1])
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (width, height))


def _windows(hints: NDArray[np.float32], columns: int, rows: int) -> list[tuple[slice, slice]]:
    """Rectangles of the close look around the hints. Those that touch are joined."""
    if columns * rows <= _SMALL_PICTURE and hints.max() >= _LINE:
        return [np.s_[:, :]]
    shares = cv2.resize(
        (hints >= _HINT).astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA
    )
    reach = np.ones((2 * _MARGIN - 1, 2 * _MARGIN + 1), np.uint8)  # Lines mostly run sideways.
    cells = cv2.dilate((shares > 0).astype(np.uint8), reach)
    while True:
        if cells.mean() > _READ_WHOLE:
            cells[:] = 1
        outlines, _ = cv2.findContours(cells, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        boxes = [cv2.boundingRect(outline) for outline in outlines]
        if all(cells[y : y + height, x : x + width].all() for x, y, width, height in boxes):
            break
        for x, y, width, height in boxes:
            cells[y : y + height, x : x + width] = 1
    return [(_span(y, height, rows), _span(x, width, columns)) for x, y, width, height in boxes]


def _span(start: int, cells: int, limit: int) -> slice:
    """In pixels, and widened to a whole step."""
    widened = min(limit, ceil(cells / _WINDOW_STEP) * _WINDOW_STEP)
    start = max(0, min(start - (widened - cells) // 2, limit - widened))
    return slice(start * STRIDE, (start + widened) * STRIDE)


def _text_map(networks: TextNetworks, pixels: Pixels) -> NDArray[np.float32]:
    """A large picture goes in overlapping strips, across its longer side."""
    height, width = pixels.shape[:2]
    axis, length = int(width > height), max(width, height)
    step = STRIDE * ceil(length / STRIDE / ceil(width * height / _STRIP_AREA))
    maps = []
    for start in range(0, length, step):
        first = max(0, start - _STRIP_OVERLAP)
        strip = pixels.swapaxes(0, axis)[first : start + step + _STRIP_OVERLAP].swapaxes(0, axis)
        chances = networks.text_map(np.ascontiguousarray(strip))
        maps.append(chances.swapaxes(0, axis)[start - first :][:step])
    return np.concatenate(maps).swapaxes(0, axis)
