"""Facts from outside a photo's bytes: XMP and Google Takeout sidecars, and the file's name."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from indexer.media.captions import tidy, words_in
from indexer.media.embedded_facts import date_in, local_time, on_earth, position_in
from indexer.media.xmp import read_xmp

SIDECAR_EXTENSIONS = (".xmp", ".json")

Hints = dict[str, dict[str, Any]]
"""By source (`xmp`, `takeout`, `name`): any of `taken_at`, `position` and `words`."""

_LARGEST_SIDECAR = 8 * 2**20
_TAKEOUT_STEM = 46  # Takeout cuts a sidecar's name to this, before `.json`.
_NUMBERED = re.compile(r"(.*?)(?:-edited)?(\(\d+\))?(\.[^.]*)?")
_NAMED_DATE = re.compile(
    r"(?<![0-9a-z])(?:img|vid|pxl|dsc|wp)?(19[6-9]\d|20\d\d)([-_.]?)([01]\d)\2([0-3]\d)"
    r"(?:(?:[-_ t]| at )?([0-2]\d)[-_.:]?([0-5]\d)[-_.:]?([0-5]\d)\d{0,3})?(?!\d)"
)


def sidecars_among(name: str, by_lower_name: Mapping[str, str]) -> list[str]:
    """The paths of a photo's sidecars, given those in its directory."""
    if not by_lower_name:
        return []
    name = name.lower()
    stem = os.path.splitext(name)[0]
    match = _NUMBERED.fullmatch(name)
    base, number, extension = match.groups("") if match else (name, "", "")
    names = [f"{name}.xmp", f"{stem}.xmp", f"{name}.json", f"{stem}.json"]
    for original, copy in ((name, ""), (base + extension, number)):
        long = f"{original}.supplemental-metadata"
        names += [
            f"{it}{copy}.json" for it in (long, long[:_TAKEOUT_STEM], original[:_TAKEOUT_STEM])
        ]
    return [by_lower_name[it] for it in dict.fromkeys(names) if it in by_lower_name]


def hints_for(path: str, sidecars: Sequence[str]) -> Hints:
    """A sidecar that cannot be read or understood is left out."""
    hints = {"name": _hint(_date_in_name(os.path.basename(path)))}
    for sidecar in reversed(sidecars):
        with suppress(Exception), open(sidecar, "rb") as file:  # Its contents can be anything.
            data = file.read(_LARGEST_SIDECAR)
            if sidecar.lower().endswith(".xmp"):
                xmp = read_xmp(data)
                hints["xmp"] = _hint(date_in(xmp), position_in(xmp), words_in(xmp))
            else:
                hints["takeout"] = _from_takeout(json.loads(data))
    return {source: hint for source, hint in hints.items() if hint}


def words_among(hints: Hints) -> list[str]:
    return [word for hint in hints.values() for word in hint.get("words", [])]


def _hint(
    taken_at: datetime | None,
    position: tuple[float, float] | None = None,
    words: Iterable[str] = (),
) -> dict[str, Any]:
    hint = {
        "taken_at": taken_at and taken_at.isoformat(),
        "position": position,
        "words": tidy(words),
    }
    return {fact: value for fact, value in hint.items() if value}


def _from_takeout(about: dict[str, Any]) -> dict[str, Any]:
    taken_at = position = None
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        if seconds := int(about["photoTakenTime"]["timestamp"]):
            taken_at = datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
    for key in ("geoData", "geoDataExif"):
        with suppress(KeyError, TypeError):
            position = position or on_earth(about[key]["latitude"], about[key]["longitude"])
    words = [about.get("description"), *(person.get("name") for person in about.get("people", []))]
    return _hint(taken_at, position, [it for it in words if isinstance(it, str)])


def _date_in_name(name: str) -> datetime | None:
    if match := _NAMED_DATE.search(name.lower()):
        year, _, month, day, *clock = match.groups("00")
        return local_time(f"{year}-{month}-{day} {':'.join(clock)}")
    return None
