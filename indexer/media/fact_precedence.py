"""Chooses a file's date, position and words among its tags, sidecars, name and directories."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from indexer.media.captions import tidy
from indexer.media.dates import Dated, Precision, local_time, parse_date
from indexer.media.embedded_facts import Facts
from indexer.media.places import place_at
from indexer.media.sidecars import Hints, words_among
from indexer.media.time_zones import local_time_at

_WIDEST_ZONE = timedelta(hours=14)


@dataclass(frozen=True)
class ResolvedFacts:
    """A photo's facts as its user should see them, from all sources together."""

    taken_at: datetime | None
    latitude: float | None
    longitude: float | None
    words: tuple[str, ...]
    place: tuple[str, ...]
    taken_precision: Precision | None = None


def resolve_facts(own: Facts, of_files: Sequence[Hints]) -> ResolvedFacts:
    """An XMP sidecar holds the owner's corrections, so it comes first; directories come last."""
    position = (
        _first(of_files, "xmp", "position")
        or _first(of_files, "takeout", "position")
        or own.position
        or _first(of_files, "thm", "position")
    )
    taken = _date_taken(own, of_files, position)
    latitude, longitude = position or (None, None)
    return ResolvedFacts(
        taken_at=taken.start if taken else None,
        latitude=latitude,
        longitude=longitude,
        words=tidy([*own.words, *(word for hints in of_files for word in words_among(hints))]),
        place=place_at(*position) if position else (),
        taken_precision=taken.precision if taken else None,
    )


def _first(of_files: Sequence[Hints], source: str, fact: str) -> Any:
    return next((hints[source][fact] for hints in of_files if fact in hints.get(source, {})), None)


def _date_taken(
    own: Facts, of_files: Sequence[Hints], position: tuple[float, float] | None
) -> Dated | None:
    def local(source: str) -> Dated | None:
        """The first file's date, or another's that says the same more precisely."""
        texts = [hints.get(source, {}).get("taken_at") for hints in of_files]
        dates = [text for text in texts if text] or [""]
        return parse_date(max((text for text in dates if text.startswith(dates[0])), key=len))

    def utc(source: str) -> datetime | None:
        return local_time(_first(of_files, source, "taken_utc") or "")

    def converted(moment: datetime) -> Dated | None:
        clock = local_time_at(moment, *position) if position else None
        if clock is None and own.utc_offset is not None:
            clock = moment + timedelta(minutes=own.utc_offset)
        return Dated(clock, "second") if clock else None

    if corrected := local("xmp"):
        return corrected
    # Some tools add a `Z` to the camera's local time, which corrects nothing.
    if (moment := utc("xmp")) and moment != own.taken_at:
        return _reconciled(moment, converted(moment), own.taken if position is None else None)
    recorded = own.taken or local("thm")
    if takeout := local("takeout"):
        moment = takeout.start  # Takeout has only UTC.
        return _reconciled(moment, converted(moment), recorded or local("name"))
    if recorded:
        return recorded
    if moment := own.taken_utc or utc("name"):
        # Editing or sending a video renews its time, so a name that disagrees knows better.
        named = local("name")
        if named and not _agree(moment, named):
            return named
        return _reconciled(moment, converted(moment), named)
    return local("name") or local("folder")


def _reconciled(utc: datetime, converted: Dated | None, local: Dated | None) -> Dated:
    """A moment in UTC overrules a local date only if no time zone explains the difference."""
    best = converted or Dated(utc, "second")
    if local is None or not _agree(utc, local):
        return best
    is_other_day = local.precision == "day" and local.start.date() != best.start.date()
    return local if local.precision == "second" or (is_other_day and not converted) else best


def _agree(utc: datetime, local: Dated) -> bool:
    length = timedelta(days=1 if local.precision == "day" else 0)
    return local.start - _WIDEST_ZONE <= utc <= local.start + length + _WIDEST_ZONE
