"""Camera RAW: the JPEG that the camera embedded where it is large enough, else the sensor data."""

import io
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from indexer.errors import UndecodableError
from indexer.media.captions import words_of
from indexer.media.colour import resizable
from indexer.media.exif import read_exif
from indexer.media.formats import RAW
from indexer.media.picture import Picture
from indexer.media.raw_tags import fill_gaps, raw_tags

_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)  # LibRaw's numbering to EXIF's.
# No camera compresses this well, and LibRaw would draw noise for the data that is not there.
_MOST_PIXELS_A_BYTE = 50


def decode_raw(file: BinaryIO, least_side: int, named_raw: bool) -> Picture:
    import rawpy  # Here, so that a folder of JPEGs never pays for loading it.

    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            sizes = raw.sizes
            preview = _preview(raw)
            exif, xmp = raw_tags(file)
            if preview:
                fill_gaps(exif, read_exif(preview))
            if taken := _libraw_time(raw, file):  # Tags of the EXIF directory still come first.
                exif.setdefault(ExifTags.Base.DateTimeOriginal, f"{taken:%Y:%m:%d %H:%M:%S}")
            if preview and min(preview.size) >= least_side:
                preview.draft(None, (least_side, least_side))
                preview.load()
                image = preview
            elif file.seek(0, io.SEEK_END) * _MOST_PIXELS_A_BYTE < sizes.width * sizes.height:
                raise UndecodableError("the RAW file is incomplete: its sensor data is missing")
            else:
                image = Image.fromarray(
                    raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
                )
    except rawpy.LibRawError:
        raise UndecodableError(
            "the RAW file is incomplete, or from a camera that LibRaw does not know"
            if named_raw
            else "it is not a picture in any supported format"
        ) from None
    return Picture(
        stored=resizable(image),
        stored_size=(sizes.width, sizes.height),
        orientation=_ORIENTATION_OF_FLIP[sizes.flip % 8],
        profile=image.info.get("icc_profile"),
        format=RAW,
        exif=exif,
        xmp=xmp,
        words=words_of(image, exif, xmp),
        traits=(),
    )


def _libraw_time(raw: Any, file: BinaryIO) -> datetime | None:
    taken: datetime | None = raw.other.timestamp
    if taken is None or taken.year <= 1970:
        return None
    file.seek(6)
    # A CRW counts the camera's clock as if it were UTC, and rawpy adds this machine's zone.
    return taken.astimezone(UTC) if file.read(8) == b"HEAPCCDR" else taken


def _preview(raw: Any) -> Image.Image | None:
    with suppress(Exception):  # A missing or broken preview leaves the sensor data to decode.
        data = raw.extract_thumb().data
        if isinstance(data, bytes):
            return Image.open(io.BytesIO(data), formats=["JPEG"])
        return Image.fromarray(data)
    return None
