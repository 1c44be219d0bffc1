"""Returns the files that were set aside to where they were, exactly as they were."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from indexer.errors import LikenessError
from indexer.ingest.watched_folders import directory_to_scan
from indexer.jobs.progress import ProgressCallback
from indexer.library import Library
from indexer.system.paths import printable
from service.duplicates.aside_directory import LIST_NAME, AsideDirectory, AsideFile, Outcome
from service.duplicates.safe_moves import Mover, partial_of


def put_back(directory: Path, on_progress: ProgressCallback) -> tuple[Outcome, set[str]]:
    """Also returns the directories that got files. It needs no library."""
    directory = Path(os.path.realpath(directory.expanduser()))
    if not (directory / LIST_NAME).is_file():
        raise LikenessError(
            f"Nothing is set aside in {printable(str(directory))}: it has no {LIST_NAME}. "
            "Name the directory that --set-aside was given."
        )
    outcome, mover, filled = Outcome(), Mover(), set()
    with AsideDirectory.opened(directory) as aside:
        for done, file in enumerate(aside.files.values(), 1):
            place = aside.place_of(file.path)
            try:
                partial_of(place).unlink(missing_ok=True)
                if aside.holds(file.path):
                    _check_online(file)
                    mover.move([(place, Path(file.path), file.content)], partial(_restore, file))
                    outcome.moved.append(printable(file.path))
                    filled.add(os.path.dirname(file.path))
            except OSError as error:
                outcome.leave(file.path, error)
            on_progress(done, len(aside.files))
        aside.tidy()
    return outcome, filled


def directories_to_scan(library: Library, directories: Iterable[str]) -> list[str]:
    """Those that are this library's."""
    known = []
    for directory in sorted(directories):
        with suppress(LikenessError):
            known.append(directory_to_scan(library, directory))
    return known


def _check_online(file: AsideFile) -> None:
    """A file that was written under a bare mount point would vanish when its disk came back."""
    if not os.path.ismount(file.mount_point):
        raise OSError(f"no disk is mounted at {file.mount_point}")
    if not os.path.isdir(file.folder):
        raise OSError(f"its folder, {file.folder}, is not there")


def _restore(file: AsideFile, copy: Path) -> None:
    with suppress(OSError):
        os.chown(copy, *file.owner)
    with suppress(OSError):
        os.chmod(copy, file.mode)
    with suppress(OSError):
        os.utime(copy, ns=(file.times_ns[0], file.times_ns[1]))
