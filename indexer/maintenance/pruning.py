"""Drops the vectors of photos that have long been gone."""

from indexer.catalog.pending_items import all_pending_items
from indexer.catalog.vectors import prune_vectors
from indexer.ingest.cleanup import remove_orphans
from indexer.library import Library


def prune(library: Library, days: float) -> int:
    """Drop the vectors of photos that have been gone this long, and return how many."""
    remove_orphans(library)
    with library.catalog.write() as db:
        store = library.store
        store.remove_abandoned({store.incoming / item.file for item in all_pending_items(db)})
        count = prune_vectors(db, days * 86400)
    if count:
        library.rebuild_index()
    return count
