"""What commands share. Heavy imports are inside commands, so that `--help` is instant."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.errors import LikenessError

if TYPE_CHECKING:
    from indexer.encoders.protocol import Encoder
    from indexer.encoders.sources import Source
    from indexer.jobs.progress import JobProgress
    from indexer.library import Library
    from service.settings import Settings

LibraryOption = Annotated[
    Path | None,
    typer.Option(
        "--library",
        metavar="DIR",
        help="The library's directory. Default: LIKENESS_LIBRARY, or your data directory.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value, as the API does.")]
EncoderOption = Annotated[
    str | None,
    typer.Option(
        metavar="E", help="fast, default, best, a Hugging Face model, a directory, or gemini:MODEL."
    ),
]
DimensionsOption = Annotated[
    int | None, typer.Option(min=1, help="Shorten --encoder's vectors, if it was trained for that.")
]
WorkersOption = Annotated[
    int | None, typer.Option(help="Files to work on at once. Default: as cores and memory allow.")
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Skip names or paths like this from now on; repeat it."),
]
TextOption = Annotated[
    bool | None, typer.Option(help="Read the text in pictures, from now on. Default: on.")
]
Folders = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[FOLDER]...", help="Folders of photos. They are only ever read."),
]


def settings_with(**options: Any) -> "Settings":
    from service.settings import Settings

    return Settings(**{name: value for name, value in options.items() if value is not None})


def named_encoder(name: str | None, dimensions: int | None) -> "Source | None":
    from indexer.encoders.sources import resolve

    if name is None and dimensions:
        raise LikenessError("--dimensions shortens an encoder's vectors. Name it with --encoder.")
    return None if name is None else resolve(name, dimensions)


def preload_encoder(
    directory: Path | None, *, texts: bool = False, pictures: bool = False
) -> "dict[Source, Encoder]":
    """Starts loading the library's model on another core, and gives it for `open_library`.

    Call it before a command's other imports: they take about as long as the model does.
    """
    if not (texts or pictures):
        return {}
    from indexer.catalog.stored_encoder import peek_at_source
    from indexer.encoders.loading import exported_encoder

    settings = settings_with(library=directory)
    source = peek_at_source(settings.library.expanduser().resolve())
    if source is None or (encoder := exported_encoder(source, settings.cache)) is None:
        return {}
    encoder.load_ahead(texts=texts, pictures=pictures, brief=True)
    return {source: encoder}


def open_library(
    directory: Path | None, preloaded: "dict[Source, Encoder] | None" = None, **options: Any
) -> "Library":
    from service.console import show_logs

    show_logs()
    library = settings_with(library=directory, **options).open_library(preloaded)
    atexit.register(lambda: library)  # Kept until the exit, which frees a model far quicker.
    return library


@contextmanager
def job_with_progress(library: "Library", kind: str, label: str) -> "Iterator[JobProgress]":
    """Wait for the library's other work, then run as a job and show its progress."""
    from indexer.jobs.handlers import let_urgent_jobs_pass
    from indexer.jobs.leases import run_as_job
    from service.console import progress_bar

    with progress_bar(label) as watch, run_as_job(library.catalog, kind, {}, watch) as progress:
        let_urgent_jobs_pass(library, kind, progress)
        yield progress
