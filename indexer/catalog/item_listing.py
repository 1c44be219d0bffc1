"""The items in a scope, in order of key: also those whose photo is hidden or whose file is gone."""

from sqlalchemy import Connection, exists, func, select

from indexer.catalog.database import count_rows
from indexer.catalog.filters import Filter
from indexer.catalog.schema import entries, files, items
from indexer.catalog.scope import Scope
from indexer.catalog.selection import Selection

_IS_ITEM = entries.c.item.is_not(None)


class ItemListing:
    def __init__(self, db: Connection, scope: Scope) -> None:
        self._db = db
        self._selection = Selection(db, Filter(scope))
        self._without_file = _keys_without_file(db, scope)

    def count(self) -> int:
        listed = self._db.scalar(self._selection.listed(func.count()).where(_IS_ITEM)) or 0
        return listed + len(self._without_file)

    def keys(self, after: str = "", most: int | None = None) -> list[str]:
        query = self._selection.listed(entries.c.item).where(entries.c.item > after)
        listed = self._db.scalars(query.order_by(entries.c.item).limit(most))
        return sorted([*listed, *(key for key in self._without_file if key > after)])[:most]


def _keys_without_file(db: Connection, scope: Scope) -> list[str]:
    """They have no entry, so the scope is tested on each. There are seldom any."""
    if count_rows(db, items) == count_rows(db, entries, _IS_ITEM):
        return []
    has_photo = exists().where(files.c.path == items.c.path, files.c.photo_id.is_not(None))
    rows = db.execute(select(items.c.key, items.c.path, items.c.metadata).where(~has_photo))
    return [row.key for row in rows if scope.holds_item(*row)]
