"""Reads a video or an animation into its facts and its sampled frames."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO

import av
from PIL import Image

from indexer.errors import UndecodableError
from indexer.media.embedded_facts import Facts
from indexer.media.formats import VIDEO_FORMATS
from indexer.media.video.animation import AnimationProber
from indexer.media.video.container import declared_seconds, open_video
from indexer.media.video.frames import Frame
from indexer.media.video.probes import Prober
from indexer.media.video.sampling import Probe, choose
from indexer.media.video.video_tags import video_facts

MOST_FRAMES = 2000
_QUALITY = 80
_LONGEST_LIVE_PHOTO = 6.0


@dataclass(frozen=True)
class Video:
    facts: Facts
    frames: tuple[Frame, ...]


def read_video(path: str, format: str, side: int) -> Video:
    """A file that is damaged or cut off gives the frames that it has. Its frames fit `side`."""
    with open(path, "rb") as file:
        try:
            return _read(file, format, side)
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            raise UndecodableError(f"the video is damaged ({error.strerror})") from None


def read_animation(path: str, facts: Facts, side: int) -> Video:
    """`facts` are those of its first frame."""
    with Image.open(path, formats=[facts.format]) as image:
        prober = AnimationProber(image)
        frames = _sampled(prober.probes(), side)
    return Video(replace(facts, duration=round(prober.end, 3)), frames)


def work_in(path: str, format: str) -> float:
    """A video's length in seconds, times its frames' size beside 1080p if that is greater."""
    with open(path, "rb") as file, open_video(file, VIDEO_FORMATS[format].demuxer) as opened:
        container, stream = opened
        size = stream.width * stream.height / (1920 * 1080)
        return declared_seconds(container, stream) * max(1, size)


def _read(file: BinaryIO, format: str, side: int) -> Video:
    with open_video(file, VIDEO_FORMATS[format].demuxer) as (container, stream):
        position = file.tell()
        facts = video_facts(file, format, container.metadata, stream.metadata)
        file.seek(position)  # FFmpeg goes on from where it was.
        prober, declared = Prober(container, stream), declared_seconds(container, stream)
        # A Live Photo's clip is shown only if its photo is missing, so it gets one frame.
        is_clip = bool(facts.content_id) and 0 < declared <= _LONGEST_LIVE_PHOTO
        frames = _sampled(islice(prober.probes(), 1 if is_clip else None), side)
        # The header is exact, unless the file is cut off or was never finished.
        is_whole = is_clip or abs(declared - prober.end) < 1
        duration = (container.duration or 0) / av.time_base if is_whole else 0
    width, height = prober.size
    facts = replace(facts, width=width, height=height, duration=round(max(duration, prober.end), 3))
    return Video(facts, frames)


def _sampled(probes: Iterable[Probe], side: int) -> tuple[Frame, ...]:
    clearest: list[Probe] = []

    def watched() -> Iterator[Probe]:
        for probe in probes:
            clearest[:] = [max([*clearest, probe], key=lambda probe: probe.contrast)]
            yield probe

    frames: list[Frame] = []
    spacing = 0.0
    for probe in choose(watched()):
        if not frames or probe.time - frames[-1].time >= spacing:
            frames.append(_frame_of(probe, side))
        if len(frames) > MOST_FRAMES:
            frames = frames[::2]
            spacing = frames[-1].time / len(frames)
    if not clearest:
        raise UndecodableError("the video is damaged: none of its frames can be decoded")
    return tuple(frames) or (_frame_of(clearest[0], side),)  # All of it may be dark.


def _frame_of(probe: Probe, side: int) -> Frame:
    image = probe.picture(side)
    image.info = {}
    image.save(jpeg := io.BytesIO(), "JPEG", quality=_QUALITY)
    return Frame(round(probe.time, 3), jpeg.getvalue())
