"""Which of several similar shots is the best picture."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np
from PIL import Image, ImageOps

from indexer.analysers.duplicates.merits import Merits
from indexer.analysers.duplicates.sketch import blurred
from indexer.catalog.photos import Photo
from indexer.errors import NotFoundError
from indexer.library import Library

_SIDE = 512
_ABOUT_AS_SHARP = 0.8


def shot_merits(library: Library, photos: Sequence[Photo], versions: bool) -> dict[str, Merits]:
    """By id. `versions` of one picture differ in a part, and a watermark would pass for detail."""
    details = {photo.id: _detail(library, photo) for photo in photos}
    least = _ABOUT_AS_SHARP * max(details.values())
    by_sharpness = not versions and photos[0].facts.duration is None
    return {
        photo.id: {
            "It is the only one that can be reached.": photo.online,
            "It is the longest.": round(photo.facts.duration or 0),
            "It is clearly the sharpest.": not by_sharpness or details[photo.id] >= least,
            "It has the most pixels.": photo.facts.width * photo.facts.height,
            "It has its camera's tags.": photo.facts.camera is not None,
            "It is the oldest version.": -_modified(photo) if versions else 0,
            "It is the least compressed.": file_size(photo) if photo.facts.duration else 0,
            "It shows the most detail.": details[photo.id],
        }
        for photo in photos
    }


def _detail(library: Library, photo: Photo) -> float:
    """The strength of a thumbnail's edges, which shake, missed focus and bad exposure all lower."""
    try:
        thumbnail = Image.open(io.BytesIO(library.thumbnail(photo.id))).convert("L")
    except NotFoundError:
        return 0.0
    light = np.asarray(ImageOps.contain(thumbnail, (_SIDE, _SIDE)), np.float32)
    return float(cv2.Laplacian(blurred(light, 0.7), -1).std())


def file_size(photo: Photo) -> int:
    with suppress(OSError):
        return os.path.getsize(photo.paths[0])
    return 0


def _modified(photo: Photo) -> float:
    with suppress(OSError):
        return os.path.getmtime(photo.paths[0])
    return float("inf")
