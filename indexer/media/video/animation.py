"""An animated GIF or WebP, probed as a video is."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from PIL import Image, ImageSequence

from indexer.media.colour import resizable, to_srgb
from indexer.media.video.sampling import PROBE_SIDE, Probe

_BETWEEN_PROBES = 0.45
_BROWSERS_DELAY = 0.1  # What they wait where a frame asks for 10 ms or less.
_HELD_SIDE = 1024


class AnimationProber:
    def __init__(self, image: Image.Image) -> None:
        self.end = 0.0
        self._image = image

    def probes(self) -> Iterator[Probe]:
        last = -_BETWEEN_PROBES
        with suppress(OSError, EOFError, IndexError, ValueError):  # One that is cut off ends here.
            for frame in ImageSequence.Iterator(self._image):
                frame.load()
                delay = frame.info.get("duration", 0) / 1000
                time, self.end = self.end, self.end + (delay if delay > 0.01 else _BROWSERS_DELAY)
                if time >= last + _BETWEEN_PROBES or delay >= _BETWEEN_PROBES:
                    last = time
                    held = _within(resizable(frame), _HELD_SIDE)
                    held = to_srgb(held, frame.info.get("icc_profile"))
                    small = held.resize((PROBE_SIDE, PROBE_SIDE), Image.Resampling.BOX)
                    yield Probe(time, small, partial(_within, held))


def _within(image: Image.Image, side: int) -> Image.Image:
    image = image.copy()
    image.thumbnail((side, side), Image.Resampling.BILINEAR)
    return image
