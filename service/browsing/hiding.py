"""Finds photos whether or not they are hidden, which other look-ups do not."""

import os
from contextlib import suppress
from pathlib import Path

from indexer.catalog.files import photos_at
from indexer.catalog.hidden import hidden_ids
from indexer.catalog.photos import photos_by_id
from indexer.errors import NotFoundError
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from indexer.system.paths import printable


def is_hidden(library: Library, photo_id: str) -> bool:
    with library.catalog.read() as db:
        return photo_id in hidden_ids(db)


def hidden_thumbnail(library: Library, photo_id: str) -> bytes:
    jpeg = library.thumbnails.get(photo_id) if is_hidden(library, photo_id) else None
    if jpeg is None:
        raise NotFoundError(f"No hidden photo with a thumbnail has the id {photo_id[:80]!r}.")
    return jpeg


def photo_in(library: Library, file: Path) -> str:
    """The photo, hidden or not, that has this id, this file's bytes, or else this path."""
    path = os.path.abspath(file.expanduser())
    candidates = [str(file)]
    with suppress(OSError):
        candidates.append(photo_id_of(path))
    with library.catalog.read() as db:
        candidates += photos_at(db, [path, os.path.realpath(path)]).values()
        known = photos_by_id(db, candidates, with_hidden=True)
    if photo_id := next((candidate for candidate in candidates if candidate in known), None):
        return photo_id
    raise NotFoundError(
        f"{printable(str(file))} is not in the library. Name a file as `likeness search` lists it."
    )
