"""Commands that hide photos and bring them back. Neither touches a file."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument

from indexer.errors import LikenessError
from service.cli.options import JsonOption, LibraryOption, open_library

Files = Annotated[list[Path], Argument(metavar="FILE...", help="Photos' files, or their ids.")]


def hide(files: Files, as_json: JsonOption = False, directory: LibraryOption = None) -> None:
    """Leave photos out of searches. Their files stay as they are."""
    from indexer.maintenance.photo_deletion import hide_photo
    from service.browsing.hiding import is_hidden, photo_in

    with open_library(directory) as library:
        photo_ids = list(dict.fromkeys(photo_in(library, file) for file in files))
        for photo_id in photo_ids:
            if not is_hidden(library, photo_id):
                hide_photo(library, photo_id)
    _report("hidden", photo_ids, as_json)


def restore(files: Files, as_json: JsonOption = False, directory: LibraryOption = None) -> None:
    """Bring hidden photos back."""
    from indexer.maintenance.photo_deletion import restore_photo
    from indexer.system.paths import printable
    from service.browsing.hiding import is_hidden, photo_in

    with open_library(directory) as library:
        photos = {photo_in(library, file): file for file in files}
        for photo_id, file in photos.items():
            if not is_hidden(library, photo_id):
                raise LikenessError(f"{printable(str(file))} is not hidden. Nothing was restored.")
        for photo_id in photos:
            restore_photo(library, photo_id)
    _report("restored", list(photos), as_json)


def _report(outcome: str, photo_ids: list[str], as_json: bool) -> None:
    photos = "1 photo" if len(photo_ids) == 1 else f"{len(photo_ids):,} photos"
    print(json.dumps({outcome: photo_ids}) if as_json else f"{photos} {outcome}.")
