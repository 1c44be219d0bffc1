"""The date in a name that a phone, a messenger, a social site or a screenshot tool gave a file."""

import re
import unicodedata
from datetime import datetime
from urllib.parse import unquote

from indexer.media.dates import MONTHS, Dated, dated, from_epoch

_YEAR = r"(?P<year>19\d\d|20\d\d)"
# Letters may touch a date only as a word of their own, so that a hash has none.
_START = r"(?<![0-9a-z])(?:[a-z]*[g-z][a-z]*)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH_NAME = r"(?P<month>[^\W\d_]{3,})\.?"
_DAYS = [
    re.compile(pattern)
    for pattern in (
        rf"{_START}{_YEAR}(?P<gap>[-_. ]?)(?P<month>[01]\d)(?P=gap)(?P<day>[0-3]\d)",
        rf"{_START}{_YEAR}(?:[-.]|[年년] ?)(?P<month>\d\d?)(?:[-.]|[月월] ?)(?P<day>\d\d?)[日일]?",
        # Day first: Telegram's exports, and any date with dots.
        rf"(?:@|(?<![0-9a-z.])(?=\d+\.))(?P<day>\d\d?)[-.](?P<month>\d\d?)[-.]{_YEAR}",
        # Month first: iOS's screen recordings, and Photo Booth.
        rf"screenrecording_(?P<month>\d\d)-(?P<day>\d\d)-{_YEAR}",
        r"(?:photo|movie) on (?P<month>\d\d?)-(?P<day>\d\d?)-(?P<year>\d\d)(?= at .* [ap]m)",
        # Either way round, where only one can be meant.
        rf"(?<![0-9a-z])(?P<day>1[3-9]|[23]\d)[-_](?P<month>\d\d)[-_]{_YEAR}",
        rf"(?<![0-9a-z])(?P<month>\d\d)[-_](?P<day>1[3-9]|[23]\d)[-_]{_YEAR}",
        rf"{_MONTH_NAME}[-_ ]{_DAY},?[-_ ]{_YEAR}",
        rf"(?<!\d){_DAY}\.?[-_ ](?:of |de )?{_MONTH_NAME},?[-_ ](?:de )?{_YEAR}",
        rf"(?<![0-9a-z]){_YEAR}-{_MONTH_NAME}-{_DAY}(?![0-9a-z])",
        r"picsart_(?P<year>[12]\d)-(?P<month>\d\d)-(?P<day>\d\d)(?=_)",
        r"line_album_.*_(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)(?=_\d+\.)",
    )
]
_MORNING = r"a\.? ?m\b|午前|上午|오전|凌晨|早上"
_AFTERNOON = r"p\.? ?m\b|午後|下午|오후|晚上|中午|傍晚"
# After the date comes a sign, or a few short words for "at" in any language.
_CLOCK = re.compile(
    r"(?P<before>[-_t ]?|,? \D{0,12}?|[-_]at[-_])"
    r"(?:(?P<hour>\d\d?)[-_.:h ](?P<minute>\d\d)"
    r"(?:[-_.:m ](?P<second>\d\d)|(?= ?[ap]\.? ?m\b)|(?<=at \d\d\.\d\d))"
    r"|(?P<digits>\d{6})\d{0,3})(?!\d)(?P<after>.{0,7})"
)
# A long number is a time only where a known program put it, or where it is the whole name.
_EPOCH = re.compile(
    r"(?:^|fb_img_|fb_vid_|mmexport|wx_camera_|microsoft\.|img[-_]|vid[-_]|image[-_]|photo[-_]|"
    r"video[-_]|line_|faceapp_|picsart_|screenshot_|tempfileforshare_|threema-|instagram_)"
    r"(?P<milliseconds>1[2-9]\d{11})(?![0-9a-z])"
    r"|(?:rpreplay_final|rpreplay_|^screenshot_|^img_(?=\d{10}\.\d))(?P<seconds>1[2-9]\d{8})(?!\d)"
)
# Facebook's and Instagram's names are made of ids, and many of those look like dates.
_IDS = re.compile(r"\d+_\d{5,}_\d{5,}_[no]\b")
# Pixel phones, OneDrive's uploads from iPhones, Instagram's downloaders and Skype.
_IN_UTC = re.compile(r"^pxl_|\d_ios\b|\d[-_ ]utc(?![a-z])|\dz\.")


def date_in_name(name: str) -> tuple[Dated | None, datetime | None]:
    """The local date or the moment in UTC, whichever the name gives."""
    # A download may keep the way that a web address writes spaces.
    name = unicodedata.normalize("NFKC", unquote(name)).lower()
    name = name.replace("+", " ") if name.count("+") > 1 else name
    if _IDS.match(name):
        return None, None
    if match := _EPOCH.search(name):
        moment = from_epoch(int(match["seconds"] or match["milliseconds"][:-3]))
        return None, moment if moment and moment <= datetime.now() else None
    date = day_in(name)
    if date and date.precision == "second" and _IN_UTC.search(name):
        return None, date.start
    return date, None


def day_in(name: str) -> Dated | None:
    """The first whole date in a name in lower case, with the time that follows it."""
    for pattern in _DAYS:
        for match in pattern.finditer(name):
            year = match["year"] if len(match["year"]) == 4 else f"20{match['year']}"
            month = match["month"] if match["month"].isdigit() else MONTHS.get(match["month"], 0)
            rest = name[match.end() :]
            if (clock := _clock_at_start(rest)) and (
                found := dated(year, month, match["day"], *clock)
            ):
                return found
            if not rest[:1].isdigit() and (found := dated(year, month, match["day"])):
                return found
    return None


def _clock_at_start(text: str) -> tuple[int, int, int] | None:
    if not (match := _CLOCK.match(text)):
        return None
    if digits := match["digits"]:
        if len(match["before"]) > 1 and match["before"].strip("-_, ") not in ("at", ""):
            return None  # A number after a title, such as a camera's counter.
        hour, minute, second = (int(digits[start : start + 2]) for start in (0, 2, 4))
    else:
        hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    for half, hours in ((_MORNING, 0), (_AFTERNOON, 12)):
        marked = re.search(half, match["before"]) or re.match(f"[-_ ]?({half})", match["after"])
        if marked and hour <= 12:
            hour = hour % 12 + hours
    return hour, minute, second
