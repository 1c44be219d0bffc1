"""Commands that fill a library, serve it and describe it."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from indexer.errors import LikenessError
from service.cli.options import (
    DimensionsOption,
    EncoderOption,
    ExcludeOption,
    Folders,
    JsonOption,
    LibraryOption,
    TextOption,
    WorkersOption,
    named_encoder,
    open_library,
    settings_with,
)


def serve(
    folders: Folders = None,
    host: Annotated[str | None, typer.Option(help="Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="Default: 8000.")] = None,
    workers: WorkersOption = None,
    watch: Annotated[
        bool | None, typer.Option(help="Notice new photos at once. Default: on.")
    ] = None,
    rescan_minutes: Annotated[
        float | None, typer.Option(help="Between rescans; 0 for none. Default: 60.")
    ] = None,
    exclude: ExcludeOption = None,
    text: TextOption = None,
    directory: LibraryOption = None,
) -> None:
    """Serve the page and the API, while indexing and watching these folders and the known ones."""
    from indexer.analysers.text.text_analyser import choose_text_reading
    from indexer.ingest.watched_folders import add_folders, set_excludes
    from indexer.jobs.leases import request_job
    from service.api import server
    from service.console import show_logs

    show_logs(timed=True)
    settings = settings_with(
        library=directory,
        workers=workers,
        host=host,
        port=port,
        watch=watch,
        rescan_minutes=rescan_minutes,
        text=text,
    )
    with settings.open_library() as library:
        add_folders(library, folders or [])
        set_excludes(library, exclude or [], [])
        choose_text_reading(library, settings.text)
        request_job(library.catalog, "scan", {"roots": []})
        server.serve(library, settings)


def index(
    folders: Folders = None,
    manifest: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Items: a table of key, file and any further columns."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Decode and embed on a Dask cluster.")
    ] = None,
    encoder: EncoderOption = None,
    dimensions: DimensionsOption = None,
    workers: WorkersOption = None,
    exclude: ExcludeOption = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Take back an earlier --exclude.")
    ] = None,
    text: TextOption = None,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Add folders and bring them up to date. With none, all that the library has."""
    from indexer.analysers.text.text_analyser import choose_text_reading
    from indexer.ingest.items.manifests import read_manifest
    from indexer.ingest.scan_report import summary_of
    from indexer.jobs.index_run import IndexRequest, run_index
    from indexer.system.resources import lower_priority
    from service.console import plain, progress_bar

    start = time.monotonic()
    lower_priority()
    listed = read_manifest(manifest) if manifest else None
    with open_library(directory, workers=workers, scheduler=scheduler) as library:
        source = named_encoder(encoder, dimensions)
        request = IndexRequest(folders or [], listed, source, exclude or [], include or [])
        choose_text_reading(library, settings_with(text=text).text)
        report = run_index(library, request, progress_bar)
    summary = plain(summary_of(report, time.monotonic() - start))
    print(json.dumps(asdict(report)) if as_json else summary)
    if listed and listed.every_row_failed:
        raise LikenessError(
            f"Every row of {manifest} failed. Its `file` column should hold the paths of pictures, "
            "absolute or relative to the table, or addresses that can be fetched."
        )


def status(as_json: JsonOption = False, directory: LibraryOption = None) -> None:
    """Show what the library holds."""
    from service.console import plain
    from service.monitoring.library_status import status_of

    with open_library(directory) as library:
        found = status_of(library)
    left = found.unindexed_files
    lines = [
        f"Library  {library.directory}",
        f"Photos   {found.photos:,} in {found.files:,} files",
        *([f"Items    {found.items:,}"] if found.items else []),
        f"Encoder  {found.encoder}",
        *(f"Folder   {each.path}{'' if each.online else ' (offline)'}" for each in found.folders),
        *(f"Offline  {path}" for path in found.offline_directories),
        *([f"Failed   {found.failed_files:,} files"] if found.failed_files else []),
        *([f"Left     {left:,} files, by a stopped scan"] if left else []),
        *(f"Pending  {name}: {count:,} photos" for name, count in found.pending.items() if count),
        *(f"Exclude  {pattern}" for pattern in found.excludes),
        *(
            f"Job      {job.kind}, {job.state}, {job.done:,} of {job.total:,}"
            + (f", about {job.seconds_left // 60 + 1:,} min left" if job.seconds_left else "")
            for job in found.jobs
        ),
    ]
    print(found.model_dump_json() if as_json else plain("\n".join(lines)))
