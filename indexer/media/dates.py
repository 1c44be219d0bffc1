"""Dates as files write them: whole or partial, and local or with an offset from UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

Precision = Literal["year", "month", "day", "second"]
PRECISIONS: tuple[Precision, ...] = ("year", "month", "day", "second")

_DATE = re.compile(
    r"(\d{4})(?:\D(\d\d?)(?:\D(\d\d?)(?:\D+(\d\d?)\D(\d\d)(?:[:.](\d\d))?)?)?)?(?!\d)", re.ASCII
)
_OFFSET = re.compile(r"(?:^|:\d\d(?:\.\d+)? ?)(?:Z|([-+])([01]\d):?([0-5]\d)?)$")
_FIRST_PHOTOGRAPH = 1826
_MONTHS = (
    "january jan januar janvier enero gennaio janeiro januari",
    "february feb februar février febrero febbraio fevereiro februari",
    "march mar märz mars marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre diciembre dicembre dezembro",
)
MONTHS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}


class Dated(NamedTuple):
    start: datetime
    """With no time zone. For a year or a month, its first day."""
    precision: Precision


def dated(*parts: int | str | None) -> Dated | None:
    """From a year, month, day, hour, minute and second, of which the last may be left out.

    None if there is no such date, or no photo can have been taken then.
    """
    numbers = [int(part) for part in parts if part is not None]
    if numbers and _FIRST_PHOTOGRAPH <= numbers[0] <= datetime.now().year + 1:
        with suppress(ValueError):
            year, month, day, hour, minute, second = numbers + [0, 1, 1, 0, 0, 0][len(numbers) :]
            start = datetime(year, month, day, hour, minute, second)
            return Dated(start, PRECISIONS[min(len(numbers), 4) - 1])
    return None


def parse_date(text: str) -> Dated | None:
    """A date in EXIF's or ISO's form. An offset from UTC is dropped, not applied."""
    if not (match := _DATE.match(text)):
        return None
    year, month, day, *clock = match.groups()
    if day and not int(day):  # How scanning tools write that the day, or the month, is unknown.
        return dated(year, int(month) or None)
    return dated(year, month, day, *clock)


def local_time(text: str) -> datetime | None:
    found = parse_date(text)
    return found.start if found else None


def written(date: Dated) -> str:
    """In ISO's form, as far as it is known, so that `parse_date` gives it back."""
    return date.start.isoformat()[: (4, 7, 10, 19)[PRECISIONS.index(date.precision)]]


def offset_in(text: str) -> int | None:
    """Minutes east of UTC, from `-07:00`, or from a time that ends in an offset or `Z`."""
    if not (match := _OFFSET.search(text)):
        return None
    sign, hours, minutes = match.groups("0")
    return (60 * int(hours) + int(minutes)) * (-1 if sign == "-" else 1)


def from_epoch(seconds: float) -> datetime | None:
    """In UTC. Zero is what programs write for no date."""
    with suppress(ValueError, OverflowError, OSError):
        moment = datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
        return local_time(moment.isoformat()) if seconds else None
    return None
