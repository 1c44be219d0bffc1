"""Uploaded photos, each kept as `originals/ab/ID/NAME` under the name it came with."""

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

from indexer.media.formats import has_no_extension, is_photo_name
from indexer.system.atomic_write import flush

_LONGEST_NAME = 120  # Bytes, well within any file system's limit.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')


class Originals:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def holds(self, path: str) -> bool:
        return Path(path).is_relative_to(self.directory)

    def store(self, stream: BinaryIO, name: str) -> tuple[str, str]:
        """Returns the photo's id and path once both would outlast a power failure."""
        photo_id = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
        home = self._home(photo_id)
        path = self.path_of(photo_id) or self._write(stream, photo_id, name)
        for directory in (home, *home.parents[:3]):  # Even if another request has just written it.
            flush(directory)
        return photo_id, path

    def _write(self, stream: BinaryIO, photo_id: str, name: str) -> str:
        home = self._home(photo_id)
        home.mkdir(parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(prefix=".", dir=home)
        try:
            with open(descriptor, "wb") as file:
                stream.seek(0)
                shutil.copyfileobj(stream, file)
            flush(Path(partial))
            os.replace(partial, path := self.path_of(photo_id) or home / _safe(name))
        finally:
            Path(partial).unlink(missing_ok=True)
        return str(path)

    def path_of(self, photo_id: str) -> str | None:
        return next(map(str, self._home(photo_id).glob("[!.]*")), None)

    def remove(self, photo_id: str) -> None:
        shutil.rmtree(self._home(photo_id), ignore_errors=True)

    def _home(self, photo_id: str) -> Path:
        return self.directory / photo_id[:2] / photo_id


def _safe(name: str) -> str:
    """The last part of a client's name for a file, as a name that a scan would try."""
    stem, extension = os.path.splitext(_UNSAFE.sub("_", re.split(r"[/\\]", name)[-1]))
    stem = stem.lstrip(". ").encode()[:_LONGEST_NAME].decode(errors="ignore") or "photo"
    name = stem + extension[:8]
    return name if is_photo_name(name) or has_no_extension(name) else name.replace(".", "_")
