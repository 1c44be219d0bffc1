"""Which of the user's folders a library reads, and what of them it passes over."""

import os
from collections.abc import Iterable
from pathlib import Path

from indexer.catalog.database import set_state, state_of
from indexer.catalog.entries import rebuild_entries_under
from indexer.catalog.folders import add_folder, all_folders
from indexer.encoders.sources import Source
from indexer.errors import LikenessError
from indexer.library import Library
from indexer.system.paths import printable


def folder_at(library: Library, path: str) -> str:
    """The real path of one of the library's folders, or of a directory in or above one."""
    real = Path(os.path.realpath(path)) if os.path.isabs(path) and "\0" not in path else None
    with library.catalog.read() as db:
        known = [Path(folder.path) for folder in all_folders(db)]
    if real and any(real.is_relative_to(it) or it.is_relative_to(real) for it in known):
        return str(real)
    raise LikenessError(
        f"{printable(path)} is not among the library's folders. Give the absolute path of "
        "one that its status lists, or of a directory inside one."
    )


def add_folders(
    library: Library, folders: Iterable[Path], encoder: Source | None = None
) -> list[str]:
    """Remember folders, all or none, and return their real paths.

    `encoder` is one that the user named together with them.
    """
    paths = [os.path.realpath(folder.expanduser()) for folder in folders]
    with library.catalog.read() as db:
        known = {folder.path for folder in all_folders(db)}
    # A known one may just be offline.
    new = [folder_to_add(library, Path(path)) for path in paths if path not in known]
    remote_allowed = encoder is not None and encoder.remote
    if encoder is None:
        check_remote_allowed(library, new, library.source())
    if changing := paths if remote_allowed else new:
        with library.catalog.write() as db:
            for path in changing:
                add_folder(db, path, remote_allowed)
                if path in new:  # The words of a file's path start at its outermost folder.
                    rebuild_entries_under(db, path)
    return paths


def check_remote_allowed(library: Library, paths: Iterable[str], encoder: Source) -> None:
    """A hosted encoder gets only the folders that were named together with it."""
    if not encoder.remote:
        return
    with library.catalog.read() as db:
        allowed = [folder.path for folder in all_folders(db) if folder.remote_allowed]
    for given in paths:
        path = str(library.originals.directory) if library.keeps(given) else given
        if not any(Path(path).is_relative_to(folder) for folder in allowed):
            shown = printable(path)
            raise LikenessError(
                f"{encoder.name} would send the photos in {shown} to Google. To allow that, "
                f"name both: likeness index {shown} --encoder {encoder.name}"
            )


def folder_to_add(library: Library, folder: Path) -> str:
    path = os.path.realpath(folder.expanduser())
    if not os.path.isdir(path):
        what = "is a file, not a folder" if os.path.exists(path) else "does not exist"
        raise LikenessError(f"{printable(path)} {what}. Name a folder of photos.")
    if Path(path).is_relative_to(library.directory) and Path(path) != library.originals.directory:
        raise LikenessError(f"{printable(path)} is the library's own. Name a folder of photos.")
    return path


def set_excludes(library: Library, add: Iterable[str], remove: Iterable[str]) -> None:
    """Patterns that scans pass over from now on."""
    with library.catalog.read() as db:
        old = state_of(db).excludes
    if (new := tuple(sorted({*old, *filter(None, add)} - set(remove)))) != old:
        with library.catalog.write() as db:
            set_state(db, excludes=new)
