"""From one decode, everything that the library keeps of a photo or feeds to its encoder."""

import hashlib
import io
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from indexer.errors import UndecodableError
from indexer.media.decoder_pool import TIME_LIMIT, Decoders
from indexer.media.decoding import decode, whole_heic
from indexer.media.embedded_facts import Facts, facts_of
from indexer.media.formats import is_video_name, starts_like_a_photo, video_format_of
from indexer.media.preprocessing import Fit
from indexer.media.traits import Trait
from indexer.media.video.frames import Frame, poster_of

if TYPE_CHECKING:
    from indexer.media.video.video_reading import Video

THUMBNAIL_SIDE = 512
_THUMBNAIL_QUALITY = 85
_ANY_FIT = Fit()
_ANIMATED = ("GIF", "WEBP")
_LIMIT_A_SECOND = 3  # Of 1080p video. One core decodes that in a fifth of a second.
_BYTES_A_SECOND = 2_000_000
_LONGEST_LIMIT = 12 * 3600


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

    frames: tuple[Frame, ...] = ()
    """Of a video or an animation. Its pixels and thumbnail are those of one of them."""


def prepare(path: str, fit: Fit = _ANY_FIT) -> Prepared:
    if format := video_format_of(path):
        from indexer.media.video.video_reading import read_video  # FFmpeg is slow to load.

        return _from_video(read_video(path, format, THUMBNAIL_SIDE), fit)
    if is_video_name(path) and not starts_like_a_photo(path):
        raise UndecodableError("it is empty, or not a video in any supported format")
    # For a side of 224, the worst cosine with a full decode is 0.996 from 448 and 0.987 from 224.
    picture = decode(path, least_side=max(448, 0 if fit.way == "within" else fit.side))
    if picture.format in _ANIMATED and Trait.FRAMES in picture.traits:
        from indexer.media.video.video_reading import read_animation

        return _from_video(read_animation(path, facts_of(picture), THUMBNAIL_SIDE), fit)
    thumbnail = untagged_jpeg(picture.within(THUMBNAIL_SIDE), _THUMBNAIL_QUALITY)
    pixel_id = _digest(picture.stored.reduce(4).tobytes())
    return Prepared(
        pixels=fit.apply(picture),
        thumbnail=thumbnail,
        facts=facts_of(picture),
        pixel_id=pixel_id,
        look_id=_digest(pixel_id.encode() + thumbnail),
    )


def prepare_in(decoders: Decoders, path: str, fit: Fit = _ANY_FIT) -> Prepared:
    """In a decoder process, under a time limit that grows with a video's length."""
    if (format := video_format_of(path)) is None:
        return decoders.run(prepare, path, fit)
    # A damaged header may give no length, so the file's size counts too.
    seconds = max(decoders.run(_work_in, path, format), os.path.getsize(path) / _BYTES_A_SECOND)
    limit = min(TIME_LIMIT + _LIMIT_A_SECOND * seconds, _LONGEST_LIMIT)
    return decoders.run(prepare, path, fit, time_limit=limit)


def earlier_heic_pixel_id(path: str) -> str:
    """The one that Likeness 0.3 gave a HEIC. Libraries hold these, so it must never change."""
    return _digest(whole_heic(path, least_side=448).reduce(4).tobytes())


def _work_in(path: str, format: str) -> float:
    from indexer.media.video.video_reading import work_in

    return work_in(path, format)


def _from_video(video: "Video", fit: Fit) -> Prepared:
    poster = poster_of(video.frames)
    pixel_id = _digest(repr([(frame.time, _digest(frame.jpeg)) for frame in video.frames]).encode())
    return Prepared(
        pixels=fit.apply(poster.picture()),
        thumbnail=poster.jpeg,
        facts=video.facts,
        pixel_id=pixel_id,
        look_id=pixel_id,
        frames=video.frames,
    )


def untagged_jpeg(image: Image.Image, quality: int) -> bytes:
    """With no comment, position or other tag."""
    image.info = {}
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=quality)
    return jpeg.getvalue()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
