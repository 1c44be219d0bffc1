"""Reads a table as people save it: any common separator, header case, title or empty rows."""

import csv
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from indexer.errors import LikenessError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_FORMULA_STARTS = ("'", "=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Row:
    table: Path
    line: int
    cells: dict[str, str]

    def unusable(self, why: str) -> LikenessError:
        return LikenessError(f"{self.table}, line {self.line}: {why}")


def read_table(path: Path, required: Mapping[str, Collection[str]]) -> Iterator[Row]:
    """The rows under the header. `required` gives the headings that each needed column may have.

    Those columns' cells are under their own names, and all others under their lower-case heading.
    """
    names = {heading: name for name, headings in required.items() for heading in headings}
    lines = lines_of(path)
    for number, line in enumerate(lines[:_HEADER_WITHIN], 1):
        for separator in _SEPARATORS:
            headings = [cell.strip(' "\n').lower() for cell in line.split(separator)]
            columns = [names.get(heading, heading) for heading in headings]
            if required.keys() <= set(columns):
                return _rows(path, lines, number, separator, columns)
    wanted = " and ".join(
        " or ".join(map(repr, list(choices)[:2])) for choices in required.values()
    )
    raise LikenessError(f"{path} has no header row with the columns {wanted}. Add one.")


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def lines_of(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.readlines()
    except OSError as error:
        raise LikenessError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise LikenessError(
            f"{path} is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8'."
        ) from None


def _rows(
    path: Path, lines: list[str], header: int, separator: str, columns: list[str]
) -> Iterator[Row]:
    if twice := {name for name in columns if name and columns.count(name) > 1}:
        raise Row(path, header, {}).unusable(f"two columns are both '{twice.pop()}'. Remove one.")
    reader = csv.reader(lines[header:], delimiter=separator, skipinitialspace=True, strict=True)
    line = header + 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            padded = cells + [""] * (len(columns) - len(cells))
            row = Row(path, line, dict(zip(columns, padded, strict=False)))
            if any(padded[len(columns) :]):
                raise row.unusable(
                    f"it has more cells than the header. Put text with a {separator!r} in quotes."
                )
            if any(cells):
                yield row
            line = header + reader.line_num + 1
    except csv.Error as error:
        raise Row(path, line, {}).unusable(f"its quotes do not match ({error}).") from None
