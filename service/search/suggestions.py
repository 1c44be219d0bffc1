"""The nearest names to a place or camera that matches nothing, from the caller's scope alone."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from sqlalchemy import Connection

from indexer.catalog.filters import Filter
from indexer.catalog.schema import entries, photos
from indexer.catalog.selection import Selection
from indexer.catalog.terms import place_key, words_in

_MOST = 3
_LEAST_LIKENESS = 0.6


def suggest(db: Connection, selection: Selection) -> list[str]:
    """A sentence for each of the two filters that no photo in the scope passes."""
    wanted, in_scope, found = selection.wanted, selection.whole_scope, {}
    if wanted.place and not Selection(db, Filter(wanted.scope, place=wanted.place)).count(1):
        places = db.scalars(in_scope.shown(entries.c.place).distinct())
        # Each name alone, and as people qualify it: `Arezzo, Italy`.
        names = {name for place in places for name in _spellings(place)}
        found["place"] = _nearest(wanted.place, names)
    if wanted.camera and not Selection(db, Filter(wanted.scope, camera=wanted.camera)).count(1):
        query = in_scope.shown(photos.c.camera).join(photos, photos.c.id == entries.c.photo_id)
        found["camera"] = _nearest(wanted.camera, filter(None, db.scalars(query.distinct())))
    return [
        f"No photo here has the {fact} {getattr(wanted, fact)[:100]!r}."
        + (f" Did you mean {' or '.join(map(repr, names))}?" if names else "")
        for fact, names in found.items()
    ]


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
