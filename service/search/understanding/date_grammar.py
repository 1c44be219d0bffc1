"""Reads a date from the start of some words: `2 May 2019`, `last summer`, `2018 to 2020`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from indexer.catalog.date_terms import last_of_month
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
_TWO_YEARS = re.compile(rf"({_YEAR.pattern})[-/\u2013]({_YEAR.pattern}|[0-9]{{2}})")
_TWO_DAYS = rf"{_DAY.pattern} ?(?:{'|'.join(_UNTIL)}) ?{_DAY.pattern}"
_DAYS_OF_A_MONTH = re.compile(
    rf"(?:(?P<before>\w+) )?{_TWO_DAYS} (?:of )?(?:(?P<after>\w+) )??(?P<year>{_YEAR.pattern})(?= )"
)
_OPENINGS = {
    "before": "before,prior to,earlier than,older than",
    "until": "until,till,up to,up until",
    "after": "after,later than,newer than",
    "since": "since",
}
_CLOSINGS = {"since": "onwards,onward,and later,or later", "until": "and earlier,or earlier"}
_PARTS_OF_A_YEAR = {"early": (1, 5), "mid": (4, 9), "late": (8, 12)}
_DECADES = {
    name: f"19{tens}0s"
    for tens, name in enumerate("forties fifties sixties seventies eighties nineties".split(), 4)
}
_DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "month": 30.5, "year": 366}
_NUMBERS = {"a": 1} | {
    name: number
    for number, name in enumerate("one two three four five six seven eight nine ten".split(), 1)
}


def read_date(words: Sequence[str], today: date) -> Reading | None:
    """`words` are in lower case."""
    padded = [*words[:LONGEST_DATE], *[""] * LONGEST_DATE]
    with suppress(ValueError, OverflowError):  # Such as 30 February.
        return (
            _open_range(padded, today)
            or _days_of_a_month(padded)
            or _sharing_a_part(padded)
            or _range(padded, today)
        )
    return None


def _open_range(words: list[str], today: date) -> Reading | None:
    side, opening = _side_named(words, _OPENINGS)
    if not (reading := _single(words[opening:], today)) or not (days := reading[0].days):
        return None
    side, extra = (side, opening) if side else _side_named(words[reading[1] :], _CLOSINGS)
    if not side:
        return None
    # To the end of this decade, so that the range needs no single months or days.
    end, one_day = date(today.year // 10 * 10 + 9, 12, 31), timedelta(days=1)
    first, last = {
        "before": (_EARLIEST, days[0] - one_day),
        "until": (_EARLIEST, days[1]),
        "after": (days[1] + one_day, end),
        "since": (days[0], end),
    }[side]
    return replace(between(first, last), label=f"{side} {reading[0].label}"), reading[1] + extra


def _side_named(words: list[str], wordings: dict[str, str]) -> tuple[str, int]:
    """Which side of a date the first words ask for, if any, and how many words say so."""
    for side, listed in wordings.items():
        for wording in map(str.split, listed.split(",") if words[0] in listed else ()):
            if words[: len(wording)] == wording:
                return side, len(wording)
    return "", 0


def _days_of_a_month(words: list[str]) -> Reading | None:
    """`1-5 May 2019`, or `May 1 to 5, 2019`."""
    found = _DAYS_OF_A_MONTH.match(" ".join(words))
    if not found or not (month := MONTHS.get((found["before"] or "") + (found["after"] or ""))):
        return None
    first, last = sorted(date(int(found["year"]), month, int(day)) for day in found.group(2, 3))
    return between(first, last), len(found[0].split())


def _sharing_a_part(words: list[str]) -> Reading | None:
    """`May or August 2019` shares its year, and `summer 2019 and 2020` its season."""
    if not (first := _named(words)) or words[joint := first[1]] not in ("and", "or"):
        return None
    rest = words[joint + 1 :]
    if first[0].days and _YEAR.fullmatch(rest[0]) and not _named(rest[1:]):
        again = _named([*words[: joint - 1], *rest])
        return again and (periods.either(first[0], again[0]), joint + 2)
    if not first[0].days and (second := _named(rest)) and second[0].days:
        dated = _named(words, int(rest[second[1] - 1]))
        return dated and (periods.either(dated[0], second[0]), joint + 1 + second[1])
    return None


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
    if words[0] in _PARTS_OF_A_YEAR and words[1] not in _PARTS_OF_A_YEAR:
        return _part_of(words, today)
    return _relative(words, today) or _named(words) or _in_digits(words, today)


def _part_of(words: list[str], today: date) -> Reading | None:
    """`early 2020`. Nobody says where such a part ends, so of other periods it takes the whole."""
    if not (whole := _single(words[1:], today)):
        return None
    if whole[1] > 1 or not _YEAR.fullmatch(words[1]):
        return whole[0], whole[1] + 1
    year, (first, last) = int(words[1]), _PARTS_OF_A_YEAR[words[0]]
    return between(date(year, first, 1), last_of_month(year, last)), 2


def _two_years(word: str) -> tuple[int, int] | None:
    """`2018/2019` or `2018-19`."""
    if not (found := _TWO_YEARS.fullmatch(word)):
        return None
    first, last = int(found[1]), int(found[1][: 4 - len(found[2])] + found[2])
    return (first, last) if first < last else None


def _in_digits(words: list[str], today: date) -> Reading | None:
    word = words[0]
    if _YEAR.fullmatch(word):
        following = _named(words[1:], int(word)) if _is_name(words[1]) else None
        if following and not _YEAR.fullmatch(words[following[1]]):
            return following[0], following[1] + 1
        return calendar_period(int(word)), 1
    if (years := _two_years(word)) and (len(word) > len("2011-12") or years[1] % 100 > 12):
        return between(date(years[0], 1, 1), date(years[1], 12, 31)), 1
    if found := _DECADE.fullmatch(_DECADES.get(word, word)):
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
        if (years := _two_years(words[1])) and years[1] == years[0] + 1:
            return periods.season_across(season, years[0]), 2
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
    if words[0] == "past" and words[1] in ("week", "month", "year"):
        return between(today - timedelta(days=_DAYS_IN[words[1]]), today), 2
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
