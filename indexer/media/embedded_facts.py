"""What a photo's file says about it. A nonsense value costs that fact and no other."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from PIL import ExifTags, Image
from PIL.ExifTags import GPS, Base

from indexer.media.captions import people_in
from indexer.media.dates import Dated, Precision, local_time, offset_in, parse_date
from indexer.media.exif import directory, text_of
from indexer.media.picture import Picture
from indexer.media.xmp import Xmp

_OFFSET_TAGS = (Base.OffsetTimeOriginal, Base.OffsetTimeDigitized, Base.OffsetTime)
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)(?:/(\d+))?")


@dataclass(frozen=True)
class Facts:
    format: str
    width: int
    height: int
    taken_at: datetime | None
    """The time on the clock where it was taken, with no time zone."""

    camera: str | None
    latitude: float | None
    longitude: float | None
    subsecond: str | None = None
    """The camera's own digits for the fraction of a second, which tell a burst's frames apart."""

    words: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()
    taken_precision: Precision | None = None
    """How much of `taken_at` is known, if not all of it."""

    taken_utc: datetime | None = None
    """The moment in UTC, where the file gives that and no local time."""

    utc_offset: int | None = None
    """Minutes east of UTC."""

    duration: float | None = None
    """A video's length in seconds. None for a still picture."""

    content_id: str | None = None
    """What Apple writes into both files of a Live Photo."""

    people: tuple[str, ...] = ()
    """Those of the words that name someone in the picture."""

    @property
    def taken(self) -> Dated | None:
        return Dated(self.taken_at, self.taken_precision or "second") if self.taken_at else None

    @property
    def position(self) -> tuple[float, float] | None:
        if self.latitude is None or self.longitude is None:
            return None
        return self.latitude, self.longitude


def facts_of(picture: Picture) -> Facts:
    facts = facts_in(picture.exif, picture.xmp, picture.format, picture.size)
    return replace(facts, words=picture.words, traits=picture.traits)


def facts_in(exif: Image.Exif, xmp: Xmp, format: str, size: tuple[int, int]) -> Facts:
    """EXIF comes first, and XMP fills its gaps."""
    tags = dict(directory(exif, ExifTags.IFD.Exif))
    for tag in (Base.Make, Base.Model, Base.DateTimeOriginal):
        with suppress(Exception):  # Each is parsed when it is first read, and may be broken.
            tags.setdefault(tag, exif[tag])
    gps = directory(exif, ExifTags.IFD.GPSInfo)
    latitude, longitude = _position(gps) or position_in(xmp) or (None, None)
    xmp_taken, xmp_utc, xmp_offset = times_in(xmp)
    taken = (
        # Not the DateTime tag: editors overwrite it with the time of saving.
        parse_date(text_of(tags.get(Base.DateTimeOriginal)))
        or parse_date(text_of(tags.get(Base.DateTimeDigitized)))
        or xmp_taken
    )
    offsets = [*(offset_in(text_of(tags.get(tag))) for tag in _OFFSET_TAGS), xmp_offset]
    return Facts(
        format=format,
        width=size[0],
        height=size[1],
        taken_at=taken.start if taken else None,
        camera=camera_name(text_of(tags.get(Base.Make)), text_of(tags.get(Base.Model)))
        or camera_name(xmp.get("Make", [""])[0], xmp.get("Model", [""])[0]),
        latitude=latitude,
        longitude=longitude,
        subsecond=text_of(tags.get(Base.SubsecTimeOriginal)) or None,
        taken_precision=taken.precision if taken and taken.precision != "second" else None,
        taken_utc=None if taken else xmp_utc or _satellite_time(gps),
        utc_offset=next((offset for offset in offsets if offset is not None), None),
        people=people_in(xmp),
        content_id=_content_id(tags.get(Base.MakerNote)),
    )


def times_in(xmp: Xmp) -> tuple[Dated | None, datetime | None, int | None]:
    """The local date and its offset, or else the moment in UTC of a date that ends in `Z`."""
    for name in ("DateTimeOriginal", "DateCreated", "CreateDate"):
        for text in xmp.get(name, []):
            if date := parse_date(text):
                if text.endswith("Z"):
                    return None, date.start, None
                return date, None, offset_in(text)
    return None, None, None


def position_in(xmp: Xmp) -> tuple[float, float] | None:
    """XMP writes `38,42.6N`; other tools write signed degrees, or the side in a separate field."""

    def degrees(name: str) -> float:
        text = xmp[name][0].strip().upper()
        parts = [float(top) / float(bottom or 1) for top, bottom in _NUMBER.findall(text)]
        if not 1 <= len(parts) <= 3:
            raise ValueError(text)
        side = text[-1] if text[-1] in "NESW" else xmp.get(f"{name}Ref", [""])[0][:1].upper()
        is_negative = side in ("S", "W") or text[0] in "-SW"
        return -_sexagesimal(parts) if is_negative else _sexagesimal(parts)

    with suppress(KeyError, IndexError, ValueError, ZeroDivisionError):
        return on_earth(degrees("GPSLatitude"), degrees("GPSLongitude"))
    return None


def on_earth(latitude: float, longitude: float) -> tuple[float, float] | None:
    """A position, unless it is impossible or the zeros that a camera with no fix writes."""
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return round(latitude, 7), round(longitude, 7)
    return None


def camera_name(make: str, model: str) -> str | None:
    """`NIKON CORPORATION` and `NIKON D90` give `NIKON D90`; `Apple` and `iPhone 7` give both."""
    brand = make.partition(" ")[0].lower()
    return (model if model.lower().startswith(brand) else f"{make} {model}").strip() or None


def _sexagesimal(parts: Iterable[Any]) -> float:
    return float(sum(float(part) / 60**place for place, part in enumerate(parts)))


def _position(gps: Mapping[int, Any]) -> tuple[float, float] | None:
    def degrees(value: int, reference: int, negative: str) -> float:
        size = _sexagesimal(gps[value])
        return -abs(size) if text_of(gps.get(reference))[:1].upper() == negative else size

    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        return on_earth(
            degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef, "S"),
            degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef, "W"),
        )
    return None


def _satellite_time(gps: Mapping[int, Any]) -> datetime | None:
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError, OverflowError):
        day = local_time(text_of(gps[GPS.GPSDateStamp]))
        if day and day.year >= 1980:  # Receivers with no fix write the start of an epoch.
            return day + timedelta(seconds=round(3600 * _sexagesimal(gps[GPS.GPSTimeStamp])))
    return None


def _content_id(maker_note: object) -> str | None:
    """Tag 0x11 of Apple's maker note, which is a big-endian TIFF directory at byte 14."""
    if not (isinstance(maker_note, bytes) and maker_note.startswith(b"Apple iOS\0")):
        return None
    for start in range(16, 16 + 12 * int.from_bytes(maker_note[14:16]), 12):
        entry = maker_note[start : start + 12]
        if entry.startswith(b"\0\x11\0\x02"):
            offset = int.from_bytes(entry[8:])
            return text_of(maker_note[offset : offset + 64]) or None
    return None
