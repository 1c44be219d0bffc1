"""Finds a retouched spot in two pictures of one size, under the noise of their compression.

Compression and resampling leave an error that is alike wherever the contrast is alike. So each
cell's difference is measured against that of the other cells with its contrast, at several scales.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from indexer.analysers.duplicates.sketch import Array, grey

# Tuned on `everyday` and `camera`; docs/benchmarks.md has the figures on other photos.
# For each scale: the levels of light that may always differ, the share of the local contrast that
# may, and the further share where one picture was resized.
_SCALES = ((3.0, 0.04, 0.05), (1.05, 0.0, 0.007), (1.2, 0.003, 0.015))
_NOISE_MULTIPLE = 4.6
_TEXTURE_FLOOR, _TEXTURE_NOISE_MULTIPLE = 1.2, 2.5
_COLOUR_LENIENCE = np.array([1, 2, 2])  # Compression keeps less colour than light.
_CLIPPED_LENIENCE = 1.3  # Where a colour is at its limit, its error spills into the light.
_CELL = 4
_LEAST_CELLS = 40
_BANDS = np.arange(8)  # Of contrast: band n starts at 2^n levels.
_TO_YCRCB = np.array([[0.299, 0.587, 0.114], [0.5, -0.419, -0.081], [-0.169, -0.331, 0.5]])


def worst_spot(a: Array, b: Array, resized: bool, steps: Array) -> float:
    """The largest local difference, where 1 is the most that a plain copy shows.

    `steps` has, for light and the two colours, the levels to which JPEG rounded a flat block.
    """
    halves = a[::2, ::2], b[::2, ::2]
    extremes = [_cell_maxima(np.dstack([half, 255 - half]), _CELL) for half in halves]
    worst = 0.0 if resized else _texture_change(a, b, _Cells.of(extremes), steps[0])
    difference = cv2.subtract(a, b, dtype=cv2.CV_32F)
    for floor, slope, resampling in _SCALES:
        cells, difference = _Cells.of(extremes), cv2.pyrDown(difference)
        channels = cv2.transform(difference, _TO_YCRCB)
        errors = _cell_maxima(np.abs(channels), _CELL).reshape(-1, 3)
        # Without the broad part, so that a wide edit does not pass for noise.
        noise = _cell_maxima(np.abs(channels - cv2.blur(channels, (9, 9))), _CELL).reshape(-1, 3)
        by_contrast = (slope + resized * resampling) * 1.5 * 2.0 ** _BANDS[:, None]
        allowances = (floor + by_contrast * _COLOUR_LENIENCE) * _COLOUR_LENIENCE + 0.6 * steps
        worst = max(worst, cells.worst(errors, allowances + _NOISE_MULTIPLE * cells.usual(noise)))
        extremes = [_cell_maxima(finer, 2) for finer in extremes]
    return worst


@dataclass(frozen=True)
class _Cells:
    """What both pictures are like in and around each cell of a grid."""

    bands: Array
    clipped: Array

    @classmethod
    def of(cls, extremes: list[Array]) -> "_Cells":
        """From each picture's highest red, green and blue in each cell, and 255 less its lowest."""
        a, b = (cv2.dilate(cells, np.ones((3, 3), np.uint8)).reshape(-1, 6) for cells in extremes)
        ranges = [(cells[:, :3] - (255 - cells[:, 3:])).max(axis=1) for cells in (a, b)]
        # The lesser contrast: a blemish that only one of them has is no excuse.
        contrast = np.minimum(*ranges).clip(min=2).astype(np.float32)
        return cls(np.log2(contrast).astype(int), np.maximum(a, b).max(axis=1) == 255)

    def usual(self, noise: Array) -> Array:
        """For each band and channel. A band that one edit could fill takes its neighbours'."""
        counts = np.bincount(self.bands)
        common = np.flatnonzero(counts >= min(_LEAST_CELLS, counts.max()))
        known = np.array([np.percentile(noise[self.bands == band], 90, axis=0) for band in common])
        filled = np.stack([np.interp(_BANDS, common, channel) for channel in known.T], axis=1)
        usual: Array = np.maximum.accumulate(filled)
        return usual

    def worst(self, errors: Array, allowances: Array) -> float:
        lenience = np.where(self.clipped, _CLIPPED_LENIENCE, 1)[:, None]
        return float((errors / (allowances[self.bands] * lenience)).max())


def _texture_change(a: Array, b: Array, cells: _Cells, step: float) -> float:
    """Healing can leave a spot as bright as it was, and change only its finest detail."""
    sums = cv2.boxFilter(cv2.absdiff(grey(a), grey(b)), cv2.CV_16U, (7, 7), normalize=False)
    errors = _cell_maxima(sums, 2 * _CELL).reshape(-1, 1) / 49
    allowances = _TEXTURE_FLOOR + step + _TEXTURE_NOISE_MULTIPLE * cells.usual(errors)
    return cells.worst(errors, allowances)


def _cell_maxima(values: Array, side: int) -> Array:
    return cv2.dilate(values, np.ones((side, side), np.uint8), anchor=(0, 0))[::side, ::side]
