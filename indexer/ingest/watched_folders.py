"""Which of the user's folders a library reads, and what of them it passes over."""

import os
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Connection

from indexer.catalog.database import set_state, state_of
from indexer.catalog.entries import rebuild_entries_under
from indexer.catalog.folders import add_folder, all_folders
from indexer.encoders.sources import Source
from indexer.errors import LikenessError
from indexer.ingest.directory_listing import Rules
from indexer.library import Library
from indexer.system.paths import printable


def folder_at(library: Library, path: str) -> str:
    """The real path of one of the library's folders, or of a directory in or above one."""
    real = Path(os.path.realpath(path)) if os.path.isabs(path) and "\0" not in path else None
    with library.catalog.read() as db:
        known = [Path(folder.path) for folder in all_folders(db)]
    if real and any(real.is_relative_to(own) or own.is_relative_to(real) for own in known):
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
        library.check_remote_allowed(new, library.source())
    if changing := paths if remote_allowed else new:
        with library.catalog.write() as db:
            for path in changing:
                add_folder(db, path, remote_allowed)
                if path in new:  # The words of a file's path start at its outermost folder.
                    rebuild_entries_under(db, path)
    return paths


def folder_to_add(library: Library, folder: Path) -> str:
    path = os.path.realpath(folder.expanduser())
    if not os.path.isdir(path):
        what = "is a file, not a folder" if os.path.exists(path) else "does not exist"
        raise LikenessError(f"{printable(path)} {what}. Name a folder of photos.")
    if Path(path).is_relative_to(library.directory) and Path(path) != library.store.uploads:
        raise LikenessError(f"{printable(path)} is the library's own. Name a folder of photos.")
    return path


def set_excludes(library: Library, add: Iterable[str], remove: Iterable[str]) -> None:
    """Patterns that scans pass over from now on."""
    with library.catalog.read() as db:
        old = state_of(db).excludes
    if (new := tuple(sorted({*old, *filter(None, add)} - set(remove)))) != old:
        with library.catalog.write() as db:
            set_state(db, excludes=new)


def rules_in(db: Connection, library: Library) -> Rules:
    return Rules(str(library.directory), state_of(db).excludes)


def rules_of(library: Library) -> Rules:
    with library.catalog.read() as db:
        return rules_in(db, library)


def directory_to_scan(library: Library, path: str) -> str:
    """The real path of a directory that a scan of the library's folders would get to."""
    real = folder_at(library, path)
    with library.catalog.read() as db:
        rules, folders = rules_in(db, library), [folder.path for folder in all_folders(db)]
    above = list(filter(Path(real).is_relative_to, folders))
    if real in above or (
        os.path.isdir(real) and any(not rules.skips_on_the_way(folder, real) for folder in above)
    ):
        return real
    raise LikenessError(
        f"{printable(path)} is no directory inside the library's folders, or is excluded."
    )
