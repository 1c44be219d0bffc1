"""Conditions on items' metadata, and the terms and numbers under which the catalog finds it."""

import operator
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal

from indexer.catalog.terms import Value, number_in, value_term

Comparison = Literal["<", "<=", ">", ">="]
Unit = Literal["number", "day", "instant"]
"""A date is kept as the day written in it and as an instant, so that either can bound it."""

Metadata = Mapping[str, Any]

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.{0,24})?")


@dataclass(frozen=True)
class OneOf:
    """The field has one of the values. Negated: the field is there, and has none of them."""

    field: str
    values: tuple[str, ...]
    negated: bool = False

    @cached_property
    def terms(self) -> list[str]:
        """`10` stands for the text and for the number."""
        as_numbers = [number for number in map(number_in, self.values) if number is not None]
        return [value_term(self.field, value) for value in (*self.values, *as_numbers)]

    def accepts(self, value: Value) -> bool:
        return (value_term(self.field, value) in self.terms) != self.negated


@dataclass(frozen=True)
class Bound:
    field: str
    comparison: Comparison
    value: float
    unit: Unit = "number"

    @property
    def quantity(self) -> str:
        return _quantity_name(self.field, self.unit)

    def accepts(self, value: Value) -> bool:
        number = _measures(value).get(self.unit)
        return number is not None and _COMPARE[self.comparison](number, self.value)


Condition = OneOf | Bound


def field_in(metadata: Metadata, field: str) -> Any:
    """A field's name ignores case."""
    wanted = field.casefold()
    return next((value for name, value in metadata.items() if name.casefold() == wanted), None)


def values_of(value: Any) -> list[Value]:
    """A list's elements, or the one value. Null is no value."""
    return [
        single for single in (value if isinstance(value, list) else [value]) if single is not None
    ]


def group_of(metadata: Metadata, field: str) -> str | None:
    """The same for items whose field has the same values. None if it has no value."""
    terms = {value_term(field, value) for value in values_of(field_in(metadata, field))}
    return " ".join(sorted(terms)) or None


def field_term(field: str) -> str:
    """The term of every item that has the field. No field's own name has a colon."""
    return value_term(f"{field}:", "")


def item_word_term(word: str) -> str:
    """A word of an item's key or metadata, as opposed to one of its file's path or captions."""
    return f"§w{word}"


def metadata_terms(metadata: Metadata) -> Iterator[str]:
    for field, value in metadata.items():
        if value is not None:
            yield field_term(field)
            yield from (value_term(field, single) for single in values_of(value))


def quantities_in(metadata: Metadata) -> set[tuple[str, float]]:
    """What bounds compare: each number and date, under the name in `Bound.quantity`."""
    return {
        (_quantity_name(field, unit), number)
        for field, value in metadata.items()
        for single in values_of(value)
        for unit, number in _measures(single).items()
    }


def moment_in(text: str) -> datetime | None:
    """An ISO 8601 date, with or without a time. With no zone it counts as UTC."""
    if _ISO_DATE.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def _measures(value: Value) -> dict[Unit, float]:
    if (number := number_in(value)) is not None:
        return {"number": float(number)}
    if isinstance(value, str) and (moment := moment_in(value)):
        return {"day": moment.toordinal(), "instant": moment.timestamp()}
    return {}


def _quantity_name(field: str, unit: Unit) -> str:
    return field.casefold() if unit == "number" else f"{field.casefold()}:{unit}"
