"""What matching needs of one photo: its thumbnail, and distinctive points in it."""

import io
from functools import cached_property
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from indexer.storage.photo_cache import SKETCH_ENDING

Array: TypeAlias = NDArray[Any]

_POINTS = 300
_POINT_SEARCH_PIXELS = 320 * 240
_HEAD = np.dtype([("size", "<u2", 2), ("glance", "u1", (48, 48))])
_POINT = np.dtype([("place", "<f4", 2), ("descriptor", "u1", 128)])


def shrunk(pixels: Array, scale: float) -> Array:
    if scale >= 0.999:
        return pixels
    size = [max(1, round(side * scale)) for side in size_of(pixels)]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def size_of(pixels: Array) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]


def grey(pixels: Array) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def blurred(pixels: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(pixels, (0, 0), sigma) if sigma else pixels


def eroded(mask: Array, margin: int) -> Array:
    """A mask less a margin, at the picture's own border too."""
    square = np.ones((2 * margin + 1,) * 2, np.uint8)
    return cv2.erode(mask, square, borderType=cv2.BORDER_CONSTANT, borderValue=[0])


def detail_of(light: Array) -> Array:
    detail: Array = light - cv2.blur(light, (9, 9))
    return detail


def cell_means(values: Array, across: int) -> Array:
    return cv2.resize(values, (across, across), interpolation=cv2.INTER_AREA).ravel()


def rms(a: Array, b: Array) -> float:
    return float(cv2.norm(a, b) / a.size**0.5)


def sketch_of(thumbnail: bytes) -> bytes:
    """The thumbnail's size, a tiny grey version of it, and its SIFT points."""
    image = np.asarray(Image.open(io.BytesIO(thumbnail)).convert("L"))
    head = np.zeros(1, _HEAD)
    head["size"] = size_of(image)
    head["glance"] = cv2.resize(image, _HEAD["glance"].shape, interpolation=cv2.INTER_AREA)
    small = shrunk(image, (_POINT_SEARCH_PIXELS / image.size) ** 0.5)
    sift = cv2.SIFT.create(_POINTS, contrastThreshold=0.015, enable_precise_upscale=True)
    found, descriptors = sift.detectAndCompute(small, None)
    points = np.zeros(len(found), _POINT)
    if found:
        places = np.array([point.pt for point in found]) + 0.5
        points["place"] = places / size_of(small) * size_of(image)
        points["descriptor"] = descriptors
    return head.tobytes() + points.tobytes() + SKETCH_ENDING


class Sketch:
    """Decodes the thumbnail only if asked for its pixels, which unrelated photos never are."""

    def __init__(self, sketch: bytes, thumbnail: bytes) -> None:
        self._head = np.frombuffer(sketch, _HEAD, 1)[0]
        self._points = np.frombuffer(sketch[_HEAD.itemsize : -len(SKETCH_ENDING)], _POINT)
        self._thumbnail = thumbnail
        self.size: tuple[int, int] = tuple(self._head["size"].tolist())
        self.places: Array = self._points["place"]
        """In the thumbnail's pixels, measured from its corner."""

    @cached_property
    def pixels(self) -> Array:
        return np.asarray(Image.open(io.BytesIO(self._thumbnail)))

    @cached_property
    def colours(self) -> Array:
        """The roots of a Lab histogram: a unit vector whose inner product compares two palettes."""
        lab = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2LAB)
        counts = cv2.calcHist([lab], [0, 1, 2], None, [6, 24, 24], [0, 256] * 3).ravel()
        roots: Array = np.sqrt(counts / counts.sum())
        return roots

    @cached_property
    def descriptors(self) -> Array:
        """RootSIFT: unit vectors whose inner product compares two points."""
        counts = self._points["descriptor"].astype(np.float32)
        roots: Array = np.sqrt(counts / (counts.sum(axis=1, keepdims=True) + 1e-6))
        return roots

    @cached_property
    def mirrored_descriptors(self) -> Array:
        """Mirroring a picture only reorders each descriptor's cells and directions."""
        cells = self.descriptors.reshape(-1, 4, 4, 8)
        return cells[:, ::-1, :, -np.arange(8)].reshape(-1, 128)

    @cached_property
    def glance(self) -> Array:
        """The coarse pattern of the whole frame, as a square of unit length."""
        small = self._head["glance"].astype(np.float32)
        pattern = blurred(small, 0.7) - blurred(small, 3)
        unit: Array = pattern / (np.linalg.norm(pattern) + 1e-3)
        return unit
