"""Facts from outside a photo's bytes: its sidecars, its name and its directories."""

import io
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from PIL import Image

from indexer.media.captions import captions_in, people_in, tidy
from indexer.media.dates import Dated, from_epoch, written
from indexer.media.embedded_facts import facts_in, on_earth, position_in, times_in
from indexer.media.exif import read_exif
from indexer.media.folder_dates import date_in_directories
from indexer.media.name_dates import date_in_name
from indexer.media.xmp import read_xmp

Hints = dict[str, dict[str, Any]]
"""By source (`xmp`, `takeout`, `thm`, `name`, `folder`): any of `taken_at`, `taken_utc`,
`utc_offset`, `position`, `words` and `people`."""

SIDECAR_EXTENSIONS = (".xmp", ".json", ".thm")
"""Those that facts are read from. A camera's THM holds the EXIF of a video or a RAW file."""

_LARGEST_SIDECAR = 8 * 2**20
_EDIT_EXTENSIONS = (".aae", ".pp3", ".dop", ".on1", ".arp", ".acr", ".cos")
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


def sidecars_by_key(directory: str, names: Iterable[str]) -> dict[str, str]:
    """The paths of those names in a directory that are any kind of sidecar, by `name_key`."""
    return {
        name_key(name): os.path.join(directory, name)
        for name in names
        if name.lower().endswith(SIDECAR_EXTENSIONS + _EDIT_EXTENSIONS)
    }


def sidecars_in(name: str, beside: Mapping[str, str]) -> list[str]:
    """All of a file's sidecars, with editors' instructions, among `sidecars_by_key`."""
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
    if is_edited and not number and unedited.endswith(")"):  # `IMG(1)-edited.jpg`
        return [(name, ""), *_takeout_originals(unedited + extension)]
    stem = unedited if is_edited else stem
    others = _ORIGINALS_EXTENSIONS if is_edited or extension in (".mp4", ".mov") else ()
    return [(name, ""), *((stem + ending, number) for ending in (extension, *others))]


def hints_for(path: str, sidecars: Sequence[str]) -> Hints:
    """A sidecar that cannot be read or understood is left out."""
    hints = {"name": _hint(*date_in_name(os.path.basename(path)))}
    for sidecar in reversed(sidecars):
        with suppress(Exception), open(sidecar, "rb") as file:  # Its contents can be anything.
            data = file.read(_LARGEST_SIDECAR)
            if sidecar.lower().endswith(".xmp"):
                source, hint = "xmp", _from_xmp(data)
            elif sidecar.lower().endswith(".thm"):
                source, hint = "thm", _from_thm(data)
            else:
                source, hint = "takeout", _from_takeout(json.loads(data))
            hints[source] = hint or hints.get(source, {})
    return {source: hint for source, hint in hints.items() if hint}


def folder_hints(directories: str) -> Hints:
    """`directories` runs from the library folder's own name down to the file's directory."""
    date = date_in_directories(directories)
    return {"folder": _hint(date)} if date else {}


def words_among(hints: Hints) -> list[str]:
    return [word for hint in hints.values() for word in hint.get("words", [])]


def people_among(hints: Hints) -> list[str]:
    return [name for hint in hints.values() for name in hint.get("people", [])]


def _hint(
    taken: Dated | None,
    taken_utc: datetime | None = None,
    utc_offset: int | None = None,
    position: tuple[float, float] | None = None,
    words: Iterable[str] = (),
    people: Iterable[str] = (),
) -> dict[str, Any]:
    hint = {
        "taken_at": taken and written(taken),
        "taken_utc": taken_utc and taken_utc.isoformat(),
        "utc_offset": utc_offset,
        "position": position,
        "words": tidy(words) or None,
        "people": tidy(people) or None,
    }
    return {fact: value for fact, value in hint.items() if value is not None}


def _from_xmp(data: bytes) -> dict[str, Any]:
    xmp = read_xmp(data)
    return _hint(*times_in(xmp), position_in(xmp), captions_in(xmp), people_in(xmp))


def _from_thm(data: bytes) -> dict[str, Any]:
    """Only the tags are parsed, so this needs no decoder process."""
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        facts = facts_in(read_exif(image), {}, "JPEG", image.size)
    return _hint(facts.taken, position=facts.position)


def _from_takeout(about: dict[str, Any]) -> dict[str, Any]:
    """Its `taken_at` is in UTC."""
    taken_utc = position = None
    with suppress(KeyError, TypeError, ValueError):
        taken_utc = from_epoch(int(about["photoTakenTime"]["timestamp"]))
    for key in ("geoData", "geoDataExif"):
        with suppress(KeyError, TypeError):
            position = position or on_earth(about[key]["latitude"], about[key]["longitude"])
    taken = Dated(taken_utc, "second") if taken_utc else None
    names = [person.get("name") for person in about.get("people", [])]
    people = [name for name in names if isinstance(name, str)]
    words = [text for text in (about.get("description"), *people) if isinstance(text, str)]
    return _hint(taken, position=position, words=words, people=people)
