"""A sampled frame. It is held as a JPEG, so that a long video's frames take little memory."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from indexer.media.picture import Picture

_POSTER_AMONG = 5


class Frame(NamedTuple):
    time: float
    """In seconds from the start."""
    jpeg: bytes

    def picture(self) -> Picture:
        image = Image.open(io.BytesIO(self.jpeg), formats=["JPEG"])
        return Picture(image, image.size, 1, None, "JPEG", Image.Exif(), {}, (), ())


def poster_of(frames: Sequence[Frame]) -> Frame:
    """The one that stands for the whole: the most detailed of those in the middle."""
    start = max(0, (len(frames) - _POSTER_AMONG) // 2)
    return max(frames[start : start + _POSTER_AMONG], key=lambda frame: len(frame.jpeg))
