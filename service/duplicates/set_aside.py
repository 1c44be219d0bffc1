"""Moves the redundant files out of the user's folders. Only the command line calls this."""

import errno
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from indexer.catalog.database import chunks
from indexer.catalog.files import remove_files
from indexer.catalog.folders import all_folders
from indexer.catalog.items import named_by_items
from indexer.errors import LikenessError
from indexer.ingest.cleanup import remove_orphans
from indexer.jobs.progress import ProgressCallback
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from indexer.system.paths import printable
from service.duplicates.aside_directory import AsideDirectory, AsideFile, Outcome
from service.duplicates.companions import DirectoryCompanions, has_twin
from service.duplicates.disk_files import DiskFile
from service.duplicates.report import ReportScope, decided_groups
from service.duplicates.safe_moves import Mover, content_of

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True)
class Move:
    file: DiskFile
    kept: DiskFile
    companions: dict[str, set[str]]
    """Its sidecars and clips that no file which stays needs, each with the files it belongs to."""


def aside_directory_at(library: Library, directory: Path) -> Path:
    """Its real path, if files may be set aside there."""
    real = Path(os.path.realpath(directory.expanduser()))
    shown = printable(str(directory))
    if above := _folder_above(_folders(library), real):
        raise LikenessError(
            f"{shown} lies in {printable(above)}, where its files would be found again. "
            "Name a directory outside the library and its folders."
        )
    if not next(path for path in (real, *real.parents) if path.exists()).is_dir():
        raise LikenessError(f"{shown} is a file, or lies in one. Name a directory.")
    return real


def plan_moves(library: Library, asked: ReportScope) -> list[Move]:
    redundant = [
        (decision.file, decision.kept)
        for group in decided_groups(library, asked)
        for decision in group.decisions
        if decision.kept
    ]
    redundant.sort(key=lambda pair: pair[0].paths)
    going = {path for file, _ in redundant for path in file.paths}
    companions_in = lru_cache(16)(DirectoryCompanions)
    with library.catalog.read() as db:
        of_items = named_by_items(db, [path for file, _ in redundant for path in file.companions])
    moves = []
    for file, kept in redundant:
        owners = {
            path: companions_in(os.path.dirname(path)).owners.get(path)
            for path in file.companions
            if path not in of_items
        }
        unneeded = {path: owner for path, owner in owners.items() if owner and owner <= going}
        moves.append(Move(file, kept, unneeded))
    return moves


def set_aside(
    library: Library,
    asked: ReportScope,
    agreed: Sequence[Move],
    directory: Path,
    on_progress: ProgressCallback,
) -> Outcome:
    """Those of the agreed moves that a fresh report still has: its user may have taken a while."""
    outcome, moves = Outcome(), []
    fresh = {move.file.paths[0]: move for move in plan_moves(library, asked)}
    for move in agreed:
        if (now := fresh.get(move.file.paths[0])) and _paths_of(now) == _paths_of(move):
            moves.append(now)
        else:
            outcome.leave(move.file.paths[0], "it or its keeper has changed since the plan")
    folders, gone = _folders(library), list[str]()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with AsideDirectory.opened(directory) as aside:
            aside.add(entry for move in moves for entry in _entries(move, folders))
            mover = Mover()
            for done, move in enumerate(moves, 1):
                try:
                    gone += _carry_out(move, aside, mover, folders)
                except OSError as error:
                    disk_full = error.errno in _DISK_FULL
                    for stopped in moves[done - 1 :] if disk_full else [move]:
                        outcome.leave(stopped.file.paths[0], error)
                    if disk_full:
                        break
                on_progress(done, len(moves))
    except OSError as error:
        raise LikenessError(
            f"Cannot write in {printable(str(directory))}: {error.strerror}. Nothing was moved."
        ) from None
    finally:
        for paths in chunks(gone):
            with library.catalog.write() as db:
                remove_files(db, paths)
    remove_orphans(library)
    outcome.moved = [printable(path) for path in gone]
    return outcome


def _paths_of(move: Move) -> set[str]:
    return {*move.file.paths, *move.companions, move.kept.paths[0]}


def _folders(library: Library) -> list[str]:
    with library.catalog.read() as db:
        return [*(folder.path for folder in all_folders(db)), str(library.directory)]


def _folder_above(folders: Sequence[str], path: Path) -> str | None:
    """Also under another name, as a second mount or other letter case gives it."""
    existing = [above for above in (path, *path.parents) if above.exists()]
    for folder in folders:
        if path.is_relative_to(folder):
            return folder
        with suppress(OSError):
            if any(above.samefile(folder) for above in existing):
                return folder
    return None


def _entries(move: Move, folders: Sequence[str]) -> list[AsideFile]:
    """Empty if a file has gone since the report."""
    try:
        return [
            *(_entry(path, move.file.photo.id, folders) for path in move.file.paths),
            *(_entry(path, None, folders) for path in move.companions),
        ]
    except OSError:
        return []


def _entry(path: str, photo_id: str | None, folders: Sequence[str]) -> AsideFile:
    file = Path(path)
    status = file.lstat()
    return AsideFile(
        path=path,
        content=photo_id if photo_id and not file.is_symlink() else content_of(file),
        mode=stat.S_IMODE(status.st_mode),
        owner=[status.st_uid, status.st_gid],
        times_ns=[status.st_atime_ns, status.st_mtime_ns],
        folder=next(filter(file.is_relative_to, folders), str(file.parent)),
        mount_point=str(next(filter(os.path.ismount, file.parents))),
    )


def _carry_out(move: Move, aside: AsideDirectory, mover: Mover, folders: list[str]) -> list[str]:
    """Returns the paths that were moved."""
    file, kept = move.file, move.kept
    if not os.path.isfile(kept.paths[0]) or photo_id_of(kept.paths[0]) != kept.photo.id:
        raise OSError(f"its keeper, {kept.paths[0]}, has changed or gone")
    if not all(has_twin(companion, kept.companions) for companion in file.companions):
        raise OSError("its sidecar or clip is no longer the same as its keeper's")
    # One that is shared goes with the last of its files. All go before the photo, so that a run
    # that was killed leaves the next one a redundant file to find, and no orphan.
    paths = [
        companion
        for companion, owners in move.companions.items()
        if not any(map(os.path.lexists, owners.difference(file.paths)))
    ]
    paths += _distinct_names(file.paths)[::-1]
    for path in paths:
        if path not in aside.files:
            raise OSError("it could not be read")
        if _folder_above(folders, Path(os.path.realpath(aside.place_of(path).parent))):
            raise OSError("its new place would be inside the library's folders")
    files = [(Path(path), aside.place_of(path), aside.files[path].content) for path in paths]
    mover.move(files)
    # A pooled disk, or a share that is mounted in two ways, shows one file as two.
    if not _opens(kept.paths[0]):
        Mover().move([(place, path, content) for path, place, content in files])
        raise OSError(f"its keeper, {kept.paths[0]}, went too: they may be the same file")
    return paths


def _opens(path: str) -> bool:
    """A network share answers a mere look from its cache."""
    try:
        with open(path, "rb"):
            return True
    except OSError:
        return False


def _distinct_names(paths: list[str]) -> list[str]:
    """A directory that is mounted twice gives one name two paths."""
    names: dict[tuple[int, int, str], str] = {}
    for path in paths:
        directory = os.stat(os.path.dirname(path))
        names.setdefault((directory.st_ino, directory.st_ctime_ns, os.path.basename(path)), path)
    return list(names.values())
