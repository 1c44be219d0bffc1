"""What a photo's file says about it. A nonsense value costs that fact and no other."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PIL import ExifTags
from PIL.ExifTags import GPS, Base

from indexer.media.exif import directory, text_of
from indexer.media.picture import Picture
from indexer.media.xmp import Xmp

_DATE_TIME = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)(?:\D(\d\d)\D(\d\d)(?:\D(\d\d))?)?")
_FIRST_PHOTOGRAPH = 1826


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


def facts_of(picture: Picture) -> Facts:
    tags = dict(directory(picture.exif, ExifTags.IFD.Exif))
    for tag in (Base.Make, Base.Model, Base.DateTimeOriginal):
        with suppress(Exception):  # Each is parsed when it is first read, and may be broken.
            tags.setdefault(tag, picture.exif[tag])
    gps = directory(picture.exif, ExifTags.IFD.GPSInfo)
    latitude, longitude = _position(gps) or position_in(picture.xmp) or (None, None)
    return Facts(
        format=picture.format,
        width=picture.size[0],
        height=picture.size[1],
        # Not the DateTime tag: editors overwrite it with the time of saving.
        taken_at=local_time(text_of(tags.get(Base.DateTimeOriginal)))
        or local_time(text_of(tags.get(Base.DateTimeDigitized)))
        or date_in(picture.xmp),
        camera=_camera(text_of(tags.get(Base.Make)), text_of(tags.get(Base.Model))),
        latitude=latitude,
        longitude=longitude,
        subsecond=text_of(tags.get(Base.SubsecTimeOriginal)) or None,
        words=picture.words,
        traits=picture.traits,
    )


def local_time(text: str) -> datetime | None:
    """A date in EXIF's or ISO's form. An offset from UTC is dropped, not applied."""
    if match := _DATE_TIME.match(text):
        with suppress(ValueError):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
            if _FIRST_PHOTOGRAPH <= year <= datetime.now().year + 1:
                return datetime(year, month, day, hour, minute, second)
    return None


def date_in(xmp: Xmp) -> datetime | None:
    names = ("DateTimeOriginal", "DateCreated", "CreateDate")
    return next(filter(None, (local_time(it) for name in names for it in xmp.get(name, []))), None)


def position_in(xmp: Xmp) -> tuple[float, float] | None:
    """XMP writes `38,42.6N` or `38,42,36N`; some tools write signed degrees."""

    def degrees(text: str) -> float:
        size = _sexagesimal(text.rstrip("NESWnesw").split(","))
        return -size if text[-1] in "SWsw" else size

    with suppress(KeyError, IndexError, ValueError):
        return on_earth(degrees(xmp["GPSLatitude"][0]), degrees(xmp["GPSLongitude"][0]))
    return None


def on_earth(latitude: float, longitude: float) -> tuple[float, float] | None:
    """A position, unless it is impossible or the zeros that a camera with no fix writes."""
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return round(latitude, 7), round(longitude, 7)
    return None


def _sexagesimal(parts: Iterable[Any]) -> float:
    return float(sum(float(part) / 60**place for place, part in enumerate(parts)))


def _camera(make: str, model: str) -> str | None:
    """`NIKON CORPORATION` and `NIKON D90` give `NIKON D90`; `Apple` and `iPhone 7` give both."""
    brand = make.partition(" ")[0].lower()
    return (model if model.lower().startswith(brand) else f"{make} {model}").strip() or None


def _position(gps: Mapping[int, Any]) -> tuple[float, float] | None:
    def degrees(value: int, reference: int, negative: str) -> float:
        size = _sexagesimal(gps[value])
        return -size if text_of(gps.get(reference)).upper() == negative else size

    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        return on_earth(
            degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef, "S"),
            degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef, "W"),
        )
    return None
