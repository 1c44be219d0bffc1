"""Takes photos' originals out of the library: as one streamed ZIP, or into a directory."""

import os
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO, cast

from indexer.errors import LikenessError, NotFoundError
from indexer.library import Library
from indexer.system.atomic_write import replacing
from indexer.system.fingerprints import photo_id_of
from indexer.system.paths import printable

LEFT_OUT_NOTE = "Left out.txt"

_CHUNK_BYTES = 2**20
_LONGEST_STEM = 200  # Bytes, which leaves room for a number and an extension within 255.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')  # On Windows, where a ZIP may be unpacked.


@dataclass(frozen=True)
class Original:
    photo_id: str
    name: str
    path: str
    bytes: int


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


def find_originals(
    library: Library, photo_ids: Iterable[str]
) -> tuple[list[Original], list[LeftOut]]:
    """The photos that have a file with their bytes right now, and the others."""
    found = [_find(library, photo_id) for photo_id in dict.fromkeys(photo_ids)]
    return (
        [entry for entry in found if isinstance(entry, Original)],
        [entry for entry in found if isinstance(entry, LeftOut)],
    )


def zip_chunks(library: Library, photo_ids: Iterable[str]) -> Iterator[bytes]:
    """The archive, a piece at a time. A note in it names the photos that could not be read.

    Photos are compressed already, so they are only stored.
    """
    output, taken, left_out = _Output(), {LEFT_OUT_NOTE.casefold()}, []
    with zipfile.ZipFile(cast(BinaryIO, output), "w") as archive:
        for photo_id in dict.fromkeys(photo_ids):
            if isinstance(original := _find(library, photo_id), LeftOut):
                left_out.append(original)
                continue
            name = next(name for name in _numbered(original.name) if name.casefold() not in taken)
            try:
                member = zipfile.ZipInfo.from_file(original.path, name, strict_timestamps=False)
                source = open(original.path, "rb")  # noqa: SIM115  Only opening may fail quietly.
            except OSError as error:
                left_out.append(LeftOut(original.name, f"{error.strerror}."))
                continue
            taken.add(name.casefold())
            with source, archive.open(member, "w") as target:
                while chunk := source.read(_CHUNK_BYTES):
                    target.write(chunk)
                    yield output.take()
        if left_out:
            lines = [f"{entry.name}: {entry.reason}\r\n" for entry in left_out]
            archive.writestr(LEFT_OUT_NOTE, "".join(lines))
    yield output.take()


def copy_originals(
    library: Library, photo_ids: Iterable[str], directory: Path
) -> tuple[list[Path], list[LeftOut]]:
    """Overwrites nothing, and does not copy again what an earlier run has put there."""
    directory = directory.expanduser()
    if directory.exists() and not directory.is_dir():
        raise LikenessError(f"{printable(str(directory))} is a file. Name a directory to copy to.")
    originals, left_out = find_originals(library, photo_ids)
    directory.mkdir(parents=True, exist_ok=True)
    copies = []
    for original in originals:
        targets = (directory / name for name in _numbered(original.name))
        target = next(path for path in targets if _is_free_for(path, original))
        if not target.exists():
            try:
                source = open(original.path, "rb")  # noqa: SIM115  A full disk must stop the run.
            except OSError as error:
                left_out.append(LeftOut(original.name, f"{error.strerror}."))
                continue
            with source, replacing(target) as copy:
                shutil.copyfileobj(source, copy, _CHUNK_BYTES)
                times = os.fstat(source.fileno())
            with suppress(OSError):  # Some network drives refuse to set times.
                os.utime(target, ns=(times.st_atime_ns, times.st_mtime_ns))
        copies.append(target)
    return copies, left_out


def _find(library: Library, photo_id: str) -> Original | LeftOut:
    name = f"The photo {photo_id[:12]}"
    try:
        photo = library.photo(photo_id)
        keys = {item.path: item.key for item in reversed(photo.items)}
        name = _name_of(library, photo.paths[0], keys)
        path = library.original(photo_id)
        return Original(photo_id, _name_of(library, path, keys), path, os.path.getsize(path))
    except (NotFoundError, OSError) as error:
        return LeftOut(name, str(error))


def _name_of(library: Library, path: str, keys: dict[str, str]) -> str:
    """An item's picture is kept under its hash, so it is named by its key."""
    stem, extension = os.path.splitext(printable(os.path.basename(path)))
    if library.store.is_item_picture(path):
        stem = keys.get(path, stem)
    stem = stem.lstrip(". ").encode()[:_LONGEST_STEM].decode(errors="ignore") or "photo"
    return _UNSAFE.sub("_", stem + extension[:16])


def _numbered(name: str) -> Iterator[str]:
    stem, extension = os.path.splitext(name)
    yield name
    yield from (f"{stem} ({number}){extension}" for number in count(2))


def _is_free_for(path: Path, original: Original) -> bool:
    if not os.path.lexists(path):
        return True
    with suppress(OSError):
        return path.stat().st_size == original.bytes and photo_id_of(str(path)) == original.photo_id
    return False


class _Output:
    """A file that cannot seek, which makes `zipfile` write each member's size after its bytes."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._pieces.append(data)
        return len(data)

    def flush(self) -> None:
        """The reader takes the pieces."""

    def take(self) -> bytes:
        taken, self._pieces = self._pieces, []
        return b"".join(taken)
