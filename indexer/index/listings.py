"""The keys of the vectors that pass a narrow filter, so that only those need scoring."""

import threading

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Connection, func, select

from indexer.catalog.bulk_columns import ids_of, joined, numbers_in
from indexer.catalog.database import State
from indexer.catalog.entry_masks import Clause
from indexer.catalog.filters import Filter
from indexer.catalog.schema import entries
from indexer.catalog.selection import Selection
from indexer.index.segments import Keys

_CACHED_FILTERS = 32
# A search with facts reads a shortlist of 200, not a page, so testing down the ranking costs more.
_MORE_FOR_A_SHORTLIST = 2.5


class Listings:
    """A listing may have keys that do not pass after all, so its reader tests each."""

    def __init__(self, space: str) -> None:
        self._space = space
        self._by_filter: LRUCache[tuple[int, Filter], Keys] = LRUCache(_CACHED_FILTERS)
        # Zero where it is not known. An entry's id is never reused, so nothing here goes stale.
        self._key_of_entry = np.zeros(0, np.int32)
        self._lock = threading.Lock()

    def cached(self, state: State, selection: Selection) -> Keys | None:
        """A short listing is kept for the next page and query, until the catalog changes."""
        with self._lock:
            return self._by_filter.get((state.revision, selection.wanted))

    def is_worth_listing(self, db: Connection, state: State, selection: Selection) -> bool:
        """Otherwise it is quicker to test photos down the ranking."""
        if not (selection.wanted.required and self._index_suffices(state, selection)):
            return selection.narrowest is not None
        limit = int(_MORE_FOR_A_SHORTLIST * selection.few)
        some = selection.clauses[0].source.limit(limit).subquery()
        return (db.scalar(select(func.count()).select_from(some)) or 0) < limit

    def listed(self, db: Connection, state: State, selection: Selection) -> Keys:
        if self._index_suffices(state, selection):
            keys = np.unique(self._from_index(db, selection.clauses[0]))
        else:
            keys = np.unique(np.array(selection.keys(self._space), np.int64))
        if selection.wanted and len(keys) < 4 * selection.few:
            with self._lock:
                self._by_filter[state.revision, selection.wanted] = keys
        return keys

    def _index_suffices(self, state: State, selection: Selection) -> bool:
        """Whether one clause's index gives hardly more entries than pass."""
        alone = len(selection.clauses) == 1 and not selection.wanted.refused
        return alone and state.space == self._space

    def _from_index(self, db: Connection, clause: Clause) -> Keys:
        """Reading the entries costs ten times as much as reading their ids from the index."""
        ids = ids_of(db, clause.source)
        with self._lock:
            if (lacking := ids.max(initial=0) + 1 - len(self._key_of_entry)) > 0:
                self._key_of_entry = np.pad(self._key_of_entry, (0, lacking))
            keys = self._key_of_entry[ids].astype(np.int64)
        if not keys.all():
            query = select(joined(entries.c.id), joined(func.coalesce(entries.c.key, 0)))
            row = db.execute(query.where(entries.c.id.in_(clause.source))).one()
            ids, keys = map(numbers_in, row)
            with self._lock:
                self._key_of_entry[ids] = keys
        found: Keys = keys[keys > 0]
        return found
