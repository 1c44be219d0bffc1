"""Reads a date from the start of some words: `2 May 2019`, `last summer`, `2018 to 2020`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from service.search.understanding import periods
from service.search.understanding.calendar_names import HOLIDAYS, MONTHS, SEASON_NAMES
from service.search.understanding.periods import Period, between, calendar_period

Reading = tuple[Period, int]
"""A period, and how many words name it."""

LONGEST_DATE = 12

_EARLIEST = date(1820, 1, 1)
_YEAR = re.compile(r"(?:18[2-9]|19[0-9]|20[0-9])[0-9]")
_DAY = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th|er)?")
_DECADE = re.compile(r"(18|19|20)?([0-9]0)s")
_YEAR_FIRST = re.compile(
    rf"({_YEAR.pattern})[-/.年](?:([0-9]{{1,2}})(?:[-/.月](?:([0-9]{{1,2}})日?)?)?)?"
)
_YEAR_LAST = re.compile(rf"(?:([0-9]{{1,2}})([-/.]))?([0-9]{{1,2}})[-/.]({_YEAR.pattern})")
_DASH = re.compile("[-\u2013]")
_UNTIL = ("to", "until", "till", "through", "-", "\u2013", "bis")
_DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "month": 31, "year": 366}
_NUMBERS = {"a": 1} | {
    name: number
    for number, name in enumerate("one two three four five six seven eight nine ten".split(), 1)
}


def read_date(words: Sequence[str], today: date) -> Reading | None:
    """`words` are in lower case."""
    padded = [*words[:LONGEST_DATE], *[""] * LONGEST_DATE]
    with suppress(ValueError, OverflowError):  # Such as 30 February.
        return _open_range(padded, today) or _range(padded, today)
    return None


def _open_range(words: list[str], today: date) -> Reading | None:
    if words[0] not in ("before", "until", "after", "since"):
        return None
    if not (reading := _single(words[1:], today)) or not (days := reading[0].days):
        return None
    # To the end of this decade, so that the range needs no single months or days.
    end, one_day = date(today.year // 10 * 10 + 9, 12, 31), timedelta(days=1)
    first, last = {
        "before": (_EARLIEST, days[0] - one_day),
        "until": (_EARLIEST, days[1]),
        "after": (days[1] + one_day, end),
        "since": (days[0], end),
    }[words[0]]
    return replace(between(first, last), label=f"{words[0]} {reading[0].label}"), reading[1] + 1


def _range(words: list[str], today: date) -> Reading | None:
    if len(halves := _DASH.split(words[0])) == 2 and all(
        half in MONTHS or _YEAR.fullmatch(half) for half in halves
    ):
        reading = _range([halves[0], "to", halves[1], *words[1:]], today)
        return (reading[0], reading[1] - 2) if reading and reading[1] > 2 else None
    skipped = int(words[0] == "between")
    if not (start := _single(words[skipped:], today)):
        return None
    joint = skipped + start[1]
    is_range = words[joint] in (("and",) if skipped else _UNTIL)
    end = _single(words[joint + 1 :], today) if is_range else None
    if end and (period := _joined(start[0], end[0])):
        return period, joint + 1 + end[1]
    return None if skipped else start


def _joined(start: Period, end: Period) -> Period | None:
    if start.month and end.month and not (start.day or end.day):
        return periods.months_of_any_year(start.month, end.month)
    if start.month and end.days:
        last = end.days[1]
        start = calendar_period(last.year - (start.month > last.month), start.month, start.day)
    elif end.month and start.days:
        first = start.days[0]
        end = calendar_period(first.year + (end.month < first.month), end.month, end.day)
    if start.days and end.days:
        return between(min(start.days[0], end.days[0]), max(start.days[1], end.days[1]))
    return None


def _single(words: list[str], today: date) -> Reading | None:
    return _relative(words, today) or _named(words) or _in_digits(words, today)


def _in_digits(words: list[str], today: date) -> Reading | None:
    word = words[0]
    if _YEAR.fullmatch(word):
        following = _named(words[1:], int(word)) if _is_name(words[1]) else None
        if following and not _YEAR.fullmatch(words[following[1]]):
            return following[0], following[1] + 1
        return calendar_period(int(word)), 1
    if found := _DECADE.fullmatch(word):
        century = found[1] or ("20" if 2000 + int(found[2]) <= today.year else "19")
        first = int(century + found[2])
        return between(date(first, 1, 1), date(first + 9, 12, 31)), 1
    if found := _YEAR_FIRST.fullmatch(word):
        return calendar_period(*(int(part) for part in found.groups() if part)), 1
    if found := _YEAR_LAST.fullmatch(word):
        year, second = int(found[4]), int(found[3])
        if not found[1]:
            return calendar_period(year, second), 1
        if second > 12:
            return calendar_period(year, int(found[1]), second), 1
        period = calendar_period(year, second, first := int(found[1]))
        if found[2] == "/" and second != first <= 12:  # It may be written the American way.
            other = calendar_period(year, first, second)
            period = Period(f"{period.label} or {other.label}", period.phrases + other.phrases)
        return period, 1
    return None


def _is_name(word: str) -> bool:
    """After a year, only a word that can hardly be anything else: not `2019 march`."""
    return word not in ("march", "fall", "mar", "mars", "mayo") and not _DAY.fullmatch(word)


def _named(words: list[str], year: int | None = None) -> Reading | None:
    """A season, a holiday, a month or a day of one, with its year if that follows."""

    def year_at(position: int) -> tuple[int | None, int]:
        after = position + (words[position] in ("of", "de"))
        return (int(words[after]), after + 1) if _YEAR.fullmatch(words[after]) else (year, position)

    if season := SEASON_NAMES.get(words[0]):
        year, length = year_at(1)
        return periods.season_period(season, year), length
    if name := _holiday(words):
        year, length = year_at(len(name))
        return periods.holiday_period(" ".join(name).title(), HOLIDAYS[name], year), length
    if day := _DAY.fullmatch(words[0]):
        position = 1 + (words[1] in ("of", "de"))
        month, length = MONTHS.get(words[position]), position + 1
    else:
        day = _DAY.fullmatch(words[1])
        month, length = MONTHS.get(words[0]), 1 + bool(day)
    if month is None:
        return None
    year, length = year_at(length)
    return calendar_period(year, month, int(day[1]) if day else None), length


def _holiday(words: list[str]) -> tuple[str, ...] | None:
    return next((name for name in HOLIDAYS if tuple(words[: len(name)]) == name), None)


def _relative(words: list[str], today: date) -> Reading | None:
    if words[0] in ("today", "yesterday"):
        return periods.unit_ago("day", int(words[0] == "yesterday"), today), 1
    if words[2] == "ago" and (amount := _amount(words)):
        return periods.unit_ago(*amount, today), 3
    if words[0] in ("last", "past") and (amount := _amount(words[1:])):
        return between(today - timedelta(days=_DAYS_IN[amount[0]] * amount[1]), today), 3
    if words[0] not in ("last", "this"):
        return None
    finished = words[0] == "last"
    if words[1] in _DAYS_IN and words[1] != "day":
        return periods.unit_ago(words[1], int(finished), today), 2
    if season := SEASON_NAMES.get(words[1]):
        return periods.recent_season(season, today, finished), 2
    if name := _holiday(words[1:]):
        return periods.recent_holiday(HOLIDAYS[name], today), 1 + len(name)
    if month := MONTHS.get(words[1]):
        return calendar_period(today.year - (month + finished > today.month), month), 2
    return None


def _amount(words: list[str]) -> tuple[str, int] | None:
    """`3 weeks`, as its unit and count."""
    count = int(words[0]) if re.fullmatch("[0-9]{1,2}", words[0]) else _NUMBERS.get(words[0])
    unit = words[1].removesuffix("s")
    return (unit, count) if count and unit in _DAYS_IN else None
