"""Spans of time that a query can name, each with the phrases that its photos' entries hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from indexer.catalog.date_terms import date_phrase, last_of_month, phrases_between, season_of
from indexer.catalog.filters import Phrase
from service.search.understanding.calendar_names import ENGLISH_MONTHS

Days = tuple[date, date]
"""The first and the last."""


@dataclass(frozen=True)
class Period:
    label: str
    phrases: tuple[Phrase, ...]
    days: Days | None = None
    """None for one that comes round every year."""

    month: int | None = None
    day: int | None = None
    """These two are kept for a range that gives its year only once: `June to August 2019`."""


def between(first: date, last: date) -> Period:
    start, end = first.isoformat(), last.isoformat()
    if first.day == 1 and last == last_of_month(last.year, last.month):
        length = 4 if (first.month, last.month) == (1, 12) else 7
        start, end = start[:length], end[:length]
    label = start if start == end else f"{start} to {end}"
    return Period(label, tuple(phrases_between(first, last)), (first, last))


def calendar_period(year: int | None, month: int | None = None, day: int | None = None) -> Period:
    """Raises ValueError for a day that does not exist."""
    if year is None and month is not None:
        date(2000, month, day or 1)  # A leap year.
        label = f"{day or ''} {ENGLISH_MONTHS[month - 1]}".strip()
        return Period(label, (date_phrase(None, month, day),), None, month, day)
    first = date(year or 0, 1 if month is None else month, 1 if day is None else day)
    return between(first, first if day else last_of_month(first.year, month or 12))


def months_of_any_year(first: int, last: int) -> Period:
    months = [(first - 1 + step) % 12 + 1 for step in range((last - first) % 12 + 1)]
    label = f"{ENGLISH_MONTHS[first - 1]} to {ENGLISH_MONTHS[last - 1]}"
    return Period(label, tuple(date_phrase(month=month) for month in months))


def season_period(season: str, year: int | None) -> Period:
    """A winter's year may be that of its December or of its January, so it takes in both."""
    if year is None:
        return Period(season, (date_phrase(season=season),))
    return _season_within(season, month_start(date(year, 1, 1), 0), 14, f"{season} {year}")


def season_across(season: str, year: int) -> Period:
    """`winter 2019/20`, given the first of its years."""
    return _season_within(season, date(year, 6, 1), 12, f"{season} {year}/{year + 1}")


def either(first: Period, second: Period) -> Period:
    days = [*(first.days or ()), *(second.days or ())]
    label = f"{first.label} or {second.label}"
    return Period(label, first.phrases + second.phrases, (min(days), max(days)))


def recent_season(season: str, today: date, finished: bool) -> Period:
    """Any twelve months that start with a season hold each season once, in either hemisphere."""
    start = month_start(today, -(today.month % 3) - (12 if finished else 9))
    return _season_within(season, start, 12, None)


def holiday_period(name: str, days: Sequence[tuple[int, int]], year: int | None) -> Period:
    if year is None:
        return Period(name, tuple(date_phrase(None, *day) for day in days))
    if days[0] > days[-1]:  # The new year of 2020 may be at either end of it.
        turns = [date(year - 1, *days[0]), date(year, *days[-1])]
        turns += [date(year, *days[0]), date(year + 1, *days[-1])]
        phrases = tuple(date_phrase(day.year, day.month, day.day) for day in turns)
        return Period(f"{name} {year}", phrases, (turns[0], turns[-1]))
    return between(date(year, *days[0]), date(year, *days[-1]))


def recent_holiday(days: Sequence[tuple[int, int]], today: date) -> Period:
    year = today.year - (date(today.year, *days[0]) > today)
    return between(date(year, *days[0]), date(year + (days[0] > days[-1]), *days[-1]))


def unit_ago(unit: str, count: int, today: date) -> Period:
    """The whole day, week, weekend, month or year that lies so many before the present one."""
    monday = today - timedelta(days=today.weekday(), weeks=count)
    if unit == "year":
        return calendar_period(today.year - count)
    if unit == "month":
        first = month_start(today, -count)
        return calendar_period(first.year, first.month)
    if unit == "day":
        return between(today - timedelta(days=count), today - timedelta(days=count))
    return between(monday + timedelta(days=5 * (unit == "weekend")), monday + timedelta(days=6))


def month_start(day: date, months_later: int) -> date:
    year, month = divmod(12 * day.year + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def _season_within(season: str, start: date, count: int, label: str | None) -> Period:
    months = [month_start(start, step) for step in range(count)]
    northern = [month for month in months if season_of(month.month) == season]
    southern = [month for month in months if season_of(month.month, southern=True) == season]
    phrases = (date_phrase(month.year, month.month, season=season) for month in northern + southern)
    days = northern[0], last_of_month(northern[-1].year, northern[-1].month)
    return Period(label or f"{season} {northern[0].year}", tuple(phrases), days)
