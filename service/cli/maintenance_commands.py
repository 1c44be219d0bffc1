"""Commands that look after a library. None of them touches a file in your folders."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from service.cli.options import JsonOption, LibraryOption, job_with_progress, open_library


def check(as_json: JsonOption = False, directory: LibraryOption = None) -> None:
    """Verify the library and rebuild its caches where needed. Exits 0 if it is whole."""
    from indexer.maintenance import check
    from service.console import plain

    with (
        open_library(directory) as library,
        job_with_progress(library, "check", "Checking") as progress,
    ):
        found = check.check(library, progress)
    verdict = found.problems or ["The library is whole."]
    counts = f"{found.photos:,} photos checked, {found.thumbnails_rebuilt:,} thumbnails rebuilt."
    print(json.dumps(asdict(found)) if as_json else plain("\n".join([counts, *verdict])))
    raise Exit(bool(found.problems))


def forget(
    folder: Annotated[Path, Argument(help="One of the library's folders.")],
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Remove a folder from the library. Its files stay where they are."""
    from indexer.maintenance.folder_changes import remove_folder

    with open_library(directory) as library, job_with_progress(library, "forget", "Removing"):
        count = remove_folder(library, folder)
    print(json.dumps({"removed": count}) if as_json else f"{count:,} files left the library.")


def relocate(
    old: Annotated[Path, Argument(help="One of the library's folders.")],
    new: Annotated[Path, Argument(help="Where it is now.")],
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Point a folder at its new location, and scan it there. Nothing is embedded again."""
    from indexer.ingest.scan import scan
    from indexer.ingest.scan_report import summary_of
    from indexer.maintenance.folder_changes import move_folder
    from service.console import plain

    with (
        open_library(directory) as library,
        job_with_progress(library, "scan", "Indexing") as progress,
    ):
        report = scan(library, [move_folder(library, old, new)], progress)
    print(json.dumps(asdict(report)) if as_json else plain(summary_of(report)))


def prune(
    days: Annotated[float, Option(min=0, help="Only photos that have been gone this long.")] = 90,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Drop the vectors of long-gone photos. If one comes back, it is embedded again."""
    from indexer.maintenance import pruning

    with open_library(directory) as library, job_with_progress(library, "prune", "Pruning"):
        count = pruning.prune(library, days)
    print(json.dumps({"pruned": count}) if as_json else f"{count:,} vectors pruned.")


def move_catalog(
    url: Annotated[str, Argument(help="An empty database: postgresql://USER:PASSWORD@HOST/NAME")],
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Move the catalog from SQLite to PostgreSQL, whole. The library remembers where it is."""
    from indexer.maintenance import catalog_transfer
    from service.console import progress_bar

    with open_library(directory, database_url="") as library:
        pass  # Opening brings it to this version's format.
    with progress_bar("Copying") as watch:
        rows = catalog_transfer.move_catalog(library.directory, url, watch)
    kept = library.directory / catalog_transfer.MOVED_FILE
    done = f"{rows:,} rows are in PostgreSQL. The old catalog is {kept}; delete it when you like."
    print(json.dumps({"rows": rows}) if as_json else done)
