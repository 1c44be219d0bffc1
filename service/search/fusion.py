"""Joins and reorders lazy rankings. Nothing here depends on how far a ranking will be read."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, dropwhile, islice, takewhile, tee
from typing import NamedTuple


class Ranked(NamedTuple):
    photo_id: str
    score: float | None
    """The cosine, if there is a query."""

    relevance: float = 0
    """What it is ranked by within its tier, on the scale of a cosine."""

    region: tuple[float, float, float, float] | None = None
    match: bool | None = None
    fits: bool | None = None
    """Whether it fits the facts that were understood, if there are any."""


def split(ranking: Iterator[Ranked], least: float) -> tuple[Iterator[Ranked], Iterator[Ranked]]:
    """The photos before the first that is less relevant than this, and the others."""
    head, tail = tee(ranking)
    return (
        takewhile(lambda photo: photo.relevance >= least, head),
        dropwhile(lambda photo: photo.relevance >= least, tail),
    )


def merged(*rankings: Iterable[Ranked]) -> Iterator[Ranked]:
    return distinct(heapq.merge(*rankings, key=lambda photo: -photo.relevance))


def distinct(ranking: Iterable[Ranked]) -> Iterator[Ranked]:
    seen = set()
    for photo in ranking:
        if photo.photo_id not in seen:
            seen.add(photo.photo_id)
            yield photo


def raised(ranking: Iterable[Ranked], gain: float) -> Iterator[Ranked]:
    return (photo._replace(relevance=photo.relevance + gain) for photo in ranking)


def reordered(
    ranking: Iterator[Ranked], size: int, gains: Callable[[Sequence[Ranked]], Sequence[float]]
) -> Iterator[Ranked]:
    """Sorts each run of `size` photos again, with their gains. With no gains the order stays."""
    while run := list(islice(ranking, size)):
        falling = accumulate((photo.relevance for photo in run), min)
        gained = zip(run, falling, gains(run), strict=True)
        for photo, _, gain in sorted(gained, key=lambda row: -(row[1] + row[2])):
            yield photo._replace(relevance=photo.relevance + gain)
