"""The files that a library owns: uploads, items' pictures, and those waiting to become either.

originals/ab/ID/NAME    an upload, under the name that it came with
items/ab/ID.EXT         an item's picture. It has no name, since two tenants may share it
items/incoming/         staged files

A file is staged first. It is then placed or removed only inside a write transaction of the
catalog, so that a deletion and a new copy of the same bytes cannot cross.
"""

import filecmp
import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from indexer.media.formats import (
    MEDIA_TYPES,
    VIDEO_FORMATS,
    extension_of,
    has_no_extension,
    is_photo_name,
)
from indexer.system.atomic_write import flush_directories, replacing

THUMBNAIL_ONLY = "thumbnail"
"""In place of the stamp of a file that holds only its photo's thumbnail."""

_THUMBNAIL = ".thumbnail.jpeg"
_LONGEST_NAME = 120  # Bytes, well within any file system's limit.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')
_PHOTO_ID = re.compile("[0-9a-f]{64}")
_ABANDONED_SECONDS = 86400


@dataclass(frozen=True)
class StagedFile:
    path: Path
    photo_id: str


class OwnedFiles:
    def __init__(self, library: Path) -> None:
        self._library = library
        self.uploads = library / "originals"
        self.items = library / "items"
        self.incoming = self.items / "incoming"

    def owns(self, path: str) -> bool:
        return self.is_upload(path) or self.is_item_picture(path)

    def is_upload(self, path: str) -> bool:
        return path == str(self.uploads) or path.startswith(f"{self.uploads}{os.sep}")

    def is_item_picture(self, path: str) -> bool:
        return path == str(self.items) or path.startswith(f"{self.items}{os.sep}")

    def is_thumbnail(self, path: str) -> bool:
        return path.endswith(_THUMBNAIL) and self.is_item_picture(path)

    def find_upload(self, photo_id: str) -> str | None:
        if not _PHOTO_ID.fullmatch(photo_id):
            return None
        for file in self._upload_directory(photo_id).glob("[!.]*"):
            # Not what a NAS or a file manager has left beside it.
            if (is_photo_name(file.name) or has_no_extension(file.name)) and file.is_file():
                return str(file)
        return None

    def upload_id(self, path: str) -> str | None:
        return Path(path).parent.name if self.is_upload(path) else None

    def upload_path(self, photo_id: str, name: str) -> Path:
        return self._upload_directory(photo_id) / _safe_name(name)

    def item_path(self, photo_id: str, format: str) -> Path:
        extension = MEDIA_TYPES.get(format, "/raw").partition("/")[2]
        extension = format.lower() if format in VIDEO_FORMATS else extension
        return self.items / photo_id[:2] / f"{photo_id}.{extension}"

    def thumbnail_path(self, photo_id: str) -> Path:
        return self.items / photo_id[:2] / f"{photo_id}{_THUMBNAIL}"

    @contextmanager
    def staged(
        self, files: Iterable[tuple[str, BinaryIO]], keep: bool = False
    ) -> Iterator[list[StagedFile]]:
        """Durable copies of named streams. With `keep`, they stay unless the block fails."""
        staged: list[StagedFile] = []
        try:
            for name, stream in files:
                staged.append(self._stage(name, stream))
            if keep:
                flush_directories([self.incoming], self._library)
            yield staged
            staged = [] if keep else staged
        finally:
            for file in staged:
                file.path.unlink(missing_ok=True)

    def place(self, targets: Mapping[Path, Path]) -> None:
        """Give each target the content of a staged file, durably. The staged file stays too,
        so that it is still there if the transaction then fails."""
        for target, staged in targets.items():
            if target.exists() and filecmp.cmp(target, staged, shallow=False):
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(staged, target)
            except OSError:  # A file system without links, or a damaged file in the way.
                with staged.open("rb") as source, replacing(target) as copy:
                    shutil.copyfileobj(source, copy)
        flush_directories(targets, self._library)

    def remove(self, paths: Iterable[str]) -> None:
        for path in filter(self.owns, paths):
            Path(path).unlink(missing_ok=True)
            if self.is_upload(path):
                shutil.rmtree(Path(path).parent, ignore_errors=True)

    def remove_abandoned(self, awaited: Collection[Path]) -> None:
        """Staged files of requests that a crash cut short."""
        for file in self.incoming.rglob("*"):
            old = file.is_file() and file.stat().st_mtime < time.time() - _ABANDONED_SECONDS
            if old and file not in awaited:
                file.unlink()

    def _stage(self, name: str, stream: BinaryIO) -> StagedFile:
        # A RAW file is told from a TIFF by its extension.
        extension = extension_of(name) if is_photo_name(name) else ""
        path, digest = self.incoming / f"{secrets.token_hex(12)}{extension}", hashlib.sha256()
        stream.seek(0)
        with replacing(path) as file:
            while block := stream.read(2**20):
                digest.update(block)
                file.write(block)
        return StagedFile(path, digest.hexdigest())

    def _upload_directory(self, photo_id: str) -> Path:
        return self.uploads / photo_id[:2] / photo_id


def _safe_name(name: str) -> str:
    """The last part of a client's name for a file, as a name that a scan would try."""
    stem, extension = os.path.splitext(_UNSAFE.sub("_", re.split(r"[/\\]", name)[-1]))
    stem = stem.lstrip(". ").encode()[:_LONGEST_NAME].decode(errors="ignore") or "photo"
    name = stem + extension[:8]
    return name if is_photo_name(name) or has_no_extension(name) else name.replace(".", "_")
