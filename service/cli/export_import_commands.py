import json
from pathlib import Path
from typing import Annotated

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

Place = Annotated[Path, typer.Argument(metavar="DIR", help="The export's directory.")]


def export_vectors(
    place: Place, as_json: JsonOption = False, directory: LibraryOption = None
) -> None:
    """Write the library's vectors as vectors.npy, photos.csv and encoder.json."""
    from indexer.maintenance import export_import

    with open_library(directory) as library:
        count = export_import.export_vectors(library, place.expanduser())
    print(json.dumps({"exported": count}) if as_json else f"Exported {count:,} photos.")


def import_vectors(
    place: Place,
    encoder: EncoderOption = None,
    dimensions: DimensionsOption = None,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Add an export's photos. They are searchable, and offline until a scan finds them."""
    from indexer.maintenance import export_import

    with (
        open_library(directory) as library,
        job_with_progress(library, "import", "Importing") as progress,
    ):
        source = named_encoder(encoder, dimensions)
        count = export_import.import_vectors(library, place.expanduser(), source, progress)
    print(json.dumps({"imported": count}) if as_json else f"Imported {count:,} photos.")
