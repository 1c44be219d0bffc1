"""Assembles the commands, and turns errors into one line and an exit code."""

import sys

import typer

from indexer.errors import LikenessError
from service.cli import classify, duplicates, evaluate, exchange, library, search, train, upkeep

app = typer.Typer(
    help="Search your photos by sentence or by picture, on your own machine.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    library.serve,
    library.index,
    search.search,
    duplicates.duplicates,
    classify.classify,
    evaluate.evaluate,
    train.train,
    library.status,
    upkeep.check,
    upkeep.forget,
    upkeep.relocate,
    upkeep.prune,
    upkeep.move_catalog,
):
    app.command()(command)
app.command("export")(exchange.export_vectors)
app.command("import")(exchange.import_vectors)


def run() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="likeness")
    except Exception as error:
        sys.exit(_explained(error))


def _explained(error: Exception) -> str:
    from pydantic import ValidationError

    from service.console import plain
    from service.schemas import explain

    if isinstance(error, ValidationError):
        return plain(f"Error: {explain(error.errors())}")
    if isinstance(error, LikenessError | OSError):
        return plain(f"Error: {error}")
    raise error
