"""Measures and undoes a change of colours that applies to a whole picture."""

import cv2
import numpy as np

from indexer.analysers.duplicates.alignment import Overlay
from indexer.analysers.duplicates.sketch import Array, eroded, grey

_FIT_SAMPLES = 6000
_LUMA = (0.299, 0.587, 0.114)


def recolouring_of(overlay: Overlay) -> float:
    """In levels: the part of the difference that follows from the colours, as noise does not."""
    step = max(2, round((overlay.shared.size / 3000) ** 0.5))
    height, width = (side // step for side in overlay.shared.shape)

    def coarse(pixels: Array) -> Array:
        whole_cells = pixels[: height * step, : width * step]
        return cv2.resize(whole_cells, (width, height), interpolation=cv2.INTER_AREA)

    inside = coarse(eroded(overlay.shared * 255, 3)) == 255
    a, b = (coarse(image)[inside].astype(float) for image in (overlay.inner, overlay.outer))
    if not len(a):
        return 0.0
    terms = np.stack(_terms((a + b) / 2), axis=1)
    return float(np.abs(terms @ _fit(terms, a - b)).mean(axis=0).max())


def matched_brightness(overlay: Overlay) -> tuple[Array, Array]:
    """Both pictures in grey, with one's colours mapped to the other's brightness.

    An edit loses information, as greying or clipping does, so only one way round may work.
    """
    places = np.flatnonzero(eroded(overlay.shared, 3))
    places = places[:: max(1, len(places) // _FIT_SAMPLES)]
    pictures = [overlay.inner, overlay.outer]
    samples = [cv2.blur(image, (3, 3)).reshape(-1, 3)[places].astype(float) for image in pictures]
    fits = []
    for source in (0, 1):
        terms, wanted = np.stack(_terms(samples[source]), axis=1), samples[1 - source] @ _LUMA
        weights = _fit(terms, wanted)
        fits.append(((terms @ weights - wanted).std() / (wanted.std() + 1e-3), source, weights))
    _, source, weights = min(fits, key=lambda fit: fit[0])
    mapped = np.zeros(overlay.shared.shape, np.float32)
    for term, weight in zip(_terms(pictures[source].astype(np.float32)), weights, strict=True):
        mapped += np.float32(weight) * term
    other = grey(pictures[1 - source]).astype(np.float32)
    return (other, mapped.clip(0, 255)) if source else (mapped.clip(0, 255), other)


def _terms(colours: Array) -> list[Array]:
    """Enough to follow curves, channel mixes and turns of hue."""
    red, green, blue = (colours[..., channel] / 128 - 1 for channel in range(3))
    light = 0.3 * red + 0.59 * green + 0.11 * blue
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    curves = [red * red, green * green, blue * blue, light * light * light]
    return [np.ones_like(red), red, green, blue, most, least, red * green, green * blue, *curves]


def _fit(terms: Array, wanted: Array) -> Array:
    return np.linalg.solve(terms.T @ terms + 1e-2 * np.eye(terms.shape[1]), terms.T @ wanted)
