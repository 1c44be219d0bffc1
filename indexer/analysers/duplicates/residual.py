"""What is left between two aligned pictures once every edit of the whole has been undone."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from indexer.analysers.duplicates.alignment import Overlay
from indexer.analysers.duplicates.sketch import Array, blurred, cell_means, detail_of, eroded, grey
from indexer.analysers.duplicates.tones import matched_brightness, recolouring_of

_BLURS = (0.5, 0.8, 1.2, 1.6, 2.1, 2.7, 3.4, 4.3, 5.5)
_LEAST_PIXELS = 24 * 24
_SAME_COLOURS = 0.7
_DRIFT_CELLS = 5


@dataclass(frozen=True)
class Residual:
    correlation: float
    """Of the pictures' detail, over all that they share."""

    local_change: float
    """The worst spot's difference, in units of what noise and resampling would explain."""

    drift: float
    """How far parts have slid, in pixels. Parallax and lenses do that, and edits do not."""

    textured: float
    """The share of the picture that has any detail to compare."""

    blur: float
    """How much softer the inner picture is, in pixels. Negative if the outer one is."""

    recolouring: float


def residual_of(overlay: Overlay) -> Residual | None:
    """None if the pictures share too few pixels to tell."""
    shared = eroded(overlay.shared, 3).astype(np.float32)
    if shared.sum() < _LEAST_PIXELS:
        return None
    blur = _relative_blur(*_greys(overlay), shared)
    shared = eroded(overlay.shared, 3 + int(2 * abs(blur))).astype(np.float32)
    if shared.sum() < _LEAST_PIXELS:
        return None
    softened = blurred(overlay.inner, max(0, -blur)), blurred(overlay.outer, max(0, blur))
    overlay = Overlay(*softened, overlay.shared)
    recolouring = recolouring_of(overlay)
    greys = matched_brightness(overlay) if recolouring > _SAME_COLOURS else _greys(overlay)
    inner, outer = (blurred(image, 0.8) for image in greys)

    # A vignette or a gradient filter changes the picture slowly, and as a whole.
    difference = (inner - outer) * shared
    difference -= cv2.blur(difference, (61, 61)) / (cv2.blur(shared, (61, 61)) + 1e-3)
    difference *= shared
    gradients = [_gradients(image) for image in (inner, outer)]
    slope = cv2.blur(np.minimum(*(cv2.magnitude(*pair) for pair in gradients)), (5, 5))
    error = cv2.blur(np.abs(difference), (3, 3))
    noise = float(np.percentile(error[::3, ::3][shared[::3, ::3] > 0], 75))
    return Residual(
        correlation=_correlation(detail_of(inner), detail_of(outer), shared),
        local_change=float((error / (1.5 + 1.5 * noise + 0.25 * slope)).max()),
        drift=_drift(difference, *((a + b) * shared / 2 for a, b in zip(*gradients, strict=True))),
        textured=float(np.vdot(slope > 1, shared) / shared.sum()),
        blur=blur,
        recolouring=recolouring,
    )


def _greys(overlay: Overlay) -> tuple[Array, Array]:
    return grey(overlay.inner).astype(np.float32), grey(overlay.outer).astype(np.float32)


def _gradients(image: Array) -> tuple[Array, Array]:
    return cv2.Sobel(image, -1, 1, 0, scale=1 / 8), cv2.Sobel(image, -1, 0, 1, scale=1 / 8)


def _correlation(a: Array, b: Array, shared: Array) -> float:
    a, b = a * shared, b * shared
    return float(np.vdot(a, b) / (np.sqrt(np.vdot(a, a) * np.vdot(b, b)) + 1e-6))


def _relative_blur(inner: Array, outer: Array, shared: Array) -> float:
    """The blur of the sharper picture that makes its detail most like the other's."""
    details = [detail_of(blurred(image, 0.6)) for image in (inner, outer)]
    sharpness = [
        np.linalg.norm(cv2.Laplacian(detail, -1) * shared)
        / (np.linalg.norm(detail * shared) + 1e-3)
        for detail in details
    ]
    inner_is_softer = sharpness[0] < sharpness[1]
    soft, sharp = details if inner_is_softer else details[::-1]
    best, most = 0.0, _correlation(soft, sharp, shared)
    for sigma in _BLURS:
        if (likeness := _correlation(soft, blurred(sharp, sigma), shared)) <= most:
            break
        best, most = sigma, likeness
    return best if inner_is_softer else -best


def _drift(difference: Array, across: Array, down: Array) -> float:
    """The shift that best explains each cell's difference (Lucas and Kanade), on average."""
    cells = partial(cell_means, across=_DRIFT_CELLS)
    xx, xy, yy = cells(across * across) + 0.5, cells(across * down), cells(down * down) + 0.5
    x, y = cells(across * difference), cells(down * difference)
    explained = (yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)
    return float(np.sqrt((explained / (xx + yy)).mean()))
