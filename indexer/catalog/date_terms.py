"""A date as terms of the full-text index, so that `Portugal in May` is one lookup.

An entry holds its season, year, month and day in that order, as far as each is known. So any part
of a date is a phrase: `summer 2019`, `May 2019` and `25 December` alike.
"""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta

from indexer.catalog.filters import Phrase

SEASONS = ("winter", "spring", "summer", "autumn")

_MOST_SINGLE_YEARS = 12  # Beyond these, decades go by a prefix, which is slower to look up.


def date_terms(day: date | None, precision: str | None, latitude: float | None) -> Phrase:
    """A photo with no position is taken to be from the northern hemisphere."""
    if day is None:
        return ()
    if precision == "year":
        return date_phrase(day.year)
    season = season_of(day.month, southern=latitude is not None and latitude < 0)
    return date_phrase(day.year, day.month, None if precision == "month" else day.day, season)


def season_of(month: int, southern: bool = False) -> str:
    return SEASONS[(month // 3 + 2 * southern) % 4]


def date_phrase(
    year: int | None = None,
    month: int | None = None,
    day: int | None = None,
    season: str | None = None,
) -> Phrase:
    parts = ("s", season), ("y", year), ("m", month), ("d", day)
    return tuple(f"§t{sign}{part}" for sign, part in parts if part is not None)


def phrases_between(first: date, last: date) -> Iterator[Phrase]:
    """The fewest that cover these days, both included."""
    by_decade = last.year - first.year > _MOST_SINGLE_YEARS
    while first <= last:
        year, month = first.year, first.month
        starts_year = (month, first.day) == (1, 1)
        if by_decade and starts_year and year % 10 == 0 and (end := date(year + 9, 12, 31)) <= last:
            yield (f"§ty{year // 10}*",)
        elif starts_year and (end := date(year, 12, 31)) <= last:
            yield date_phrase(year)
        elif first.day == 1 and (end := last_of_month(year, month)) <= last:
            yield date_phrase(year, month)
        else:
            end = first
            yield date_phrase(year, month, first.day)
        first = end + timedelta(days=1)


def last_of_month(year: int, month: int) -> date:
    return date(year, month, monthrange(year, month)[1])
