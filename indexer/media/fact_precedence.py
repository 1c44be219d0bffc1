"""Chooses a file's date, position and words among its tags, sidecars and name."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

from indexer.media.captions import tidy
from indexer.media.embedded_facts import Facts, local_time
from indexer.media.places import place_at
from indexer.media.sidecars import Hints, words_among

_WIDEST_ZONE = timedelta(hours=14)


@dataclass(frozen=True)
class ResolvedFacts:
    """A photo's facts as its user should see them, from all sources together."""

    taken_at: datetime | None
    latitude: float | None
    longitude: float | None
    words: tuple[str, ...]
    place: tuple[str, ...]


def resolve_facts(own: Facts, of_files: Sequence[Hints]) -> ResolvedFacts:
    """An XMP sidecar holds the owner's corrections, so it comes first; a name comes last."""

    def first(source: str, fact: str) -> Any:
        return next((it[source][fact] for it in of_files if fact in it.get(source, {})), None)

    corrected, utc, named = (
        local_time(first(it, "taken_at") or "") for it in ("xmp", "takeout", "name")
    )
    local = own.taken_at or named
    # Takeout's time is in UTC. It wins only if it says something that no time zone explains.
    has_clock = local is not None and (own.taken_at is not None or local.time() != time())
    if utc and not (local and has_clock and abs(utc - local) <= _WIDEST_ZONE):
        local = utc
    position = (
        first("xmp", "position") or first("takeout", "position") or (own.latitude, own.longitude)
    )
    words = tidy([*own.words, *(word for hints in of_files for word in words_among(hints))])
    place = () if None in position else place_at(*position)
    return ResolvedFacts(corrected or local, position[0], position[1], words, place)
