"""Drops the vectors of photos that have long been gone."""

from indexer.catalog.vectors import prune_vectors
from indexer.library import Library
from indexer.storage.cleanup import remove_orphans


def prune(library: Library, days: float) -> int:
    """Drop the vectors of photos that have been gone this long, and return how many."""
    remove_orphans(library)
    library.pictures.drop_old_drafts()
    with library.catalog.write() as db:
        count = prune_vectors(db, days * 86400)
    if count:
        library.rebuild_index()
    return count
