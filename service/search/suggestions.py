"""The nearest names to a place or camera that matches nothing, from the caller's scope alone."""

from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

from sqlalchemy import Connection, Select

from indexer.catalog.filters import Filter
from indexer.catalog.schema import entries, photos
from indexer.catalog.selection import Selection
from indexer.catalog.terms import camera_term, place_key, words_in

_MOST = 3
_FIRST_READ, _MOST_COMMON = 1000, 5
_LEAST_LIKENESS = 0.6


def suggest(db: Connection, selection: Selection) -> list[str]:
    """A sentence for each of the two filters that no photo in the scope passes."""
    wanted, in_scope, found = selection.wanted, selection.whole_scope, {}
    if wanted.place and not Selection(db, Filter(wanted.scope, place=wanted.place)).has_photos():
        places = db.scalars(in_scope.shown(entries.c.place).distinct())
        # Each name alone, and as people qualify it: `Arezzo, Italy`.
        names = {name for place in places for name in _spellings(place)}
        found["place"] = _nearest(wanted.place, names)
    if wanted.camera and not Selection(db, Filter(wanted.scope, camera=wanted.camera)).has_photos():
        found["camera"] = _nearest(wanted.camera, _cameras_in(db, in_scope))
    return [
        f"No photo here has the {fact} {getattr(wanted, fact)[:100]!r}."
        + (f" Did you mean {' or '.join(map(repr, names))}?" if names else "")
        for fact, names in found.items()
    ]


def _cameras_in(db: Connection, scope: Selection) -> set[str]:
    """A few cameras took most photos. Their others are left out by the index, and never read."""

    def of(selection: Selection) -> Select[Any]:
        return selection.shown(photos.c.camera).join(photos, photos.c.id == entries.c.photo_id)

    first = db.scalars(of(scope).limit(_FIRST_READ)).all()
    cameras = Counter(filter(None, first))
    if len(first) == _FIRST_READ:
        common = tuple((camera_term(name),) for name, _ in cameras.most_common(_MOST_COMMON))
        others = Selection(db, Filter(scope.scope, refused=common))
        cameras.update(filter(None, db.scalars(of(others).distinct())))
    return set(cameras)


def _spellings(place: tuple[str, ...]) -> list[str]:
    return [*place, *(f"{name}, {place[-1]}" for name in place[:-1])]


def _nearest(typed: str, names: Iterable[str]) -> list[str]:
    matcher = SequenceMatcher(b=place_key(typed), autojunk=False)
    length = len(words_in(typed))

    def likeness(text: str) -> float:
        matcher.set_seq1(text)
        bounds = (matcher.real_quick_ratio, matcher.quick_ratio)
        return matcher.ratio() if all(bound() >= _LEAST_LIKENESS for bound in bounds) else 0

    def best_likeness(name: str) -> float:
        """Of the whole name or, a little less, of as many of its words as were typed."""
        words = [] if "," in name else words_in(name)
        runs = ("".join(words[start : start + length]) for start in range(len(words)))
        return max([likeness(place_key(name)), *(0.95 * likeness(run) for run in runs)])

    ranked = sorted((-best_likeness(name), name) for name in names)[:_MOST]
    least = max(_LEAST_LIKENESS, -ranked[0][0] - 0.1) if ranked else 0
    return [name for score, name in ranked if -score >= least]
