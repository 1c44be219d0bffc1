"""Deletes every item in a scope."""

from indexer.catalog.database import chunks
from indexer.catalog.item_listing import ItemListing
from indexer.catalog.items import items_by_key
from indexer.catalog.pending_items import PendingItem, all_pending_items, pending_writes_to
from indexer.catalog.scope import Scope
from indexer.ingest.items.writes import writing_items
from indexer.jobs.job_queue import add_job
from indexer.library import Library

_ITEMS_PER_TRANSACTION = 1000


def delete_items_in(library: Library, scope: Scope) -> int:
    """Returns the id of a job that is done already, so that it cannot undo a later write."""
    with library.catalog.read() as db:
        waiting = [item.key for item in all_pending_items(db) if _holds(scope, item)]
        keys = sorted({*ItemListing(db, scope).keys(), *waiting})
    count = sum(
        _delete_some(library, list(some), scope) for some in chunks(keys, _ITEMS_PER_TRANSACTION)
    )
    with library.catalog.write(bookkeeping=True) as db:
        request = {"token": scope.token_id}
        return add_job(db, "deletion", request, state="done", done=count, total=count)


def _delete_some(library: Library, keys: list[str], scope: Scope) -> int:
    """Each key goes by its last acknowledged write, which may be in a batch that still waits."""
    with writing_items(library) as (db, writer):
        stored, pending = items_by_key(db, keys), pending_writes_to(db, keys)
        matches = {
            key: scope.holds_item(key, item.path, item.metadata) for key, item in stored.items()
        }
        stored_matches = [key for key in stored if matches[key]]
        matches |= {item.key: _holds(scope, item) for item in pending if not item.rejected}
        gone = {key for key in matches if matches[key]}
        writer.drop_pending(db, [item for item in pending if item.key in gone])
        # One that a waiting write moves out of the scope goes too, in case that write fails.
        writer.write(db, [], list(gone.union(stored_matches)))
    return len(gone.union(stored_matches))


def _holds(scope: Scope, item: PendingItem) -> bool:
    return scope.holds_item(item.key, item.file, item.metadata)
