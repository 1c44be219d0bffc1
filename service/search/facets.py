"""What there is to filter by."""

from collections import Counter

from pydantic import BaseModel

from indexer.catalog.facet_counts import count_facets
from indexer.library import Library

_MOST = 500


class Facet(BaseModel):
    name: str
    photos: int


class Facets(BaseModel):
    """The most common first. Each name works as its filter's value."""

    cameras: list[Facet]
    places: list[Facet]
    formats: list[Facet]


def facets_of(library: Library) -> Facets:
    with library.catalog.read() as db:
        cameras, places, formats = map(_most_common, count_facets(db))
    return Facets(cameras=cameras, places=places, formats=formats)


def _most_common(counts: Counter[str]) -> list[Facet]:
    ordered = sorted(counts.items(), key=lambda it: (-it[1], it[0]))
    return [Facet(name=name, photos=count) for name, count in ordered[:_MOST]]
