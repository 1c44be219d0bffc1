"""Captioned files, from a table or from a folder whose sub-folders' names are the captions."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from indexer.datasets.csv_tables import Row, read_table
from indexer.errors import LikenessError
from indexer.ingest.directory_listing import list_directory, photo_files_under
from indexer.system.paths import printable

_COLUMNS = {
    "file": ("file", "path", "filename", "file name", "file_name", "image", "photo"),
    "caption": ("caption", "query", "text"),
}


@dataclass(frozen=True)
class Pair:
    file: Path
    caption: str
    relevance: float = 1.0
    written: str = ""
    """The file as its table names it."""

    line: int | None = None
    photo_id: str = ""
    """From an `id` column, as the page exports. It finds a photo whose file has moved."""

    @property
    def label(self) -> str:
        return f"{self.written} (line {self.line})" if self.line else printable(str(self.file))


def read_pairs(source: Path) -> list[Pair]:
    source = source.expanduser()
    if source.is_dir():
        pairs = _from_folder(source)
        remedy = "Put photos in sub-folders that are named for what they show."
    else:
        pairs = [_from_row(row) for row in _rows_of(source)]
        remedy = "Add a row for each file under the header."
    if not pairs:
        raise LikenessError(f"{source} has no captioned photos. {remedy}")
    return pairs


def ending_in(pair: Pair, by_name: Mapping[str, list[str]]) -> list[str]:
    """Among paths listed under their file names, those that end as the pair's does."""
    ending = PurePath(pair.written).parts
    return [
        path for path in by_name.get(ending[-1], []) if Path(path).parts[-len(ending) :] == ending
    ]


def _from_folder(folder: Path) -> list[Pair]:
    return [
        Pair(Path(path), printable(os.path.basename(directory)), written=path)
        for directory in sorted(list_directory(str(folder.resolve())).directories)
        for path in photo_files_under(directory)
    ]


def _rows_of(table: Path) -> Iterator[Row]:
    """Items' keys may stand in for files."""
    try:
        return read_table(table, _COLUMNS)
    except LikenessError:
        with suppress(LikenessError):
            return read_table(table, {**_COLUMNS, "file": ["key"]})
        raise


def _from_row(row: Row) -> Pair:
    for column in _COLUMNS:
        if not row.cells[column].strip("./\0"):
            raise row.unusable(f"its {column} is empty. Fill it in or remove the row.")
    written = row.cells["file"].replace("\\", "/")
    file = row.table.parent / os.path.expanduser(written)
    return Pair(
        file, row.cells["caption"], _relevance(row), written, row.line, row.cells.get("id", "")
    )


def _relevance(row: Row) -> float:
    cell = row.cells.get("relevance") or "1"
    try:
        relevance = float(cell.replace(",", "."))
    except ValueError:
        relevance = math.nan
    if not 0 <= relevance <= 1000:
        raise row.unusable(f"the relevance {cell!r} should be a number from 0 (wrong) to 1000.")
    return relevance
