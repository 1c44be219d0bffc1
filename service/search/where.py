"""Reads conditions on metadata. All must hold, so adding one never widens a search."""

import math
import re
from collections.abc import Sequence
from typing import cast

from indexer.catalog.filters import Comparison

MOST_VALUES = 200

_CONDITION = re.compile(r"([^:=<>\0]+)(:|=|<=|>=|<|>)(.*)", re.DOTALL)
_BETWEEN_VALUES = re.compile(r"(?<!\\)\|")


def parse_where(
    conditions: Sequence[str],
) -> tuple[tuple[tuple[str, tuple[str, ...]], ...], tuple[tuple[str, Comparison, float], ...]]:
    """The values that fields may have, and their bounds. After a colon, nothing is special."""
    one_of: list[tuple[str, tuple[str, ...]]] = []
    bounds, equal_to = [], dict[str, str]()
    for condition in conditions:
        if not (match := _CONDITION.fullmatch(condition)):
            raise ValueError(
                f"where {condition[:40]!r} should read FIELD:VALUE, FIELD=A|B or FIELD<=NUMBER"
            )
        field, operator, value = match.groups()
        if operator == ":":
            if equal_to.setdefault(field.casefold(), value) != value:
                raise ValueError(
                    f"no item has two values of {field!r}. For either, write {field}=A|B"
                )
            one_of.append((field, (value,)))
        elif operator == "=":
            one_of.append(
                (field, tuple(it.replace("\\|", "|") for it in _BETWEEN_VALUES.split(value)))
            )
        else:
            bounds.append((field, cast(Comparison, operator), _number(condition, value)))
    if sum(len(values) for _, values in one_of) > MOST_VALUES:
        raise ValueError(f"where lists more than the limit of {MOST_VALUES} values")
    return tuple(one_of), tuple(bounds)


def _number(condition: str, text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ValueError(f"where {condition[:40]!r} should end in a number")
