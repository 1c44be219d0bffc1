"""Removes what is kept for photos that have no file left."""

from collections.abc import Sequence

from indexer.analysers.results import forget_results
from indexer.catalog.database import chunks
from indexer.catalog.photos import forget_photos, orphaned_photos
from indexer.library import Library


def remove_orphans(library: Library, among: Sequence[str] | None = None) -> None:
    """Drop all but their vectors, which spare a returning photo the model."""
    with library.catalog.read() as db:
        suspects = orphaned_photos(db, among)
    for chunk in chunks(suspects):
        with library.catalog.write() as db:
            orphans = orphaned_photos(db, chunk)  # One may have come back meanwhile.
            for photo_id in orphans:
                library.thumbnails.remove(photo_id)
                library.sketches.remove(photo_id)
                library.frames.remove(photo_id)
            forget_results(db, orphans)
            forget_photos(db, orphans)
