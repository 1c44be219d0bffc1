"""Whether the bigger of two copies is only an export of the smaller, with nothing more in it."""

import io
import os

import numpy as np
from PIL import ExifTags, Image

from indexer.analysers.duplicates.sketch import Array, rms
from indexer.media.decoding import decode
from indexer.media.exif import directory
from indexer.media.picture import Picture

NO, LIKELY, SURE = range(3)
HEAVIER = 1.25
"""From this many times the bytes on, one of two files of a size counts as less compressed."""

_FULL_SIZE = 1 << 20
_SAMPLE_SIDE = 800


def enlargement_of(a: Picture, b: Picture, first: str, second: str) -> int:
    """LIKELY or SURE if the first is such an export, their negatives if the second is, or NO."""
    if a.size != b.size:
        return _enlarged(a, b, first) if a.size > b.size else -_enlarged(b, a, second)
    if os.path.getsize(first) > os.path.getsize(second):
        return _saved_heavier(a, b, first, second)
    return -_saved_heavier(b, a, second, first)


def _enlarged(large: Picture, small: Picture, large_path: str) -> int:
    """An enlargement has little detail finer than its source can hold.

    Measured as a share of the next coarser detail: 0.2 to 0.46 for enlargements, and from 0.32 up
    for originals, of which the lowest are only a little larger than their copies.
    """
    by_camera = _as_the_camera_wrote_it(small) and not _as_the_camera_wrote_it(large)
    if _as_the_camera_wrote_it(large) and not _as_the_camera_wrote_it(small):
        return NO  # A soft original has no fine detail either.
    if min(large.size) >= 3 * min(small.size):
        if not by_camera:
            return NO  # Shrinking so far is common, and enlarging rare.
        large = decode(large_path, min(small.size) * 3 // 2)  # The shares hold for small ratios.
    ratio = max(large.stored.size) / max(small.size)
    if ratio < 1.1:  # Too close to tell, or decoded too small to.
        return LIKELY if by_camera else NO
    middle = _middle(large.stored)

    def without_detail(coarseness: float) -> Array:
        size = [max(1, round(side / coarseness)) for side in middle.size]
        coarse = middle.resize(size, Image.Resampling.LANCZOS)
        return np.asarray(coarse.resize(middle.size, Image.Resampling.LANCZOS))

    holdable = without_detail(ratio)
    finer = rms(np.asarray(middle), holdable) / (rms(holdable, without_detail(2 * ratio)) + 1e-3)
    if finer < 0.3:
        return SURE if by_camera else LIKELY
    return LIKELY if finer < (0.7 if by_camera else 0.42 if ratio > 1.4 else 0) else NO


def _saved_heavier(heavy: Picture, light: Picture, heavy_path: str, light_path: str) -> int:
    """A JPEG made from the heavy file would differ from it by what its tables throw away."""
    if os.path.getsize(heavy_path) < HEAVIER * os.path.getsize(light_path):
        return NO
    if _as_the_camera_wrote_it(heavy) and not _as_the_camera_wrote_it(light):
        return NO
    ours, theirs = (
        _middle(decode(path, _FULL_SIZE).resized(heavy.size)) for path in (heavy_path, light_path)
    )
    difference = rms(np.asarray(ours), np.asarray(theirs))
    if difference < 0.05:
        return SURE
    if light.format != "JPEG" or min(ours.size) < 16:
        return NO
    fresh, jpeg = ours.crop((3, 3, *ours.size)), io.BytesIO()  # Off the JPEG's grid of blocks.
    with Image.open(light_path) as image:
        fresh.save(jpeg, "JPEG", qtables=[image.quantization[0]])  # type: ignore[attr-defined]
    return LIKELY if difference < 0.5 * rms(np.asarray(fresh), np.asarray(Image.open(jpeg))) else NO


def _as_the_camera_wrote_it(picture: Picture) -> bool:
    tags = directory(picture.exif, ExifTags.IFD.Exif)
    sides = {tags.get(ExifTags.Base.ExifImageWidth), tags.get(ExifTags.Base.ExifImageHeight)}
    return ExifTags.Base.Model in picture.exif and sides in ({None}, set(picture.size))


def _middle(image: Image.Image) -> Image.Image:
    """In grey, and on JPEG's grid of blocks."""
    x, y = (max(0, side - _SAMPLE_SIDE) // 32 * 16 for side in image.size)
    box = (x, y, min(image.width, x + _SAMPLE_SIDE), min(image.height, y + _SAMPLE_SIDE))
    return image.crop(box).convert("L")
