"""Reads one file's text. It runs in a decoder process, which keeps the networks loaded."""

from dataclasses import dataclass, replace
from functools import cache
from math import sqrt

import cv2
import numpy as np

from indexer.analysers.text.line_detection import Corners, find_lines
from indexer.analysers.text.networks import Pixels, TextNetworks
from indexer.media.decoding import decode

_LEAST_SIDE = 1100  # A 12-megapixel JPEG is decoded at half its size.
_MOST_PIXELS = 16_000_000
_LEAST_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Line:
    text: str
    box: tuple[float, float, float, float]
    """Left, top, width and height, as shares of the upright picture."""


def read_lines(path: str, threads: int = 1) -> list[Line]:
    """In reading order. Raises what `decode` does."""
    networks, pixels = _networks(threads), _pixels_of(path)
    size = np.array(pixels.shape[1::-1])
    lines = []
    for corners in _in_reading_order(find_lines(networks, pixels)):
        if text := _recognised(networks, pixels, corners):
            left, top, right, bottom = np.clip(_bounds(corners) / np.tile(size, 2), 0, 1).tolist()
            lines.append(Line(text, (left, top, right - left, bottom - top)))
    # Lone characters and nothing else are eyes, wheels and windows.
    return lines if any(len(line.text) > 1 for line in lines) else []


@cache
def _networks(threads: int) -> TextNetworks:
    cv2.setNumThreads(1)
    return TextNetworks(threads)


def _pixels_of(path: str) -> Pixels:
    picture = replace(decode(path, _LEAST_SIDE), profile=None)  # True colours would only cost time.
    width, height = picture.stored.size
    shrunk = min(1, sqrt(_MOST_PIXELS / (width * height)))
    upright = picture.within(max(1, round(max(width, height) * shrunk)))
    return cv2.cvtColor(np.asarray(upright), cv2.COLOR_RGB2BGR)


def _recognised(networks: TextNetworks, pixels: Pixels, corners: Corners) -> str:
    from rapidocr.utils.process_img import get_rotate_crop_image

    text, confidence = networks.recognise(get_rotate_crop_image(pixels, corners))
    return text if confidence >= _LEAST_CONFIDENCE else ""


def _bounds(corners: Corners) -> Corners:
    return np.concatenate([corners.min(axis=0), corners.max(axis=0)])


def _in_reading_order(lines: list[Corners]) -> list[Corners]:
    """Row by row. A line is in a row if its middle is level with any of the row's first line."""
    rows: list[list[Corners]] = []
    for corners in sorted(lines, key=lambda corners: corners[:, 1].mean()):
        first = rows[-1][0] if rows else corners
        half_height = float(np.linalg.norm(first[0] - first[3])) / 2
        if not rows or corners[:, 1].mean() - first[:, 1].mean() > half_height:
            rows.append([])
        rows[-1].append(corners)
    return [each for row in rows for each in sorted(row, key=lambda corners: corners[:, 0].min())]
