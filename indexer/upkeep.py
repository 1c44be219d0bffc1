"""Changes that the user makes to a library: deleting, hiding, moving folders and pruning.

None of them touches a file in the user's folders.
"""

import os
from pathlib import Path

from indexer.catalog.duplicates import forget_comparisons
from indexer.catalog.files import files_of, remove_files
from indexer.catalog.folders import all_folders
from indexer.catalog.hidden import hidden_ids, set_hidden
from indexer.catalog.relocating import forget_under, repoint
from indexer.catalog.vectors import prune_vectors
from indexer.errors import LikenessError, NotFoundError
from indexer.folders import folder_to_add
from indexer.library import Library
from indexer.scanning.scan import sweep
from indexer.stamps import printable


def delete_photo(library: Library, photo_id: str) -> None:
    """An upload is removed. A photo in a user's folder is only hidden."""
    library.photo(photo_id)
    with library.catalog.write() as db:
        library.originals.remove(photo_id)
        paths = [record.path for record in files_of(db, photo_id)]
        remove_files(db, uploads := list(filter(library.originals.holds, paths)))
        set_hidden(db, photo_id, len(uploads) < len(paths))
        forget_comparisons(db, [photo_id])
    sweep(library, [photo_id])


def restore_photo(library: Library, photo_id: str) -> None:
    with library.catalog.write() as db:
        if photo_id not in hidden_ids(db):
            raise NotFoundError(f"No hidden photo has the id {photo_id[:80]!r}.")
        set_hidden(db, photo_id, False)


def remove_folder(library: Library, folder: Path) -> int:
    """Returns how many files left the library. Their vectors stay until they are pruned."""
    path, others = _known(library, folder)
    with library.catalog.write() as db:
        count = forget_under(db, path, spared=others)
    sweep(library)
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


def prune(library: Library, days: float) -> int:
    """Drop the vectors of photos that have been gone this long, and return how many."""
    sweep(library)
    library.pictures.drop_old_drafts()
    with library.catalog.write() as db:
        count = prune_vectors(db, days * 86400)
    if count:
        library.rebuild_index()
    return count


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
