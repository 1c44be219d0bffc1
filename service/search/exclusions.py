"""How much photos show of the things that a query excludes: the grass in `dog not on grass`."""

from collections.abc import Iterator, Sequence
from itertools import islice

from sqlalchemy import Connection

from indexer.catalog.vectors import vectors_of
from indexer.index.query_scan import Hit
from indexer.index.segments import exact_scores
from service.search.fusion import Ranked
from service.search.query_vectors import Query, refiner_for

_RUN = 96
_WEIGHT = 1.0
_SEEN_FROM = 0.06


class Exclusions:
    def __init__(self, db: Connection, things: Sequence[Query], calibrated: bool) -> None:
        self._db = db
        self._things = [(thing, refiner_for(db, thing)) for thing in things]
        self._calibrated = calibrated

    def apply(self, matches: Iterator[Ranked], spoilt: list[Ranked]) -> Iterator[Ranked]:
        while run := list(islice(matches, _RUN)):
            shown = zip(run, self._shown(run), strict=True)
            for photo, seen in sorted(
                shown, key=lambda pair: _WEIGHT * pair[1] - pair[0].relevance
            ):
                if self._calibrated and seen >= _SEEN_FROM:
                    spoilt.append(photo)
                else:
                    yield photo

    def _shown(self, photos: Sequence[Ranked]) -> list[float]:
        ids = [photo.photo_id for photo in photos]
        vectors = vectors_of(self._db, self._things[0][0].space, ids)
        each = []
        for thing, refiner in self._things:
            hits = list(map(Hit, ids, exact_scores(vectors, thing.vector).tolist()))
            each.append([refined.relevance for refined in refiner.refine(hits)])
        return [max(column) for column in zip(*each, strict=True)]
