"""Tells a directory whose disk has gone from one whose photos were deleted."""

import os

from indexer.catalog.files import has_files_under, paths_under
from indexer.catalog.folders import Directory
from indexer.ingest.directory_listing import photo_files_under
from indexer.library import Library
from indexer.media.formats import is_photo_name


def is_stand_in(library: Library, path: str, known: Directory | None, now: Directory) -> bool:
    """Whether this is the bare mount point, or another directory, in place of the one we knew.

    It is if none of the files that we knew are in it, and it either has no photos or lies on
    another disk. Such a directory may well hold empty sub-directories, or a stray file.
    """
    if known and known.identity == now.identity:
        return False
    with library.catalog.read() as db:
        if not has_files_under(db, path):
            return False
        paths = paths_under(db, path)
    if any(map(os.path.lexists, paths)):
        return False
    if known and _is_on_another_disk(known, now):
        return True
    try:
        return not any(map(is_photo_name, photo_files_under(path)))
    except OSError:
        return True


def _is_on_another_disk(known: Directory, now: Directory) -> bool:
    """A device's number alone can change whenever a disk is mounted."""
    if known.mount or now.mount:
        return known.mount != now.mount
    was, is_now = known.identity.split(":"), now.identity.split(":")
    return was[0] != is_now[0] and was[1] != is_now[1]
