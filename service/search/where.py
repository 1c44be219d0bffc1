"""Reads conditions on metadata. All must hold, so adding one never widens a search."""

import calendar
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import cast

from indexer.catalog.conditions import Bound, Comparison, Condition, OneOf, moment_in

MOST_VALUES = 200

_CONDITION = re.compile(r"([^:=<>\0]+?)(:|!=|=|<=|>=|<|>)(.*)", re.DOTALL)
_BETWEEN_VALUES = re.compile(r"(?<!\\)\|")
_PERIOD = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")


def parse_where(written: Sequence[str]) -> tuple[Condition, ...]:
    conditions = tuple(map(_condition, written))
    if sum(len(rule.values) for rule in conditions if isinstance(rule, OneOf)) > MOST_VALUES:
        raise ValueError(f"lists more than the limit of {MOST_VALUES} values")
    return conditions


def days_in(period: str) -> tuple[date, date] | None:
    """The first and last day of `2019`, `2019-07` or `2019-07-14`."""
    if match := _PERIOD.fullmatch(period):
        year, month, day = match.groups()
        with suppress(ValueError):
            first, last_month = date(int(year), int(month or 1), int(day or 1)), int(month or 12)
            last_day = int(day or calendar.monthrange(first.year, last_month)[1])
            return first, date(first.year, last_month, last_day)
    return None


def _condition(written: str) -> Condition:
    """After a colon, nothing is special."""
    if not (match := _CONDITION.fullmatch(written)):
        raise ValueError(
            f"{written[:40]!r} should read FIELD:VALUE, FIELD=A|B, FIELD!=A or FIELD<=NUMBER"
        )
    field, operator, value = match.groups()
    if operator == ":":
        return OneOf(field, (value,))
    if operator in ("=", "!="):
        values = tuple(one.replace("\\|", "|") for one in _BETWEEN_VALUES.split(value))
        return OneOf(field, values, negated=operator == "!=")
    if (bound := _bound(field, cast(Comparison, operator), value)) is None:
        raise ValueError(f"{written[:40]!r} should end in a number, or a date such as 2026-03-01")
    return bound


def _bound(field: str, comparison: Comparison, value: str) -> Bound | None:
    with suppress(ValueError):
        return Bound(field, comparison, number) if math.isfinite(number := float(value)) else None
    if days := days_in(value):
        return Bound(field, comparison, days[comparison in ("<=", ">")].toordinal(), "day")
    if moment := moment_in(value):
        return Bound(field, comparison, moment.timestamp(), "instant")
    return None
