"""Writes small videos from pictures."""

from fractions import Fraction

import av
from PIL import Image, ImageEnhance

from tests.support.samples import photo


def shots(*pictures, seconds=2, rate=10, size=(320, 240)):
    """The frames of one still shot for each picture, or sample given by name."""
    for picture in pictures:
        picture = photo(picture) if isinstance(picture, str) else picture
        yield from [picture.convert("RGB").resize(size)] * round(seconds * rate)


def fade_in(name, seconds=1, rate=10):
    """From a second of black."""
    (picture,) = shots(name, seconds=1, rate=1)
    yield from shots(Image.new("RGB", (1, 1)), seconds=1, rate=rate)
    for step in range(seconds * rate):
        yield ImageEnhance.Brightness(picture).enhance(step / (seconds * rate))


def write_video(
    path, frames, codec="libx264", rate=10, key_every=10, tags=(), setup=None, muxer=(), **options
):
    """With key frames every `key_every` seconds, and none at cuts. `setup` gets the stream."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if codec == "libx264":
        options = {"preset": "veryfast", "x264-params": "scenecut=0"} | options
    muxer = {"movflags": "use_metadata_tags"} | dict(muxer) if tags else dict(muxer)
    with av.open(str(path), "w", options=muxer) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, rate, options=options)
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.codec_context.gop_size = round(key_every * rate)
        last = frame = None
        for number, picture in enumerate(frames):
            if number == 0:
                size = (
                    picture.size
                    if isinstance(picture, Image.Image)
                    else (picture.width, picture.height)
                )
                stream.width, stream.height = size
                if setup:
                    setup(stream)
            if picture is not last:
                is_image = isinstance(picture, Image.Image)
                frame = av.VideoFrame.from_image(picture) if is_image else picture
                frame, last = frame.reformat(format=stream.pix_fmt), picture
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, rate), 0
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
