"""Which files could be deleted without losing anything. Scripts act on this, so doubt keeps."""

import filecmp
import os
import re
import stat
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexer.analysers.duplicates.enlargement import SURE
from indexer.analysers.duplicates.verdict import Verdict
from indexer.catalog.files import files_of
from indexer.catalog.photos import Photo
from indexer.library import Library
from indexer.media.formats import RAW
from indexer.media.traits import Trait
from indexer.system.fingerprints import file_matches, stamp_of

# Files beside a photo that belong to it: a Live Photo's video, and editors' and exporters' notes.
_COMPANIONS = (".mov", ".mp4", ".xmp", ".aae", ".json", ".supplemental-metadata.json")

_NAMED_AS_A_COPY = re.compile(r"\b(copy|kopie|copie|copia)\b|\(\d+\)", re.IGNORECASE)
# Two files may both have one of these and still differ in it.
_NOT_COMPARED = {Trait.FRAMES, Trait.VIDEO, Trait.RATING, Trait.TRANSPARENCY}


@dataclass(frozen=True)
class DiskFile:
    """One file on disk, under all its names."""

    paths: list[str]
    """Links come last."""

    size: int
    linked: bool
    """Whether it is known only through symbolic links."""

    companions: dict[str, str]
    """Paths, by their suffix."""

    preferred: bool
    uploaded: bool
    """The library's own files are deleted through the API, not by a script."""
    listed: bool
    """Whether a manifest's item needs it."""


def files_on_disk(
    library: Library, photo: Photo, within: str | None, prefer: str | None
) -> list[DiskFile]:
    """The files that hold a photo at this moment, the best one to keep first."""
    with library.catalog.read() as db:
        records = files_of(db, photo.id)
    names: dict[tuple[int, str], list[str]] = defaultdict(list)
    for record in records:
        if _inside(record.path, within, True) and file_matches(record.path, record.stamp, photo.id):
            with suppress(OSError):
                status = os.stat(record.path)
                # Not the device: one share that is mounted twice has two.
                names[status.st_ino, stamp_of(status)].append(record.path)
    files = []
    for paths in names.values():
        with suppress(OSError):  # It may go at any moment.
            files.append(_disk_file(library, photo, paths, prefer))
    return sorted(
        files,
        key=lambda it: (
            it.linked,
            it.uploaded,
            not it.preferred,
            not it.listed,
            -len(it.companions),
            _plainness(it.paths[0]),
        ),
    )


def spare(files: list[DiskFile], kept: DiskFile) -> list[DiskFile]:
    """Those that can go, given that `kept` holds all their content."""
    return [
        file
        for file in files
        if not (file.linked or file.listed or file.uploaded or kept.uploaded)
        and (kept.preferred or not file.preferred)
        and all(_same(path, kept.companions.get(it)) for it, path in file.companions.items())
    ]


def adds_nothing(copy: Photo, keeper: Photo, verdict: Verdict) -> bool:
    """Whether a copy is merely the keeper resized, recompressed or converted."""
    ours, theirs = copy.facts, keeper.facts
    if not verdict.confirmed or verdict.differences or RAW in (ours.format, theirs.format):
        return False
    if Trait.FRAMES in theirs.traits or _NOT_COMPARED.intersection(ours.traits):
        return False
    if verdict.enlargement < 0 or (
        ours.width * ours.height > theirs.width * theirs.height and verdict.enlargement != SURE
    ):
        return False
    if Trait.PALETTE in theirs.traits and Trait.PALETTE not in ours.traits:
        return False
    told = ("taken_at", "camera", "latitude", "longitude")
    return (
        all(getattr(ours, fact) in (None, getattr(theirs, fact)) for fact in told)
        and set(ours.words) <= set(theirs.words)
        and set(ours.traits) <= {*theirs.traits, Trait.PALETTE}
    )


def _disk_file(library: Library, photo: Photo, paths: list[str], prefer: str | None) -> DiskFile:
    paths.sort(key=lambda it: (os.path.islink(it), not _inside(it, prefer, False), _plainness(it)))
    status = os.lstat(paths[0])
    return DiskFile(
        paths=paths,
        size=status.st_size,
        linked=stat.S_ISLNK(status.st_mode),
        companions=_companions(paths),
        uploaded=library.keeps(paths[0]),
        listed=any(item.path in paths for item in photo.items),
        preferred=_inside(paths[0], prefer, False),
    )


def _inside(path: str, folder: str | None, with_no_folder: bool) -> bool:
    return with_no_folder if folder is None else Path(path).is_relative_to(folder)


def _plainness(path: str) -> tuple[bool, int, int, str]:
    """`IMG_1.jpg` comes before `IMG_1 copy.jpg`, and before `backup/old/IMG_1.jpg`."""
    name = os.path.basename(path)
    return bool(_NAMED_AS_A_COPY.search(name)), len(name), path.count(os.sep), path


def _same(path: str, other: str | None) -> bool:
    try:
        return other is not None and filecmp.cmp(path, other, shallow=False)
    except OSError:
        return False


def _companions(paths: list[str]) -> dict[str, str]:
    return {
        suffix: stem + ending
        for path in paths
        for stem in (path, os.path.splitext(path)[0])
        for suffix in _COMPANIONS
        for ending in (suffix, suffix.upper())
        if os.path.exists(stem + ending)
    }
