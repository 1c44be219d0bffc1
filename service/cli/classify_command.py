import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from indexer.errors import LikenessError
from service.cli.filter_options import with_filters
from service.cli.options import JsonOption, LibraryOption, open_library, preload_encoder

if TYPE_CHECKING:
    from indexer.library import Library
    from service.embeddings.classification import Labels


@with_filters
def classify(
    filters: dict[str, Any],
    label: Annotated[list[str], Option(help="A label, caption or prompt; repeat it.")],
    path: Annotated[
        Path | None,
        Argument(
            metavar="[FILE|FOLDER]", help="A picture, or an indexed folder. Default: the library."
        ),
    ] = None,
    template: Annotated[
        list[str] | None, Option(help="A sentence for each label, as 'a photo of a {}'.")
    ] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print a table of each file's label.")] = False,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Rank your own labels for a picture, or give each photo in a folder its best one."""
    is_picture = path is not None and path.expanduser().is_file()
    encoder = preload_encoder(directory, texts=True, pictures=is_picture)
    from service.embeddings.classification import Labels

    question = Labels(labels=label, templates=template or [])
    if as_csv and as_json:
        raise LikenessError("Choose one of --csv and --json.")
    if path and (path := path.expanduser()).is_dir() and "folder" not in filters:
        filters["folder"], path = str(path.resolve()), None
    if path and path.exists() and (filters or as_csv):
        raise LikenessError("--csv and filters go with one folder, or with the whole library.")
    with open_library(directory, encoder) as library:
        if path:
            _print_ranked_labels(library, path, question, as_json)
        else:
            _print_table(library, filters, question, as_csv, as_json)


def _print_ranked_labels(library: "Library", file: Path, question: "Labels", as_json: bool) -> None:
    from service.console import plain
    from service.embeddings import classification
    from service.input_picture import InputPicture

    found = classification.classify(library, InputPicture.at(file), question)
    lines = [f"{each.probability:6.1%}  {each.score:.3f}  {each.label}" for each in found.labels]
    print(found.model_dump_json() if as_json else plain("\n".join(lines)))


def _print_table(
    library: "Library", filters: dict[str, Any], question: "Labels", as_csv: bool, as_json: bool
) -> None:
    from service.console import plain, say
    from service.embeddings import label_table
    from service.search.requests import Filters

    photos = label_table.label_photos(library, Filters(**filters), question)
    if as_json:
        print(label_table.as_json(photos))
    elif as_csv:
        table = label_table.as_csv(photos)
        print(plain(table) if sys.stdout.isatty() else table, end="")
    else:
        width = max(map(len, question.labels))
        for photo in photos:
            line = f"{photo.probability:6.1%}  {photo.label:{width}}  {photo.key or photo.path}"
            print(line if line.isprintable() else plain(line))
    if "folder" in filters and (new := label_table.count_unindexed(library, filters["folder"])):
        say(f"Not in the library, so not labelled: {new:,} files. `likeness index` adds them.")
