"""Reads a table's column as numbers, truth values, lists or text, by looking at all its cells."""

import json
import logging
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from indexer.catalog.terms import Value

log = logging.getLogger(__name__)

_TRUTH = {"true": True, "false": False}
_CURRENCY = "$€£¥₹ "
_GROUPING = "\u00a0\u202f'"
# Not what a float would spoil: the zeros of a postcode, or the last digits of a long code.
_WRITTEN_WITH = {
    point: re.compile(
        rf"(-?(?:0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{other}'][0-9]{{3}}){{1,4}}))"
        rf"(?:[{point}]([0-9]{{1,15}})([eE][-+][0-9]{{1,2}})?)?"
    )
    for point, other in (".,", ",.")
}


def values_in(name: str, column: Iterable[str]) -> dict[str, Value | list[Value]]:
    """The value of each cell that is not just its text. A cell such as `n/a` stays text."""
    cells = set(filter(None, column))
    if all(cell.lower() in _TRUTH for cell in cells):
        return {cell: _TRUTH[cell.lower()] for cell in cells}
    if lists := {cell: values for cell in cells if (values := _list(cell)) is not None}:
        return dict(lists)
    figures = sorted(cell for cell in cells if any(map(str.isdigit, cell)))
    if 2 * len(figures) < len(cells):
        return {}
    by_point, by_comma = ({cell: _number(cell, mark) for cell in figures} for mark in ".,")
    whole = [numbers for numbers in (by_point, by_comma) if None not in numbers.values()]
    # 1.250 is what a program writes for one and a quarter. 1,250 could be either.
    unclear = [
        cell for cell in figures if "," in cell and len({numbers[cell] for numbers in whole}) > 1
    ]
    if whole and not unclear:
        return dict(whole[0])
    likelier = min(by_point, by_comma, key=lambda numbers: list(numbers.values()).count(None))
    odd = unclear or [cell for cell, number in likelier.items() if number is None]
    if unclear or 2 * len(odd) < len(figures):
        why = "could be more or less than a thousand" if unclear else "is not a plain number"
        log.warning("The column %r is kept as text, because %r %s.", name, odd[0], why)
    return {}


def _list(cell: str) -> list[Value] | None:
    """Written as in JSON: `["sale", "new"]`."""
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            values: list[Any] = json.loads(cell)
            if not any(isinstance(value, list | dict) for value in values):
                return values
    return None


def _number(cell: str, point: str) -> int | float | None:
    grouped = re.sub(f"[{_GROUPING}](?=[0-9]{{3}})", "'", cell)
    match = _WRITTEN_WITH[point].fullmatch(unicodedata.normalize("NFKC", grouped).strip(_CURRENCY))
    if match is None:
        return None
    whole = re.sub("[.,']", "", match[1])
    return float(f"{whole}.{match[2]}{match[3] or ''}") if match[2] else int(whole)
