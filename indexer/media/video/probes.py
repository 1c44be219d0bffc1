"""Looks at a video every second or so, and decodes as little as that allows.

A group of pictures is a key frame and the packets up to the next. Phones write short groups, whose
key frames are enough. A long group is decoded, unless its packets are too small to hold a change.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from statistics import median
from typing import TypeAlias

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from PIL import Image

from indexer.media.hdr import tone_map_for
from indexer.media.video.sampling import PROBE_SIDE, Probe

SHORTEST_SHOT = 2.0
"""Probes are never further apart than this where anything changes."""

_LONGEST_GAP = SHORTEST_SHOT + 0.01  # At 29.97 frames a second, 60 take a little longer.
_BETWEEN_KEY_FRAMES = 1.4
_ALIKE_SIZE = 0.15
_BETWEEN_PROBES = 0.45
# Shares of the key frame's bytes. A cut takes about as many as a key frame.
_STILL_PACKET = 0.004
_STILL_EXCESS = 0.02
_MOST_BYTES_A_GROUP = 2**25
_MOST_PACKETS_A_GROUP = 4000
_LONGEST_JUMP = 3600.0
_TURNS = {
    90: Image.Transpose.ROTATE_90,
    180: Image.Transpose.ROTATE_180,
    270: Image.Transpose.ROTATE_270,
}


Packet: TypeAlias = "av.Packet[VideoStream]"


@dataclass
class _Group:
    start: float
    has_key: bool
    packets: list[Packet] = field(default_factory=list)
    size: int = 0
    end: float = 0.0
    continues: bool = False
    """Whether the rest follows, because the group is too long to hold in memory."""
    is_last: bool = False

    @property
    def is_still(self) -> bool:
        key, *sizes = (packet.size for packet in self.packets)
        usual = median(sizes or [0])
        excess = sum(max(0, size - 4 * usual) for size in sizes)
        return usual <= _STILL_PACKET * key + 64 and excess <= _STILL_EXCESS * key


class Prober:
    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self.end = 0.0
        """Of what has been read so far, in seconds."""
        self.size = (0, 0)
        """Of the upright picture, once there has been a probe."""
        self._container, self._stream = container, stream
        self._decoder = stream.codec_context
        self._tick = float(stream.time_base or 1 / 90_000)
        self._aspect = float(stream.sample_aspect_ratio or 1)
        self._small, self._large = VideoReformatter(), VideoReformatter()

    def probes(self) -> Iterator[Probe]:
        last, last_size = -_BETWEEN_KEY_FRAMES, 0
        for group in self._groups():
            is_short = group.end - group.start <= _LONGEST_GAP
            is_whole = group.has_key and not group.continues
            keys_suffice = is_whole and (is_short or group.is_still)
            # Key frames of one shot have about the same size, and need looking at less often.
            size = group.packets[0].size
            is_alike = abs(size - last_size) <= _ALIKE_SIZE * size and not group.is_last
            gap = _LONGEST_GAP if is_alike else _BETWEEN_KEY_FRAMES
            if keys_suffice and last >= 0 and group.end - last <= gap:
                continue  # The next key frame comes soon enough.
            last_size = size
            frames = self._key_frame(group) if keys_suffice else self._frames(group)
            for frame in frames:
                time = max(0.0, (frame.pts or 0) * self._tick)
                if time >= last + _BETWEEN_PROBES and not (frame.is_corrupt and last >= 0):
                    last = time
                    yield self._probe(frame, time)

    def _groups(self) -> Iterator[_Group]:
        group = None
        for packet, time in self._packets():
            is_full = group is not None and (
                group.size > _MOST_BYTES_A_GROUP or len(group.packets) > _MOST_PACKETS_A_GROUP
            )
            if group is None or packet.is_keyframe or is_full:
                if group:
                    group.end, group.continues = time, not packet.is_keyframe
                    yield group
                group = _Group(time, packet.is_keyframe)
            group.packets.append(packet)
            group.size += packet.size
        if group:
            group.end, group.is_last = self.end, True
            yield group

    def _packets(self) -> Iterator[tuple[Packet, float]]:
        """With times from 0, as a player shows them. Joined recordings start their clocks anew."""
        rate = self._stream.average_rate or self._stream.guessed_rate or 25
        shift, time = -(self._container.start_time or 0) / av.time_base, 0.0
        with suppress(av.InvalidDataError, av.EOFError):  # A file that is cut off ends here.
            for packet in self._container.demux(self._stream):
                if not packet.size:
                    continue
                length = (packet.duration or 0) * self._tick or float(1 / rate)
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is not None:
                    step = stamp * self._tick + shift - time
                    if self.end and not -SHORTEST_SHOT < step < _LONGEST_JUMP:
                        shift = self.end - stamp * self._tick
                time = self.end if stamp is None else stamp * self._tick + shift
                packet.pts = round(time / self._tick)
                self.end = max(self.end, time + length)
                yield packet, time

    def _key_frame(self, group: _Group) -> Iterator[VideoFrame]:
        """An interlaced frame may take a second packet."""
        self._decoder.skip_frame = "DEFAULT"
        for count in (1, 2):
            frames = [frame for packet in group.packets[:count] for frame in self._decode(packet)]
            if frames := frames + self._drain():
                yield frames[0]
                return
        yield from self._frames(group)  # An edit list can hide the key frame.

    def _frames(self, group: _Group) -> Iterator[VideoFrame]:
        """Without frames that no other depends on, or that the next key frame stands for."""
        self._decoder.skip_frame = "NONREF"
        enough = group.end - (0 if group.is_last or group.continues else SHORTEST_SHOT - 0.5)
        for packet in group.packets:
            yield from self._decode(packet)
            if (packet.pts or 0) * self._tick > max(enough, group.start + _BETWEEN_PROBES):
                break
        if not group.continues:
            yield from self._drain()

    def _decode(self, packet: "Packet | None") -> list[VideoFrame]:
        try:
            return self._decoder.decode(packet)
        except av.FFmpegError as error:  # A damaged packet costs its frame.
            if isinstance(error, MemoryError):
                raise
            return []

    def _drain(self) -> list[VideoFrame]:
        frames = self._decode(None)
        self._decoder.flush_buffers()
        return frames

    def _probe(self, frame: VideoFrame, time: float) -> Probe:
        if self.size == (0, 0):
            self.size = self._upright_size(frame)
        small = _scaled(self._small, frame, (PROBE_SIDE, PROBE_SIDE))
        return Probe(time, small, partial(self._picture, frame))

    def _upright_size(self, frame: VideoFrame) -> tuple[int, int]:
        width = max(1, round(frame.width * min(4, max(0.25, self._aspect))))
        return (frame.height, width) if frame.rotation % 180 == 90 else (width, frame.height)

    def _picture(self, frame: VideoFrame, side: int) -> Image.Image:
        """Upright and in sRGB, to fit a square."""
        upright = self._upright_size(frame)
        scale = min(1, side / max(upright))
        width, height = (max(1, round(length * scale)) for length in upright)
        size = (height, width) if frame.rotation % 180 == 90 else (width, height)
        image = _scaled(self._large, frame, size)
        if turn := _TURNS.get(frame.rotation % 360):
            image = image.transpose(turn)
        tone_map = tone_map_for(image, frame.color_primaries, frame.color_trc)
        return tone_map.apply(image) if tone_map else image


def _scaled(reformatter: VideoReformatter, frame: VideoFrame, size: tuple[int, int]) -> Image.Image:
    scaled = reformatter.reformat(frame, *size, "rgb24", interpolation="AREA", threads=1)
    return Image.fromarray(scaled.to_ndarray())
