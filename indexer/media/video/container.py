"""Opens a video so that FFmpeg reads this one file and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from indexer.errors import UndecodableError

MAX_FRAME_PIXELS = 40_000_000  # Above 8K.

# Our own reading of the first bytes names the demuxer, so FFmpeg never takes the file for a
# playlist. With no protocol allowed, a demuxer cannot follow a reference to another file either.
_OPTIONS = {"protocol_whitelist": "none", "enable_drefs": "0", "export_xmp": "1"}
_DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS)}


@contextmanager
def open_video(file: BinaryIO, demuxer: str) -> Iterator[tuple[InputContainer, VideoStream]]:
    """With its main video stream."""
    file.seek(0)
    try:
        container = av.open(
            file,
            "r",
            format=demuxer,
            container_options=dict(_OPTIONS),
            options=dict(_DECODER_OPTIONS),
            metadata_errors="replace",
        )
    except (av.FFmpegError, EOFError) as error:
        if isinstance(error, MemoryError):
            raise
        raise UndecodableError("the video is damaged, or was cut off before its index") from None
    with container:
        streams = [
            stream
            for stream in container.streams.video
            if stream.codec_context and not stream.disposition & Disposition.attached_pic
        ]
        if not streams:
            raise UndecodableError("it has no video track that can be decoded")
        stream = max(streams, key=lambda stream: stream.width * stream.height)
        if stream.width * stream.height > MAX_FRAME_PIXELS:
            limit = MAX_FRAME_PIXELS // 1_000_000
            raise UndecodableError(f"its frames are larger than the limit of {limit} megapixels")
        stream.codec_context.options = dict(_DECODER_OPTIONS)
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.thread_count = 2  # No more, since files are decoded side by side too.
        yield container, stream


def declared_seconds(container: InputContainer, stream: VideoStream) -> float:
    """0 if the file does not say."""
    if stream.duration and stream.time_base:
        return max(0.0, float(stream.duration * stream.time_base))
    return max(0.0, (container.duration or 0) / av.time_base)
