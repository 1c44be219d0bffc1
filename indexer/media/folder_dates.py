"""The date that people write in the names of directories: `2009-07-14 Wedding`, `1998/07 Trip`."""

import os
import re
import unicodedata
from datetime import datetime
from functools import lru_cache

from indexer.media.dates import MONTHS, PRECISIONS, Dated, dated, written
from indexer.media.name_dates import day_in

_YEAR = r"(?<![0-9a-z#$€£])(?P<year>18[5-9]\d|19\d\d|20\d\d)"
_END = r"(?![0-9a-z'\u2019%])"
_MONTH_NAME = rf"(?<![^\W\d_])(?P<month>{'|'.join(MONTHS)})(?![^\W\d_])\.?"
_MONTH_AND_YEAR = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}(?:[-_.年]| (?:- )?(?=0\d|1[012]))(?P<month>\d\d?){_END}(?! years?\b)",
        rf"^{_YEAR}(?P<month>0[1-9]|1[012])(?=[-_ ]+[^\W\d_])",
        rf"{_YEAR}[-_ ]{_MONTH_NAME}",
        rf"{_MONTH_NAME},?[-_ ](?:de )?{_YEAR}{_END}",
        rf"^(?P<month>\d\d)[-_.]{_YEAR}{_END}",
    )
]
_YEAR_ALONE = re.compile(rf"(?:{_YEAR}|(?<=[a-z]{{4}})(?P<joined>19\d\d|20\d\d)){_END}")
# A number beside one of these words is a model, a count or a size.
_NOT_A_YEAR = re.compile(
    r"(?<![a-z])(?:canon|nikon|sony|kodak|olympus|fuji(?:film)?|pentax|nokia|eos|coolpix|finepix|"
    r"powershot|dsc[a-z]?|img|dcim|model|room|no|nr|number|order|invoice|sku|item|id|lot|part|roll|"
    r"batch|top|windows|office|route|flight|lumix|leica|minolta|casio|ricoh|polaroid|"
    r"scanjet|perfection|peugeot|iso|size|page|apt|unit)[-_. ]*\d{4}"
    r"|\d{4}[-_ ]*(?:px|dpi|ppi|pixels?|mm|cm|km|kb|mb|d)(?![a-z])|\d ?[x\u00d7] ?\d{3}"
)
# These directories are named for the day when photos were copied, not taken.
_COPYING = re.compile(
    r"(?<![a-z])(?:takeout|back-?ups?|export(?:s|ed)?|import(?:s|ed)?|scanned|recovered|restored|"
    r"snapshots?|downloaded|sicherung|sauvegarde)(?![a-z])"
)
_IMPORT_DATES = re.compile(r"library/masters/.*")  # Apple's libraries file photos by import.
_MONTH_BELOW_A_YEAR = re.compile(
    rf"(?P<month>\d\d|\d(?=$|月))(?:[-_.](?P<day>\d\d))?{_END}"
    # Before other words, a short name is more often someone's: `Jan at home`.
    r"|(?P<name>[^\W\d_]+(?=(?: \d\d?)?$)|[^\W\d_]{4,}(?=[-_ ]))(?: (?P<on>\d\d?)$)?"
)
_DAY_BELOW_A_MONTH = re.compile(rf"(\d\d|\d$){_END}")


@lru_cache(4096)
def date_in_directories(directories: str) -> Dated | None:
    """From a relative path. A deeper date overrules a higher one, unless it only says less."""
    path = unicodedata.normalize("NFKC", directories).lower().replace(os.sep, "/")
    best = parent = None
    for name in _IMPORT_DATES.sub("", path).split("/"):
        found = None if _COPYING.search(name) else _date_in(name) or _continuing(parent, name)
        if found and found.start > datetime.now():
            found = None
        if found and not (best and written(best).startswith(written(found))):
            best = found
        parent = found
    return best


def _date_in(name: str) -> Dated | None:
    if day := day_in(name):
        return dated(*day.start.timetuple()[: PRECISIONS.index("day") + 1])
    name = _NOT_A_YEAR.sub(" ", name)
    years = {match["year"] or match["joined"] for match in _YEAR_ALONE.finditer(name)}
    if len(years) > 1:
        return None  # A span of years.
    for pattern in _MONTH_AND_YEAR:
        if match := pattern.search(name):
            month = int(MONTHS.get(match["month"], match["month"]))
            return dated(match["year"], month or None)  # `1975-00-00` says that it is unknown.
    return dated(years.pop()) if years else None


def _continuing(parent: Dated | None, name: str) -> Dated | None:
    """A month directly below a year, or a day directly below a month."""
    if parent and re.fullmatch(rf"{parent.start.year}\d\d", name):
        return dated(name[:4], name[4:])
    if parent and parent.precision == "year" and (match := _MONTH_BELOW_A_YEAR.match(name)):
        month = match["month"] or MONTHS.get(match["name"], 0)
        return dated(parent.start.year, month, match["day"] or match["on"])
    if parent and parent.precision == "month" and (match := _DAY_BELOW_A_MONTH.match(name)):
        return dated(parent.start.year, parent.start.month, match[1])
    return None
