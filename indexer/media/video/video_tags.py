"""When, where and with what a video was taken.

A file's `creation_time` is in UTC by the standard, and phones keep to that. Most cameras do not
know their zone, and write their own clock there.
"""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import BinaryIO

from PIL import Image
from PIL.ExifTags import Base

from indexer.media.captions import captions_in, tidy
from indexer.media.dates import Dated, dated, offset_in, parse_date
from indexer.media.embedded_facts import Facts, camera_name, facts_in, on_earth
from indexer.media.exif import read_tiff_exif, text_of
from indexer.media.xmp import read_xmp

_HEAD_BYTES = 2**20
_ISO_6709 = re.compile(r"([-+])(\d{2,6})(\.\d+)?([-+])(\d{3,7}|\d{1,2})(\.\d+)?")
_CAMERA_MAKERS = re.compile(
    r"canon|nikon|niko\b|panasonic|pana\b|fujifilm|olympus|om digital|pentax|ricoh|kodak|casio|"
    r"leica|gopro|sanyo|minolta|sigma|jvc|caep|caqv",
    re.IGNORECASE,
)
_MAKE_AND_MODEL = re.compile(rf"({_CAMERA_MAKERS.pattern})(?: digital camera)? +(\S.{{,30}})", re.I)
_TIFF_HEADER = re.compile(rb"II\*\0\x08\0\0\0|MM\0\*\0\0\0\x08")
_SONY_DATE = re.compile(rb'<CreationDate value="([^"]+)"')
_SONY_DEVICE = re.compile(rb'<Device manufacturer="([^"]+)" modelName="([^"]+)"')
_AVCHD_MAKERS = {0x0103: "Panasonic", 0x0108: "Sony", 0x1011: "Canon", 0x1104: "JVC"}
_NO_DATE = ("1904-01-01", "1970-01-01")
_QUICKTIME = "com.apple.quicktime."


def video_facts(
    file: BinaryIO, format: str, tags: Mapping[str, str], track_tags: Mapping[str, str]
) -> Facts:
    """With no size or duration, which come from the frames."""
    tags = {name.lower().removeprefix(_QUICKTIME): text.strip() for name, text in tags.items()}
    notes, xmp = _makers_notes(file, format), read_xmp(tags.get("xmp"))
    embedded = facts_in(_exif_in(notes, format), xmp, format, (0, 0))
    camera = _camera(tags, notes) or embedded.camera
    sony = _SONY_DATE.search(notes)
    stated = [tags.get("creationdate", ""), text_of(sony[1]) if sony else "", tags.get("date", "")]
    stated = [text for text in stated if (date := parse_date(text)) and date.precision == "second"]
    local = [text for text in stated if not text.endswith("Z")]
    taken = parse_date(local[0]) if local else embedded.taken
    created = tags.get("creation_time") or track_tags.get("creation_time", "")
    clock = None if created.startswith(_NO_DATE) else parse_date(created)
    clues = [camera, *map(tags.get, ("comment", "major_brand", "compatible_brands", "firmware"))]
    clues += map(track_tags.get, ("vendor_id", "handler_name", "encoder"))
    if format == "AVI" or _CAMERA_MAKERS.search(" ".join(filter(None, clues))):
        taken = taken or clock
    if not (taken or clock):
        taken = parse_date(tags.get("date", ""))
    offset = offset_in(local[0] if local else tags.get("com.samsung.android.utc_offset", ""))
    position = _position(tags.get("location.iso6709") or tags.get("location", ""))
    latitude, longitude = position or embedded.position or (None, None)
    written = [tags.get(name, "") for name in ("title", "description", "comment")]
    written = [text for text in written if not _MAKE_AND_MODEL.fullmatch(text)]
    return replace(
        embedded,
        taken_at=taken.start if taken else None,
        taken_precision=taken.precision if taken and taken.precision != "second" else None,
        taken_utc=clock.start if clock and not taken else None,
        utc_offset=embedded.utc_offset if offset is None else offset,
        camera=camera,
        latitude=latitude,
        longitude=longitude,
        words=tidy([*written, *tags.get("keywords", "").split(","), *captions_in(xmp)]),
        content_id=tags.get("content.identifier"),
    )


def _camera(tags: Mapping[str, str], notes: bytes) -> str | None:
    for make, model in (("make", "model"), ("com.android.manufacturer", "com.android.model")):
        if tags.get(model):
            return camera_name(tags.get(make, ""), tags[model])
    if sony := _SONY_DEVICE.search(notes):
        return camera_name(text_of(sony[1]), text_of(sony[2]))
    if named := _MAKE_AND_MODEL.fullmatch(tags.get("comment", "")):
        return camera_name(named[1], named[2])
    if samsung := re.search(rb"\0\0\0.mdln([ -~]+)", notes, re.DOTALL):
        return camera_name("samsung", text_of(samsung[1]))
    return None


def _position(text: str) -> tuple[float, float] | None:
    """ISO 6709: degrees, or with two more digits each for minutes and seconds."""
    if not (match := _ISO_6709.match(text)):
        return None

    def degrees(fields: tuple[str, ...], digits: int) -> float:
        sign, whole, fraction = fields
        parts = [whole[:digits], *re.findall("..", whole[digits:])]
        parts[-1] += fraction
        size = sum(float(part) / 60.0**place for place, part in enumerate(parts))
        return -size if sign == "-" else size

    fields = match.groups("")
    return on_earth(degrees(fields[:3], 2), degrees(fields[3:], 3))


def _makers_notes(file: BinaryIO, format: str) -> bytes:
    """The parts of the file in which makers keep tags that FFmpeg does not read."""
    size = file.seek(0, io.SEEK_END)
    if format not in ("MP4", "MOV", "3GP"):
        file.seek(0)
        head = file.read(_HEAD_BYTES)
        return head.partition(b"movi")[0] if format == "AVI" else head
    notes = b""
    for name, start, end in _boxes(file, 0, size):
        inner = _boxes(file, start, end) if name == b"moov" else [(name, start, end)]
        for kind, first, last in inner:
            if kind in (b"udta", b"meta", b"uuid") and len(notes) < 4 * _HEAD_BYTES:
                file.seek(first)
                notes += file.read(min(last - first, _HEAD_BYTES))
    return notes


def _boxes(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The name of each MP4 box in a range, and the range of its contents."""
    while start + 8 <= end:
        file.seek(start)
        header = file.read(16)
        size, length = int.from_bytes(header[:4]), 8
        if size == 1:
            size, length = int.from_bytes(header[8:]), 16
        if size < length:
            return
        yield header[4:8], start + length, min(start + size, end)
        start += size


def _exif_in(notes: bytes, format: str) -> Image.Exif:
    """Canon and Panasonic embed a thumbnail with EXIF, and AVCHD has tags of its own."""
    if format == "MTS":
        return _avchd_tags(notes)
    if format in ("MP4", "MOV", "AVI") and (header := _TIFF_HEADER.search(notes)):
        return read_tiff_exif(io.BytesIO(notes[header.start() :]))
    return Image.Exif()


def _avchd_tags(head: bytes) -> Image.Exif:
    """They are in the first frame, after `MDPM`: a count, and five bytes for each."""
    exif, found = Image.Exif(), head.find(b"MDPM")
    if found < 0:
        return exif
    length, header = (188, 4) if head[0] == head[188] == 0x47 else (192, 8)
    first = found - found % length
    packets = (
        head[start + header : start + length] for start in range(first, first + 1200, length)
    )
    data = b"".join(packets).partition(b"MDPM")[2].replace(b"\0\0\x03", b"\0\0")
    starts = range(1, min(len(data) - 4, 1 + 5 * data[0]), 5) if data else ()
    values = {data[start]: data[start + 1 : start + 5] for start in starts}
    digits = (values.get(0x18, b"")[1:] + values.get(0x19, b"")).hex()  # Decimal digits.
    if len(digits) == 14 and digits.isdigit() and (date := _from_digits(digits)):
        exif[Base.DateTimeOriginal] = date.start.isoformat()
    exif[Base.Make] = _AVCHD_MAKERS.get(int.from_bytes(values.get(0xE0, b"")[:2]), "")
    exif[Base.Model] = text_of(b"".join(values.get(tag, b"") for tag in (0xE4, 0xE5, 0xE6)))
    return exif


def _from_digits(digits: str) -> Dated | None:
    return dated(digits[:4], *re.findall("..", digits[4:]))
