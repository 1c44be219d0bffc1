"""What a file brings that the catalog may lack: a vector, facts and a thumbnail."""

from collections.abc import Mapping

from sqlalchemy import Connection

from indexer.catalog.duplicate_pairs import forget_comparisons
from indexer.catalog.hidden import inherit_hiding
from indexer.catalog.photos import look_alikes, store_photos, with_facts
from indexer.catalog.vectors import store_vectors, vector_of
from indexer.encoders.protocol import Vectors
from indexer.ingest.backend import Backend, Reading
from indexer.library import Library


def read_content(library: Library, backend: Backend, path: str, photo_id: str) -> Reading:
    """Runs the model only if neither the photo nor one that looks the same has a vector."""

    def look_alikes_vector(look_id: str) -> Vectors | None:
        with library.catalog.read() as db:
            for other in look_alikes(db, look_id):
                if (vector := vector_of(db, backend.space, other)) is not None:
                    return vector
        return None

    with library.catalog.read() as db:
        vector = vector_of(db, backend.space, photo_id)
    if vector is None:
        return backend.read(path, look_alikes_vector)
    return Reading(backend.prepare(path), vector, embedded=False)


def store_contents(db: Connection, space: str, new: Mapping[str, Reading]) -> None:
    """The photos appear once they have a file."""
    known = with_facts(db, list(new))
    decoded = {key: it.prepared for key, it in new.items() if key not in known}
    store_photos(db, {key: (it.pixel_id, it.look_id, it.facts) for key, it in decoded.items()})
    inherit_hiding(db, list(decoded))
    forget_comparisons(db, list(decoded))  # If it was imported, it had no pixels for them.
    store_vectors(db, space, {key: it.vector for key, it in new.items()})
