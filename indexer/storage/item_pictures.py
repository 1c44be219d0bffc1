"""The pictures of items that came over HTTP, kept as `items/ab/ID.EXT`.

They have no name of their own: two tenants may share one, and a name would tell of the first.
"""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from indexer.media.formats import MEDIA_TYPES
from indexer.system.atomic_write import flush

THUMBNAIL_ONLY = "thumbnail"
"""In place of the stamp of a file that holds only its photo's thumbnail."""

_THUMBNAIL = ".thumbnail.jpeg"


class ItemPictures:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.incoming = directory / "incoming"

    def holds(self, path: str) -> bool:
        return Path(path).is_relative_to(self.directory)

    def is_thumbnail(self, path: str) -> bool:
        return path.endswith(_THUMBNAIL) and self.holds(path)

    def original_path(self, photo_id: str, format: str) -> Path:
        extension = MEDIA_TYPES.get(format, "/raw").partition("/")[2]
        return self.directory / photo_id[:2] / f"{photo_id}.{extension}"

    def thumbnail_path(self, photo_id: str) -> Path:
        return self.directory / photo_id[:2] / f"{photo_id}{_THUMBNAIL}"

    @contextmanager
    def drafted(self, stream: BinaryIO) -> Iterator[Path]:
        """A copy that is safely on disk, to be placed. If it is not, it is removed."""
        self.incoming.mkdir(parents=True, exist_ok=True)
        draft = self.incoming / secrets.token_hex(8)
        try:
            with draft.open("wb") as file:
                shutil.copyfileobj(stream, file)
            flush(draft)
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def drop_old_drafts(self) -> None:
        """Those of requests that a crash cut short."""
        for draft in self.incoming.glob("*"):
            if draft.is_file() and draft.stat().st_mtime < time.time() - 86400:
                draft.unlink()

    def place(self, draft: Path, path: Path) -> None:
        """It outlasts a power failure once this returns."""
        path.parent.mkdir(exist_ok=True)
        os.replace(draft, path)
        for directory in path.parents:
            flush(directory)
            if directory == self.directory.parent:
                break
