"""Captioned files, from a table or from a folder whose sub-folders' names are the captions."""

import math
import os
from collections.abc import Iterator, Mapping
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
# Items' keys may stand in for files, and `classify` writes its captions under "label".
_OTHER_HEADINGS: tuple[dict[str, tuple[str]], ...] = (
    {},
    {"file": ("key",)},
    {"caption": ("label",)},
    {"file": ("key",), "caption": ("label",)},
)
TEST_SPLITS = ("test", "testing")
_SPLITS = {"train", "training", "val", "valid", "validation", "dev", *TEST_SPLITS}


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

    split: str = ""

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


def _from_folder(folder: Path, split: str = "") -> list[Pair]:
    """Sub-folders that are all named like `train` and `test` are splits, with classes inside."""
    directories = sorted(list_directory(str(folder.resolve())).directories)
    names = [os.path.basename(directory) for directory in directories]
    if not split and len(names) > 1 and _SPLITS.issuperset(map(str.lower, names)):
        return [pair for name in names for pair in _from_folder(folder / name, name.lower())]
    return [
        Pair(Path(path), printable(name), written=path, split=split)
        for name, directory in zip(names, directories, strict=True)
        for path in photo_files_under(directory)
    ]


def _rows_of(table: Path) -> Iterator[Row]:
    errors = []
    for headings in _OTHER_HEADINGS:
        try:
            return read_table(table, {**_COLUMNS, **headings})
        except LikenessError as error:
            errors.append(error)
    raise errors[0]


def _from_row(row: Row) -> Pair:
    for column in _COLUMNS:
        if not row.cells[column].strip("./\0"):
            raise row.unusable(f"its {column} is empty. Fill it in or remove the row.")
    written = row.cells["file"].replace("\\", "/")
    file = row.table.parent / os.path.expanduser(written)
    photo_id, split = row.cells.get("id", ""), row.cells.get("split", "").lower()
    return Pair(file, row.cells["caption"], _relevance(row), written, row.line, photo_id, split)


def _relevance(row: Row) -> float:
    cell = row.cells.get("relevance") or "1"
    try:
        relevance = float(cell.replace(",", "."))
    except ValueError:
        relevance = math.nan
    if not 0 <= relevance <= 1000:
        raise row.unusable(f"the relevance {cell!r} should be a number from 0 (wrong) to 1000.")
    return relevance
