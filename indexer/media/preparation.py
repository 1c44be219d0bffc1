"""From one decode, everything that the library keeps of a photo or feeds to its encoder."""

import hashlib
import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from indexer.media.decoding import decode
from indexer.media.embedded_facts import Facts, facts_of
from indexer.media.preprocessing import Fit

THUMBNAIL_SIDE = 512
_THUMBNAIL_QUALITY = 85
_ANY_FIT = Fit()


@dataclass(frozen=True)
class Prepared:
    pixels: NDArray[np.uint8]
    """The encoder's input."""

    thumbnail: bytes
    facts: Facts
    pixel_id: str
    """A digest of the stored pixels, which an edit of the file's tags leaves the same."""

    look_id: str
    """Of those with their turn and colour profile: photos that share it share a vector."""


def prepare(path: str, fit: Fit = _ANY_FIT) -> Prepared:
    # For a side of 224, the worst cosine with a full decode is 0.996 from 448 and 0.987 from 224.
    picture = decode(path, least_side=max(448, 0 if fit.way == "within" else fit.side))
    thumbnail = untagged_jpeg(picture.within(THUMBNAIL_SIDE), _THUMBNAIL_QUALITY)
    pixel_id = _digest(picture.stored.reduce(4).tobytes())
    return Prepared(
        pixels=fit.apply(picture),
        thumbnail=thumbnail,
        facts=facts_of(picture),
        pixel_id=pixel_id,
        look_id=_digest(pixel_id.encode() + thumbnail),
    )


def untagged_jpeg(image: Image.Image, quality: int) -> bytes:
    """With no comment, position or other tag."""
    image.info = {}
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=quality)
    return jpeg.getvalue()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
