"""The last word on two pictures with the same frame: the files, at the full size of the smaller.

Only a confirmed copy can be called redundant. This runs in a decoder process.
"""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from indexer.analysers.duplicates.alignment import Overlay
from indexer.analysers.duplicates.enlargement import enlargement_of
from indexer.analysers.duplicates.jpeg_quality import flat_block_steps
from indexer.analysers.duplicates.retouching import worst_spot
from indexer.analysers.duplicates.sketch import Array, blurred, grey, shrunk
from indexer.analysers.duplicates.tones import recolouring_of
from indexer.analysers.duplicates.verdict import VISIBLE_RECOLOURING, Difference, Verdict
from indexer.media.decoding import decode
from indexer.media.embedded_facts import Facts
from indexer.media.formats import RAW
from indexer.media.picture import Picture
from indexer.media.traits import Trait

_RAW_PREVIEW_SIDE = 1400
_OVERVIEW_PIXELS = 4_000_000  # Enough to see an edit of the whole.
_SOFTER = 0.6
_SURELY_CHANGED = 1.5  # Of `worst_spot`. Between 1 and this, a copy is in doubt.
_PALETTE_LENIENCE = 3
_TO_LINEAR = ((np.arange(256) / 255) ** 2.2).astype(np.float32)

CONFIRMABLE = {Difference.RECOLOURED, Difference.BLURRED, Difference.SHARPER}
"""Differences that leave the frame as it is."""


def side_to_decode(a: Facts, b: Facts) -> int:
    """So large that the smaller file is decoded whole, and the larger shrinks without a trace."""
    shortest = min(a.width, a.height, b.width, b.height)
    if RAW in (a.format, b.format):  # Neither is ever redundant, so the camera's preview will do.
        return min(_RAW_PREVIEW_SIDE, shortest * 3 // 2)
    return 3 * shortest


def confirm(first: str, second: str, least_side: int) -> Verdict:
    """The verdict on two files whose thumbnails are copies with one frame."""
    a, b = decode(first, least_side), decode(second, least_side)
    size = _shared_size(a, b)
    pixels = [_pixels(picture, size) for picture in (a, b)]
    overview = _overview(pixels)
    recolouring = recolouring_of(overview)
    if a.profile != b.profile and recolouring > VISIBLE_RECOLOURING / 2:
        # Many tools drop a colour profile and keep the numbers. That is damage, not a colouring.
        bare = replace(a, profile=None), replace(b, profile=None)
        numbers = [_pixels(picture, size) for picture in bare]
        if (less := recolouring_of(bare_overview := _overview(numbers))) < recolouring:
            (a, b), pixels, overview, recolouring = bare, numbers, bare_overview, less
    sharpness = _sharpness(overview.inner) / _sharpness(overview.outer)
    steps = flat_block_steps(first) + flat_block_steps(second)
    edits = {
        # Hard compression rounds a whole sky to another colour.
        Difference.RECOLOURED: recolouring > VISIBLE_RECOLOURING + 0.5 * max(0, steps[1] - 2),
        # Shrinking the larger one for this comparison softens it a little.
        Difference.BLURRED: sharpness < _SOFTER * (0.7 if a.size > b.size else 1),
        Difference.SHARPER: 1 / sharpness < _SOFTER * (0.7 if b.size > a.size else 1),
    }
    if any(edits.values()):
        return Verdict("copy", tuple(edit for edit, there in edits.items() if there), True)
    spot = _local_change(a, b, pixels, steps)
    if spot > _SURELY_CHANGED:
        return Verdict("similar", (Difference.LOCAL_CHANGE,), confirmed=True)
    doubt = (Difference.PERHAPS_RETOUCHED,) if spot > 1 else ()
    return Verdict("copy", doubt, confirmed=True, enlargement=enlargement_of(a, b, first, second))


def _shared_size(a: Picture, b: Picture) -> tuple[int, int]:
    """The smaller picture's own size, or that of a RAW file's preview."""
    width, height = min(a.size, b.size)
    scale = min(1, *(max(picture.stored.size) / max(width, height) for picture in (a, b)))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _pixels(picture: Picture, size: tuple[int, int]) -> Array:
    return np.asarray(picture.resized(size, Image.Resampling.BICUBIC))


def _overview(pixels: list[Array]) -> Overlay:
    halvings = np.ceil(np.log2(max(1, pixels[0].size / 3 / _OVERVIEW_PIXELS)) / 2)
    a, b = (shrunk(picture, 0.5**halvings) for picture in pixels)
    return Overlay(a, b, np.ones(a.shape[:2], np.uint8))


def _sharpness(pixels: Array) -> float:
    """The steepness of edges for the picture's contrast. Noise is smoothed away first."""
    light = blurred(grey(pixels), 0.7)
    contrast = float(cv2.meanStdDev(light)[1][0, 0]) + 1e-3
    return float(cv2.norm(cv2.Laplacian(light, cv2.CV_16S, ksize=3))) / contrast + 1e-3


def _local_change(a: Picture, b: Picture, pixels: list[Array], steps: Array) -> float:
    resized = a.size != b.size
    spot = worst_spot(pixels[0], pixels[1], resized, steps)
    if resized and spot > 1:
        # Some tools resize in linear light, which leaves fine bright detail brighter.
        larger, smaller = (a, pixels[1]) if a.size > b.size else (b, pixels[0])
        spot = min(spot, worst_spot(_shrunk_in_linear_light(larger, smaller), smaller, True, steps))
    lenient = Trait.PALETTE in a.traits + b.traits or RAW in (a.format, b.format)
    return spot / _PALETTE_LENIENCE if lenient else spot


def _shrunk_in_linear_light(picture: Picture, like: Array) -> Array:
    whole = np.asarray(picture.within(max(picture.stored.size)))
    light = cv2.resize(cv2.LUT(whole, _TO_LINEAR), like.shape[1::-1], interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(cv2.pow(light, 1 / 2.2), alpha=255)
