"""Reads EXIF without trusting it: a broken block costs its tags, never the photo."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, BinaryIO

from PIL import ExifTags, Image


def read_exif(image: Image.Image) -> Image.Exif:
    with suppress(Exception):  # Pillow raises all sorts on real cameras' EXIF.
        return _with_directories(image.getexif())
    return Image.Exif()


def read_tiff_exif(file: BinaryIO) -> Image.Exif:
    """The tags of a file that is laid out as a TIFF, as most RAW files are."""
    exif = Image.Exif()
    with suppress(Exception):
        file.seek(0)
        exif.load_from_fp(file)
        return _with_directories(exif)
    return Image.Exif()


def directory(exif: Image.Exif, name: int) -> Mapping[int, Any]:
    with suppress(Exception):
        return exif.get_ifd(name)
    return {}


def text_of(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return value.partition("\0")[0].strip() if isinstance(value, str) else ""


def _with_directories(exif: Image.Exif) -> Image.Exif:
    """Pillow reads sub-directories lazily, so read them while the file is open."""
    directory(exif, ExifTags.IFD.Exif)
    directory(exif, ExifTags.IFD.GPSInfo)
    return exif
