"""The EXIF and XMP of a RAW file, wherever its family keeps them."""

import io
from contextlib import suppress
from typing import BinaryIO

from PIL import ExifTags, Image

from indexer.media.exif import directory, read_exif, read_tiff_exif
from indexer.media.xmp import Xmp, read_xmp

_HEAD_BYTES = 2**21
# Olympus and Panasonic write TIFF with another magic number.
_TIFF_MAGIC = {b"IIRO": b"II*\0", b"IIRS": b"II*\0", b"MMOR": b"MM\0*", b"IIU\0": b"II*\0"}
_CR3_DIRECTORIES = {b"CMT2": ExifTags.IFD.Exif, b"CMT4": ExifTags.IFD.GPSInfo}


def raw_tags(file: BinaryIO) -> tuple[Image.Exif, Xmp]:
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    if head[4:12] == b"ftypcrx ":
        exif = _from_cr3(head)
    elif head.startswith(b"FUJIFILM"):
        exif = _from_jpeg(head[int.from_bytes(head[84:88]) :])
    elif head.startswith(b"\0MRM"):
        exif = _from_tiff(head[head.find(b"\0TTW") + 8 :])
    elif head[:4] in _TIFF_MAGIC:
        exif = _from_tiff(_TIFF_MAGIC[head[:4]] + head[4:])
    else:
        return (exif := read_tiff_exif(file)), _xmp_tag(exif)
    start, end = head.find(b"<x:xmpmeta"), head.find(b"</x:xmpmeta>")
    return exif, read_xmp(head[start:end] + b"</x:xmpmeta>") if 0 <= start < end else {}


def fill_gaps(exif: Image.Exif, other: Image.Exif) -> None:
    """Give `exif` the tags that only `other` has."""
    for name in _CR3_DIRECTORIES.values():
        if tags := directory(other, name):
            _set_directory(exif, name, {**tags, **directory(exif, name)})
    for tag in set(other) - set(exif):
        with suppress(Exception):  # Each is parsed when it is first read, and may be broken.
            exif[tag] = other[tag]


def _xmp_tag(exif: Image.Exif) -> Xmp:
    with suppress(Exception):
        return read_xmp(exif.get(ExifTags.Base.XMLPacket))
    return {}


def _from_tiff(data: bytes) -> Image.Exif:
    return read_tiff_exif(io.BytesIO(data))


def _from_jpeg(data: bytes) -> Image.Exif:
    with suppress(Exception):
        return read_exif(Image.open(io.BytesIO(data), formats=["JPEG"]))
    return Image.Exif()


def _from_cr3(head: bytes) -> Image.Exif:
    """Each of EXIF's directories is a TIFF of its own, in a box of its own."""

    def box(name: bytes) -> Image.Exif:
        start = head.find(name)
        return _from_tiff(head[start + 4 :]) if start > 0 else Image.Exif()

    exif = box(b"CMT1")
    for name, tag in _CR3_DIRECTORIES.items():
        with suppress(Exception):
            _set_directory(exif, tag, dict(box(name)))
    return exif


def _set_directory(exif: Image.Exif, name: int, tags: dict[int, object]) -> None:
    exif._ifds[name] = tags  # Pillow has no public way to attach one that was read elsewhere.
