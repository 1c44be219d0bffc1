"""A photo's regions. Indexing gives them; this runs the model again for photos that have none."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, Connection, select

from indexer.analysers.interface import Analyser, Subject
from indexer.catalog import schema
from indexer.catalog.analysis_queue import enqueue
from indexer.catalog.database import state_of
from indexer.catalog.parts import Parts, has_parts, parts_of, store_parts
from indexer.catalog.photos import look_alikes
from indexer.compute.backend import Reading
from indexer.encoders.loading import gives_regions
from indexer.index.region_codes import encode
from indexer.library import Library


@dataclass(frozen=True)
class _Borrowed:
    """The model did not run, because a photo with this look had lent its vector."""

    look_id: str


class RegionsAnalyser(Analyser[Parts | _Borrowed]):
    name = "regions"
    version = 1
    per_space = True

    def enabled(self, library: Library) -> bool:
        return gives_regions(library.source())

    def wants(self) -> ColumnElement[bool]:
        """A video has moments instead."""
        space = select(schema.library.c.space).scalar_subquery()
        return super().wants() & schema.photos.c.duration.is_(None) & ~has_parts(self.name, space)

    def from_reading(self, reading: Reading) -> Parts | _Borrowed:
        if reading.regions:
            codes, scales = encode(reading.regions.vectors)
            return Parts(boxes=reading.regions.boxes, vectors=codes.view(np.int8), scales=scales)
        return Parts() if reading.embedded else _Borrowed(reading.prepared.look_id)

    def analyse(self, subject: Subject) -> Parts | _Borrowed:
        paths = subject.photo.paths
        if all(
            map(subject.library.store.is_thumbnail, paths)
        ):  # It is larger than the model's input.
            return self.from_reading(subject.backend().read(paths[0], lambda _: None))
        return self.from_reading(subject.reading())

    def store(self, db: Connection, space: str, results: Mapping[str, Parts | _Borrowed]) -> None:
        found = {}
        for photo_id, result in results.items():
            if isinstance(result, _Borrowed):
                lenders = parts_of(db, self.name, space, list(look_alikes(db, result.look_id)))
                result = next(iter(lenders.values()), Parts())
                if not lenders and space == state_of(db).space:
                    enqueue(db, self.name, schema.photos.c.id == photo_id, self.wants())
            if result.vectors is not None:
                found[photo_id] = result
        store_parts(db, self.name, space, found)
