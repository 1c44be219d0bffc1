import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from service.cli.options import (
    DimensionsOption,
    EncoderOption,
    JsonOption,
    LibraryOption,
    job_with_progress,
    named_encoder,
    open_library,
)

if TYPE_CHECKING:
    from indexer.maintenance.export_import import Counts

Place = Annotated[Path, typer.Argument(metavar="DIR", help="The export's directory.")]


def export_vectors(
    place: Place,
    pictures: Annotated[bool, typer.Option(help="Copy the items' pictures too.")] = True,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Write the library's vectors, and its items with their keys, metadata and pictures."""
    from indexer.maintenance import export_import

    with open_library(directory) as library:
        counts = export_import.export_library(library, place.expanduser(), pictures)
    _report("exported", counts, as_json)


def import_vectors(
    place: Place,
    encoder: EncoderOption = None,
    dimensions: DimensionsOption = None,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Add an export's items and photos. A folder's photos are offline until a scan finds them."""
    from indexer.maintenance import export_import

    with (
        open_library(directory) as library,
        job_with_progress(library, "import", "Importing") as progress,
    ):
        source = named_encoder(encoder, dimensions)
        counts = export_import.import_library(library, place.expanduser(), source, progress)
    _report("imported", counts, as_json)


def _report(verb: str, counts: "Counts", as_json: bool) -> None:
    if as_json:
        print(json.dumps({verb: counts.photos} | ({"items": counts.items} if counts.items else {})))
    else:
        items = f" and {counts.items:,} items" if counts.items else ""
        print(f"{verb.capitalize()} {counts.photos:,} photos{items}.")
