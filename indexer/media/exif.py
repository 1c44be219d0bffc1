"""Reads EXIF without trusting it: a broken block costs its tags, never the photo."""

import codecs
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
    if isinstance(value, str):
        with suppress(UnicodeEncodeError):
            value = value.encode("latin-1")  # Back to the bytes that Pillow read as Latin-1.
    if isinstance(value, bytes):
        value = decoded(value.partition(b"\0")[0])
    return value.partition("\0")[0].strip() if isinstance(value, str) else ""


def decoded(data: bytes, fallback: str = "cp1252") -> str:
    """Today's tools write UTF-8, declared or not, and older ones Windows' Latin-1."""
    with suppress(UnicodeDecodeError):
        # IPTC cuts a field at a number of bytes, which can be in the middle of a character.
        text = codecs.getincrementaldecoder("utf-8")().decode(data)
        if data.isascii() or not text.isascii():
            return text
    return data.decode(fallback, "replace")


def _with_directories(exif: Image.Exif) -> Image.Exif:
    """Pillow reads sub-directories lazily, so read them while the file is open."""
    directory(exif, ExifTags.IFD.Exif)
    directory(exif, ExifTags.IFD.GPSInfo)
    return exif
