"""Removes a folder from the library, or points it at its new location."""

import os
from pathlib import Path

from indexer.catalog.folders import all_folders, offline_directories
from indexer.catalog.subtrees import forget_under, repoint
from indexer.errors import LikenessError
from indexer.ingest.cleanup import remove_orphans
from indexer.ingest.watched_folders import folder_to_add
from indexer.library import Library
from indexer.system.paths import printable


def remove_folder(library: Library, folder: Path) -> int:
    """Returns how many files left the library. Their vectors stay until they are pruned."""
    path, others = _known(library, folder)
    with library.catalog.write() as db:
        count = forget_under(db, path, spared=[*others, *_own_directories(library, path)])
    remove_orphans(library)
    return count


def move_folder(library: Library, old: Path, new: Path) -> str:
    """Point a folder at its new location, and return that."""
    path, _ = _known(library, old)
    target = folder_to_add(library, new)
    if Path(target).is_relative_to(path) or Path(path).is_relative_to(target):
        raise LikenessError("One of those folders is inside the other. Just run `likeness index`.")
    with library.catalog.write() as db:
        repoint(db, path, target, spared=_own_directories(library, path))
    return target


def _own_directories(library: Library, folder: str) -> list[str]:
    """A library may lie inside a folder, and its uploads and items stay with it."""
    own = (library.store.uploads, library.store.items)
    return [str(directory) for directory in own if directory.is_relative_to(folder)]


def _known(library: Library, folder: Path) -> tuple[str, list[str]]:
    """One of the library's folders or offline directories, and the folders to spare."""
    with library.catalog.read() as db:
        known = [folder.path for folder in all_folders(db)]
        offline = offline_directories(db)
    for path in (os.path.abspath(folder.expanduser()), os.path.realpath(folder.expanduser())):
        if path in known or path in offline:
            return path, [
                other
                for other in known
                if not Path(path).is_relative_to(other) or (other != path and path in known)
            ]
    raise LikenessError(
        f"{printable(str(folder))} is not one of the folders that `likeness status` lists."
    )
