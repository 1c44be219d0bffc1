"""Photos by date, read in both directions from any point.

A cursor names a point, so it stays right while photos are added, and a year deep in a large library
costs no more than the first.
"""

import re
from contextlib import closing, suppress
from datetime import MAXYEAR, MINYEAR, datetime
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field

from indexer.catalog.photos import Photo
from indexer.catalog.selection import DatePoint, Selection
from indexer.errors import LikenessError
from indexer.library import Library
from service.schemas import MOST_LISTED, MOST_RESULTS, PhotoFacts
from service.search.requests import Filters
from service.search.scoping import selection_for

UNDATED = "undated"

_CURSOR = re.compile(r"([-\dT:.]*)_(\w+)", re.ASCII)


class Timeline(Filters):
    order: Literal["newest", "oldest"] = Field("newest", description="Undated photos come last.")


class Window(Timeline):
    start: str | None = Field(
        None, max_length=100, description="A year, `undated`, a photo's id or a result's `cursor`."
    )
    k: int = Field(20, ge=0, le=MOST_RESULTS, description="How many photos, from `start` on.")
    before: int = Field(0, ge=0, le=MOST_RESULTS, description="How many that precede `start`.")


class TimelinePhoto(PhotoFacts):
    cursor: str = Field(description="Its point in the order, which outlasts the photo.")


class TimelinePage(BaseModel):
    earlier: list[TimelinePhoto] = Field(description="Those that precede `start`, in order.")
    results: list[TimelinePhoto]
    has_earlier: bool
    has_later: bool


class Years(BaseModel):
    years: list[str] = Field(
        description="Those that have photos, in order.", examples=[["2024", "2019", UNDATED]]
    )


def timeline_page(library: Library, window: Window) -> TimelinePage:
    oldest_first = window.order == "oldest"
    with library.catalog.read() as db:
        selection = selection_for(db, window)
        photo = _photo_in(selection, window.start) if window.start else None
        start: DatePoint | None
        if photo:
            start = DatePoint(photo.resolved.taken_at, photo.id)
        else:
            start = _parse_start(window.start, oldest_first) if window.start else None
        later = _first(selection, window.k + 1, oldest_first, start)
        earlier = _first(selection, window.before + 1, oldest_first, start, True) if start else []
        return TimelinePage(
            earlier=_photos_at(selection, earlier[: window.before][::-1]),
            results=_photos_at(selection, later[: window.k]),
            has_earlier=len(earlier) > window.before,
            has_later=len(later) > window.k,
        )


def years_of(library: Library, timeline: Timeline) -> Years:
    """One look into the index for each year, however many photos it has."""
    oldest_first = timeline.order == "oldest"
    years: list[str] = []
    with library.catalog.read() as db:
        selection, start = selection_for(db, timeline), None
        while found := _first(selection, 1, oldest_first, start):
            if (taken_at := found[0].taken_at) is None:
                return Years(years=[*years, UNDATED])
            years.append(f"{taken_at.year:04}")
            start = _start_of(taken_at.year + (1 if oldest_first else -1), oldest_first)
    return Years(years=years)


def _photo_in(selection: Selection, photo_id: str) -> Photo | None:
    """With the date that it is listed under, which no file outside the scope has a say in."""
    found = selection.photos([photo_id], 0) or selection.whole_scope.photos([photo_id], 0)
    return found.get(photo_id)


def _first(
    selection: Selection,
    count: int,
    oldest_first: bool,
    start: DatePoint | None,
    backwards: bool = False,
) -> list[DatePoint]:
    with closing(selection.date_points(oldest_first, start, backwards)) as points:
        return list(islice(points, count))


def _photos_at(selection: Selection, points: list[DatePoint]) -> list[TimelinePhoto]:
    photos = selection.photos([point.photo_id for point in points], MOST_LISTED)
    return [
        TimelinePhoto.of(
            photos[photo_id],
            MOST_LISTED,
            cursor=f"{taken_at.isoformat() if taken_at else ''}_{photo_id}",
        )
        for taken_at, photo_id in points
        if photo_id in photos
    ]


def _parse_start(start: str, oldest_first: bool) -> DatePoint | None:
    """None, which is the top, for the id of a photo that is gone or outside the scope."""
    if start == UNDATED:
        return DatePoint(None, "")
    if re.fullmatch(r"[0-9]{4}", start):
        return _start_of(int(start), oldest_first)
    if re.fullmatch(r"[0-9a-f]{64}", start):
        return None
    with suppress(ValueError):
        if cursor := _CURSOR.fullmatch(start):
            taken_at = datetime.fromisoformat(cursor[1]) if cursor[1] else None
            return DatePoint(taken_at and taken_at.replace(tzinfo=None), cursor[2])
    raise LikenessError(f"start: should be a year, `{UNDATED}`, a photo's id or a result's cursor.")


def _start_of(year: int, oldest_first: bool) -> DatePoint:
    if not MINYEAR <= year <= MAXYEAR:
        return DatePoint(None, "")
    return DatePoint((datetime.min if oldest_first else datetime.max).replace(year=year), "")
