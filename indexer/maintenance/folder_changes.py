"""Removes a folder from the library, or points it at its new location."""

import os
from pathlib import Path

from indexer.catalog.folders import all_folders
from indexer.catalog.subtrees import forget_under, repoint
from indexer.errors import LikenessError
from indexer.ingest.watched_folders import folder_to_add
from indexer.library import Library
from indexer.storage.cleanup import remove_orphans
from indexer.system.paths import printable


def remove_folder(library: Library, folder: Path) -> int:
    """Returns how many files left the library. Their vectors stay until they are pruned."""
    path, others = _known(library, folder)
    with library.catalog.write() as db:
        count = forget_under(db, path, spared=others)
    remove_orphans(library)
    return count


def move_folder(library: Library, old: Path, new: Path) -> str:
    """Point a folder at its new location, and return that."""
    path, _ = _known(library, old)
    target = folder_to_add(library, new)
    if Path(target).is_relative_to(path) or Path(path).is_relative_to(target):
        raise LikenessError("One of those folders is inside the other. Just run `likeness index`.")
    with library.catalog.write() as db:
        repoint(db, path, target)
    return target


def _known(library: Library, folder: Path) -> tuple[str, list[str]]:
    """One of the library's folders, and its others."""
    with library.catalog.read() as db:
        known = [it.path for it in all_folders(db)]
    for path in (os.path.abspath(folder.expanduser()), os.path.realpath(folder.expanduser())):
        if path in known:
            return path, [it for it in known if it != path]
    raise LikenessError(
        f"{printable(str(folder))} is not one of the folders that `likeness status` lists."
    )
