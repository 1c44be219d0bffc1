"""Keeps what a user said of a HEIC under Likeness 0.3, whose decoder gave it another pixel id.

Hiding and dismissals follow a photo through an edit of its tags by that id. Working out the earlier
id takes a slow decode, so it is done only for a HEIC that looks like one that the user spoke of.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from sqlalchemy import select, union

from indexer.catalog.schema import dismissals, hidden, photos
from indexer.catalog.vectors import vectors_of, without_vector
from indexer.compute.backend import Reading
from indexer.encoders.protocol import Vectors
from indexer.library import Library
from indexer.media.preparation import earlier_heic_pixel_id

_ALIKE = 0.97  # The cosine of one file's two decodes is over 0.99.


class EarlierPixelIds:
    """For one run of the pipeline."""

    def __init__(self, library: Library, space: str) -> None:
        self._library, self._space = library, space

    def applied_to(self, reading: Reading, path: str) -> Reading:
        """The reading, with the file's earlier pixel id if the user's word hangs on that."""
        if reading.prepared.facts.format != "HEIF":
            return reading
        pixel_ids, vectors = self._spoken_of
        if not len(vectors) or (vectors @ reading.vector).max() < _ALIKE:
            return reading
        earlier = self._library.decoders.run(earlier_heic_pixel_id, path)
        if earlier not in pixel_ids:
            return reading
        return replace(reading, prepared=replace(reading.prepared, pixel_id=earlier))

    @cached_property
    def _spoken_of(self) -> tuple[set[str], Vectors]:
        """Of the photos that are hidden, whose files may be gone, or are in a dismissed pair."""
        is_dismissed = photos.c.pixel_id.in_(union(*(select(side) for side in dismissals.c)))
        query = union(
            select(hidden.c.photo_id, hidden.c.pixel_id).where(hidden.c.is_clip.is_(None)),
            select(photos.c.id, photos.c.pixel_id).where(is_dismissed),
        )
        with self._library.catalog.read() as db:
            found: dict[str, str] = dict(db.execute(query).all())
            ids = list(found.keys() - without_vector(db, self._space, list(found)))
            vectors = vectors_of(db, self._space, ids) if ids else np.empty(0)
        return set(found.values()), vectors.astype(np.float32)
