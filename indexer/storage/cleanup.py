"""Removes what is kept for photos that have no file left."""

from collections.abc import Sequence

from indexer.catalog.database import chunks
from indexer.catalog.duplicate_pairs import forget_comparisons
from indexer.catalog.photos import forget_photos, orphaned_photos
from indexer.library import Library


def remove_orphans(library: Library, among: Sequence[str] | None = None) -> None:
    """Drop all but the vectors of photos that have no file left."""
    with library.catalog.read() as db:
        orphans = orphaned_photos(db, among)
    for ids in chunks(orphans):
        for photo_id in ids:
            library.thumbnails.remove(photo_id)
            library.sketches.remove(photo_id)
        with library.catalog.write() as db:
            forget_comparisons(db, ids)
            forget_photos(db, ids)
