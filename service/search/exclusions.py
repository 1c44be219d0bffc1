"""How much photos show of the things that a query excludes: the grass in `dog not on grass`."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from indexer.catalog.vectors import vectors_of
from indexer.index.query_scan import Hit
from indexer.index.segments import exact_scores
from service.search import fusion
from service.search.fusion import Ranked
from service.search.query_vectors import Query, refiner_for
from service.search.stored_regions import StoredRegions

# Tuned by benchmarks/understanding.py, on the default encoder.
_WEIGHT = 0.5
_SHOWN_FROM = 0.075
_RUN = 96  # Photos that are weighed against each other.


class Exclusions:
    def __init__(self, db: Connection, regions: StoredRegions, things: Sequence[Query]) -> None:
        self._db = db
        self._things = [(thing, refiner_for(regions, thing)) for thing in things]
        self._relevance: dict[str, float] = {}

    def lowered(self, ranking: Iterator[Ranked]) -> Iterator[Ranked]:
        """The more a photo shows of an excluded thing, the further down it moves."""
        return fusion.reordered(ranking, _RUN, self._penalties) if self._things else ranking

    def clear(self, lowered: Iterator[Ranked], left_out: list[Ranked]) -> Iterator[Ranked]:
        """Those that show none of the things. The others are added to `left_out` on the way."""
        for photo in lowered:
            if self._relevance[photo.photo_id] >= _SHOWN_FROM:
                left_out.append(photo)
            else:
                yield photo

    def _penalties(self, photos: Sequence[Ranked]) -> list[float]:
        ids = [photo.photo_id for photo in photos]
        vectors = vectors_of(self._db, self._things[0][0].space, ids)
        by_thing = [
            refiner.refine(list(map(Hit, ids, exact_scores(vectors, thing.vector).tolist())))
            for thing, refiner in self._things
        ]
        for photo_id, *things in zip(ids, *by_thing, strict=True):
            self._relevance[photo_id] = max(thing.relevance for thing in things)
        return [-_WEIGHT * self._relevance[photo_id] for photo_id in ids]
