"""Facts from outside a photo's bytes: XMP and Google Takeout sidecars, and the file's name."""

import json
import os
import re
import unicodedata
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
_EDIT_EXTENSIONS = (".thm", ".aae", ".pp3", ".dop", ".on1", ".arp", ".acr", ".cos")
_TAKEOUT_STEM = 46  # Takeout cuts a sidecar's name to this, before `.json`.
# What Takeout appends to an edited copy's name, in the account's language.
_EDITED = (
    "edited|effects|smile|mix|bearbeitet|modifié|modifiée|editado|editada|ha editado|editat|"
    "modificato|modificata|modificat|bewerkt|edytowane|edytowany|redigerad|redigerat|redigeret|"
    "redigert|muokattu|upraveno|upravené|upravená|szerkesztett|szerkesztve|düzenlendi|"
    "düzenlenmiş|uređeno|urejeno|redaguota|rediģēts|muudetud|diedit|đã chỉnh sửa|изменено|"
    "измененный|отредактировано|змінено|відредаговано|редактирано|измењено|επεξεργασμένο|"
    "επεξεργασμένη|編集済み|已修改|已编辑|已編輯|수정됨|편집됨|แก้ไขแล้ว|แก้ไข|ערוך|נערך|معدلة|संपादित"
).split("|")
_NAME_PARTS = re.compile(r"(.*?)(\(\d+\))?(\.[^.]*)?", re.DOTALL)
# Takeout writes no sidecar for a Live Photo's clip, and an edited HEIC comes out as a JPEG.
_ORIGINALS_EXTENSIONS = (".heic", ".jpg", ".jpeg", ".png")
_NAMED_DATE = re.compile(
    r"(?<![0-9a-z])(?:img|vid|pxl|dsc|wp)?(19[6-9]\d|20\d\d)([-_.]?)([01]\d)\2([0-3]\d)"
    r"(?:(?:[-_ t]| at )?([0-2]\d)[-_.:]?([0-5]\d)[-_.:]?([0-5]\d)\d{0,3})?(?!\d)"
)


def name_key(name: str) -> str:
    """File systems differ in letter case, and in how they store accents."""
    return unicodedata.normalize("NFC", name).lower()


def sidecars_among(name: str, paths_by_key: Mapping[str, str]) -> list[str]:
    """A file's sidecars that hold facts, best first, given its directory's by `name_key`."""
    if not paths_by_key:
        return []
    name = name_key(name)
    stem = os.path.splitext(name)[0]
    candidates = [f"{name}.xmp", f"{stem}.xmp", f"{stem}.thm", f"{name}.json", f"{stem}.json"]
    for original, number in _takeout_originals(name):
        long = f"{original}.supplemental-metadata"
        for start in (long, long[:_TAKEOUT_STEM], original[:_TAKEOUT_STEM]):
            candidates.append(f"{start}{number}.json")
    return [paths_by_key[key] for key in dict.fromkeys(candidates) if key in paths_by_key]


def sidecars_of(path: str, names: Iterable[str] | None = None) -> list[str]:
    """All of a file's sidecars, with editors' instructions. `names` are those in its directory."""
    directory, name = os.path.split(path)
    beside = {
        name_key(other): os.path.join(directory, other)
        for other in (os.listdir(directory or ".") if names is None else names)
        if other.lower().endswith(SIDECAR_EXTENSIONS + _EDIT_EXTENSIONS)
    }
    key = name_key(name)
    stem = os.path.splitext(key)[0]
    edits = [start + extension for start in (key, stem) for extension in _EDIT_EXTENSIONS]
    edits.append(f"{stem.replace('img_', 'img_o', 1)}.aae")  # An iPhone's name for some.
    found = sidecars_among(name, beside) + [beside[edit] for edit in edits if edit in beside]
    return list(dict.fromkeys(found))


def _takeout_originals(name: str) -> list[tuple[str, str]]:
    """The names, each with its copy number, under which Takeout may have described a file."""
    parts = _NAME_PARTS.fullmatch(name)
    stem, number, extension = parts.groups("") if parts else (name, "", "")
    unedited, dash, suffix = stem.rpartition("-")
    is_cut = len(stem) >= _TAKEOUT_STEM and any(word.startswith(suffix) for word in _EDITED)
    is_edited = bool(dash) and (suffix in _EDITED or is_cut)
    stem = unedited if is_edited else stem
    others = _ORIGINALS_EXTENSIONS if is_edited or extension in (".mp4", ".mov") else ()
    return [(name, ""), *((stem + ending, number) for ending in (extension, *others))]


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
