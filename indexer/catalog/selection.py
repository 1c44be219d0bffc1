"""The photos that pass a filter.

A narrow filter is listed from an index. A broad one is only tested, on photos in the order wanted.
"""

from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from math import isqrt
from typing import Any

from sqlalchemy import Connection, Select, and_, bindparam, case, exists, func, select, true

from indexer.catalog.database import chunks, state_of
from indexer.catalog.filters import Clause, Filter, clauses_of, days_of
from indexer.catalog.photos import Photo, photos_by_id
from indexer.catalog.schema import entries, hidden, vectors
from indexer.catalog.vectors import key_of, last_key

_VALUES: Any = bindparam("values", expanding=True)
_LIVE = select(vectors.c.key, vectors.c.photo_id).where(vectors.c.key.in_(_VALUES), vectors.c.live)
# Listing m of n photos costs about m steps. Finding a page by testing costs about this times n / m.
_TESTING_COST = 500


class Selection:
    """Holds for one snapshot of the catalog."""

    def __init__(self, db: Connection, wanted: Filter) -> None:
        self.wanted = wanted
        self._db = db
        self._clauses = clauses_of(db, wanted)
        self._tests = [clause.test for clause in self._clauses]

    @cached_property
    def few(self) -> int:
        """Up to how many photos are quicker to list than to come upon."""
        return isqrt(_TESTING_COST * last_key(self._db)) + 1

    @cached_property
    def narrowest(self) -> Clause | None:
        """The clause that fewest entries pass, if those are few."""
        found, fewest = None, self.few if self._clauses else 0
        for clause in self._clauses:
            some = clause.source.limit(fewest).subquery()
            if (count := self._db.scalar(select(func.count()).select_from(some)) or 0) < fewest:
                found, fewest = clause, count
        return found

    def keys(self, space: str) -> list[int]:
        """Of the vectors of all photos that pass, and perhaps of hidden ones."""
        own = space == state_of(self._db).space
        key = entries.c.key if own else key_of(entries.c.photo_id, space)
        found = self._db.scalars(self._listed(key)).all()
        return [it for it in found if it is not None]

    def among(self, keys: Sequence[int]) -> dict[int, str]:
        """The ids of those vectors' photos that are in the library and pass."""
        query = _LIVE
        if self._tests:
            query = query.where(
                exists().where(entries.c.photo_id == vectors.c.photo_id, self._is_tested)
            )
        found: dict[int, str] = {}
        for chunk in chunks(keys):
            found.update(self._db.execute(query, {"values": chunk}).all())
        return found

    def newest_first(self) -> Generator[str]:
        """Photos' ids. Those with no date come last, and ties are in order of id.

        Close it before its connection.
        """
        taken_at, photo_id = entries.c.taken_at, entries.c.photo_id
        query = self._listed(photo_id).where(~exists().where(hidden.c.photo_id == photo_id))
        if self.narrowest:
            parts = [query.order_by(taken_at.desc().nulls_last(), photo_id)]
        else:  # Each half is in its index's order, wherever a database puts nulls.
            query = query.where(*days_of(self.wanted)).order_by(taken_at.desc(), photo_id)
            parts = [query.where(taken_at.is_not(None)), query.where(taken_at.is_(None))]
        for part in parts:
            with self._db.execute(part.execution_options(yield_per=128)) as rows:
                yield from (it for it, _ in groupby(rows.scalars()))

    def photos(self, ids: Sequence[str]) -> dict[str, Photo]:
        """Those that pass, each with only the paths and items that do."""
        found = photos_by_id(self._db, ids)
        if not self._tests:
            return found
        passing = defaultdict(set)
        query = select(entries.c.photo_id, entries.c.path, entries.c.item).where(self._is_tested)
        for chunk in chunks(list(found)):
            rows = self._db.execute(query.where(entries.c.photo_id.in_(chunk)))
            for photo_id, path, item in rows:
                passing[photo_id].add((path, item))
        return {it: _narrowed(found[it], passing[it]) for it in found if it in passing}

    @cached_property
    def _is_tested(self) -> Any:
        """All tests as one value, so that the database cannot choose to walk an index of theirs."""
        return case((and_(true(), *self._tests), 1), else_=0) == 1

    def _listed(self, column: Any) -> Select[Any]:
        query = select(column).select_from(entries).where(self._is_tested)
        return query.where(entries.c.id.in_(self.narrowest.source)) if self.narrowest else query


def _narrowed(photo: Photo, passing: set[tuple[str, str | None]]) -> Photo:
    passing_paths = {path for path, _ in passing}
    paths = [path for path in photo.paths if path in passing_paths]
    items = [item for item in photo.items if (item.path, item.key) in passing]
    # Some of its words may be from beside a file that is not shown.
    resolved = (
        photo.resolved if paths == photo.paths else replace(photo.resolved, words=photo.facts.words)
    )
    return replace(photo, paths=paths, items=items, resolved=resolved)
