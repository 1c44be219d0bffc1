from pathlib import Path
from typing import Annotated

import typer

from service.cli.options import JsonOption, LibraryOption, open_library


def classify(
    file: Annotated[Path, typer.Argument(help="A picture.")],
    label: Annotated[list[str], typer.Option(help="A label, caption or prompt; repeat it.")],
    template: Annotated[
        list[str] | None, typer.Option(help="A sentence for each label, as 'a photo of a {}'.")
    ] = None,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Rank your own labels or captions for a picture."""
    from service.console import plain
    from service.embeddings import classification
    from service.input_picture import InputPicture

    question = classification.Labels(labels=label, templates=template or [])
    with open_library(directory) as library:
        found = classification.classify(library, InputPicture.at(file), question)
    lines = [
        f"{ranked.probability:6.1%}  {ranked.score:.3f}  {ranked.label}" for ranked in found.labels
    ]
    print(found.model_dump_json() if as_json else plain("\n".join(lines)))
