"""`likeness duplicates --set-aside` and `--put-back`: all that ever moves a user's file."""

import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from service.cli.options import job_with_progress, open_library

if TYPE_CHECKING:
    from indexer.library import Library
    from service.duplicates.aside_directory import Outcome
    from service.duplicates.set_aside import Move


def set_files_aside(
    library: "Library", options: dict[str, Any], directory: Path, yes: bool, as_json: bool
) -> None:
    from indexer.jobs.index_run import catch_up
    from service.console import plain, progress_bar
    from service.duplicates.aside_directory import Outcome
    from service.duplicates.report import ReportScope, offline_folders
    from service.duplicates.set_aside import aside_directory_at, plan_moves, set_aside

    asked, directory = ReportScope(**options), aside_directory_at(library, directory)
    catch_up(library, ["facts", "duplicates"], progress_bar)
    moves = plan_moves(library, asked)
    warn_of_offline(offline_folders(library, asked))
    if not moves:
        _show(Outcome(), "No file is redundant, so nothing was moved.", as_json)
        return
    plan = _plan_as_text(moves, directory)
    print(plain(plan), file=sys.stderr if as_json else sys.stdout, flush=True)
    if not yes and not typer.confirm("Move them?", err=True):
        _show(Outcome(), "Nothing was moved.", as_json)
        return
    with progress_bar("Moving") as watch:
        outcome = set_aside(library, asked, moves, directory, watch)
    undo = ["likeness", "duplicates", "--put-back", directory, "--library", library.directory]
    summary = f"{_files(len(outcome.moved))} set aside. To undo it: {shlex.join(map(str, undo))}"
    _show(outcome, summary if outcome.moved else "Nothing was moved.", as_json)


def put_files_back(directory: Path, library_directory: Path | None, as_json: bool) -> None:
    from indexer.ingest.scan import scan
    from service.console import progress_bar
    from service.duplicates.put_back import directories_to_scan, put_back

    with progress_bar("Moving") as watch:
        outcome, filled = put_back(directory, watch)
    try:
        _show(outcome, f"{_files(len(outcome.moved))} put back.", as_json)
    finally:
        with open_library(library_directory) as library:
            if roots := directories_to_scan(library, filled):
                with job_with_progress(library, "scan", "Indexing") as progress:
                    scan(library, roots, progress)


def warn_of_offline(folders: list[str]) -> None:
    from service.console import say

    for folder in folders:
        say(f"Offline: {folder} (the groups of its files are left out)")


def _plan_as_text(moves: "list[Move]", directory: Path) -> str:
    from rich.filesize import decimal

    lines = []
    for move in moves:
        lines += [f"move  {path}" for path in move.file.paths]
        lines += [f"  with  {path}" for path in move.companions]
        lines.append(f"  keep  {move.kept.paths[0]}")
    beside = {path for move in moves for path in move.companions}
    size = sum(move.file.status.st_size for move in moves) + sum(map(os.path.getsize, beside))
    count = sum(len(move.file.paths) for move in moves) + len(beside)
    lines.append(f"{_files(count)}, {decimal(size)}, to move to {directory}. None is deleted.")
    return "\n".join(lines)


def _show(outcome: "Outcome", summary: str, as_json: bool) -> None:
    """Fails if a file was left where it was."""
    from service.console import plain

    left = [f"Not moved: {file.path}: {file.reason}" for file in outcome.left]
    print(outcome.model_dump_json() if as_json else plain("\n".join([*left, summary])), flush=True)
    if left:
        raise typer.Exit(1)


def _files(count: int) -> str:
    return "1 file" if count == 1 else f"{count:,} files"
