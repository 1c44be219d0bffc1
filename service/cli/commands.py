"""Assembles the commands, and turns errors into one line and an exit code."""

import sys

import typer

from indexer.errors import LikenessError
from service.cli import (
    classify_command,
    duplicates_command,
    evaluate_command,
    export_import_commands,
    hide_commands,
    library_commands,
    maintenance_commands,
    search_command,
    token_commands,
    train_command,
)

app = typer.Typer(
    help="Search your photos by sentence or by picture, on your own machine.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    library_commands.serve,
    library_commands.index,
    search_command.search,
    duplicates_command.duplicates,
    classify_command.classify,
    evaluate_command.evaluate,
    train_command.train,
    library_commands.status,
    hide_commands.hide,
    hide_commands.restore,
    maintenance_commands.check,
    maintenance_commands.forget,
    maintenance_commands.relocate,
    maintenance_commands.prune,
    maintenance_commands.move_catalog,
):
    app.command()(command)
app.command("export")(export_import_commands.export_vectors)
app.command("import")(export_import_commands.import_vectors)
app.add_typer(token_commands.app, name="tokens")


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
