"""The photos that pass a filter, each with only the files, items and facts that pass.

A narrow filter is listed from an index. A broad one is only tested, on photos in the order wanted.
Broad clauses with little in common are intersected, which makes them one narrow clause.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Select, and_, bindparam, case, exists, func, select, true

from indexer.catalog.bulk_columns import ids_of
from indexer.catalog.chosen_paths import ChosenPaths
from indexer.catalog.database import chunks, is_listed, listed_values, state_of
from indexer.catalog.entry_masks import Clause, Mask, as_source, is_in_mask, overlap_of
from indexer.catalog.filters import Filter, clauses_of, days_of
from indexer.catalog.items import items_by_key
from indexer.catalog.photos import Photo, photos_without_items
from indexer.catalog.schema import entries, files, hidden, vectors
from indexer.catalog.vectors import key_of, last_key
from indexer.media.fact_precedence import resolve_facts

_VALUES: Any = bindparam("values", expanding=True)
_HOLDERS = select(entries.c.photo_id, entries.c.path, entries.c.item).where(
    entries.c.photo_id.in_(_VALUES)
)
_HINTS = select(files.c.path, files.c.hints).where(files.c.path.in_(_VALUES))
_NOT_HIDDEN = ~exists().where(hidden.c.photo_id == entries.c.photo_id)
# Listing m of n photos costs about m steps. Finding a page by testing costs about this times n / m.
_TESTING_COST = 500
# Clauses are intersected if fewer than so many of a sample of the entries pass them all.
_SAMPLE, _FEWEST_IN_SAMPLE = 1000, 5
_ENTRY_IDS = select(*(select(end(entries.c.id)).scalar_subquery() for end in (func.min, func.max)))


class DatePoint(NamedTuple):
    """A point in the order by date."""

    taken_at: datetime | None
    photo_id: str


class Selection:
    """Holds for one snapshot of the catalog."""

    def __init__(self, db: Connection, wanted: Filter) -> None:
        self.wanted = wanted
        self.scope = wanted.scope
        self.clauses = clauses_of(db, wanted)
        self._db = db

    @cached_property
    def whole_scope(self) -> "Selection":
        """All that the caller may see, without the filters on facts and words."""
        unfiltered = Filter(self.scope)
        return self if unfiltered == self.wanted else Selection(self._db, unfiltered)

    @cached_property
    def few(self) -> int:
        """Up to how many photos are quicker to list than to come upon."""
        return isqrt(_TESTING_COST * last_key(self._db)) + 1

    @cached_property
    def narrowest(self) -> Clause | None:
        """The clause that fewest entries pass, or else all of them as one, if those are few."""
        found, fewest = None, self.few if self.clauses else 0
        for clause in self.clauses:
            some = clause.source.limit(fewest).subquery()
            if (count := self._db.scalar(select(func.count()).select_from(some)) or 0) < fewest:
                found, fewest = clause, count
        if found is None and len(self.clauses) > 1 and self._hardly_any_pass():
            return self._joint_clause if np.count_nonzero(self._overlap) < 4 * self.few else None
        return found

    @cached_property
    def passes(self) -> Any:
        """Whether an entry passes: one value, so that the database cannot walk a test's index."""
        return case((and_(true(), *(clause.test for clause in self.clauses)), 1), else_=0) == 1

    def listed(self, *columns: Any) -> Select[*tuple[Any, ...]]:
        """A query of the entries that pass, including those of hidden photos."""
        query = select(*columns).select_from(entries).where(self.passes)
        return query.where(entries.c.id.in_(self.narrowest.source)) if self.narrowest else query

    def shown(self, *columns: Any) -> Select[*tuple[Any, ...]]:
        """The same, without those of hidden photos."""
        return self.listed(*columns).where(_NOT_HIDDEN)

    def count(self, at_most: int) -> int:
        """How many photos pass, counting no further than needed."""
        # Keys are far quicker to tell apart than ids. With no vector yet, an entry stands alone.
        key = func.coalesce(entries.c.key, -entries.c.id)
        query = self._shown_by_index(key) if self.clauses else self.shown(entries.c.photo_id)
        some = query.distinct().limit(at_most).subquery()
        return self._db.scalar(select(func.count()).select_from(some)) or 0

    def estimated_count(self, at_most: int) -> int:
        """The same from an even sample of the entries, where counting would read very many."""
        if at_most <= _SAMPLE or not self.clauses:
            return self.count(at_most)
        if self.narrowest:
            ids = np.sort(ids_of(self._db, self.listed(entries.c.id)))
        else:
            ids = np.flatnonzero(self._overlap)
        step = max(1, len(ids) // _SAMPLE)
        sampled = entries.c.id.in_(as_source(self._db, ids[::step]))
        query = select(entries.c.photo_id).where(sampled, self.passes, _NOT_HIDDEN)
        photo_ids = list(self._db.scalars(query))
        # A photo with n entries is sampled n times as often, so each counts for 1/n.
        of_those = entries.c.photo_id.in_(select(listed_values(self._db.dialect.name, photo_ids)))
        counts = select(entries.c.photo_id, func.count()).where(of_those, self.passes)
        sizes = dict(self._db.execute(counts.group_by(entries.c.photo_id)).all())
        return min(at_most, round(step * sum(1 / sizes[photo_id] for photo_id in photo_ids)))

    def has_photos(self) -> bool:
        query = self._shown_by_index(entries.c.id) if self.clauses else self.shown(entries.c.id)
        return self._db.scalar(query.limit(1)) is not None

    def keys(self, space: str) -> list[int]:
        """Of the vectors of all photos that pass, and perhaps of hidden ones."""
        own = space == state_of(self._db).space
        column = entries.c.key if own else key_of(entries.c.photo_id, space)
        query = self.listed(column)
        if len(self.clauses) > 1 and not self.narrowest:
            query = query.where(entries.c.id.in_(self._joint_clause.source))
        return [key for key in self._db.scalars(query).all() if key is not None]

    def among(self, keys: Sequence[int]) -> dict[int, str]:
        """The ids of those vectors' photos that are in the library and pass."""
        return dict(self._db.execute(self._among, {"values": list(keys)}).all())

    def by_date(self, oldest_first: bool = False) -> Generator[str]:
        """Photos' ids. Those with no date come last, and ties are in order of id.

        A token may not learn dates, so it gets them all in order of id. Close it before its
        connection.
        """
        with closing(self.date_points(oldest_first)) as points:
            yield from (point.photo_id for point in points)

    def date_points(
        self, oldest_first: bool, start: DatePoint | None = None, backwards: bool = False
    ) -> Generator[DatePoint]:
        """The same order from `start` on; or, `backwards`, what precedes it, the nearest first."""
        seen = set()
        for query in self._in_order(oldest_first, start, backwards):
            with self._db.execute(query.execution_options(yield_per=128)) as rows:
                for photo_id, taken_at, date_differs in rows:
                    if photo_id in seen:
                        continue
                    if self.scope.restricted or not date_differs or self._is_at(photo_id, taken_at):
                        seen.add(photo_id)
                        yield DatePoint(taken_at, photo_id)

    def photos(self, ids: Sequence[str], most_items: int | None = None) -> dict[str, Photo]:
        """Those that pass, with only the paths and items that do, and the facts of those paths."""
        found, with_items = photos_without_items(self._db, ids)
        paths, keys = self._holders(list(found) if self.wanted else with_items)
        listed = {photo_id: sorted(own)[:most_items] for photo_id, own in keys.items()}
        items = items_by_key(self._db, [key for own in listed.values() for key in own])
        for photo_id, own in listed.items():
            found[photo_id] = replace(
                found[photo_id],
                items=[items[key] for key in own],
                unlisted_items=len(keys[photo_id]) - len(own),
            )
        if not self.wanted:
            return found
        return {
            photo_id: self._narrowed(photo, paths[photo_id])
            for photo_id, photo in found.items()
            if photo_id in paths
        }

    def _shown_by_index(self, column: Any) -> Select[Any]:
        """Read from a clause's index even if all are broad, since what passes may come last."""
        clause = (len(self.clauses) > 1 and self.narrowest) or self.clauses[-1]
        source = clause.source.subquery()
        query = select(column).join_from(source, entries, entries.c.id == source.c[0])
        return query.where(self.passes, _NOT_HIDDEN)

    def _in_order(
        self, oldest_first: bool, start: DatePoint | None, backwards: bool
    ) -> Iterator[Select[Any, Any, Any]]:
        taken_at, photo_id = entries.c.taken_at, entries.c.photo_id
        query = self.shown(photo_id, taken_at, entries.c.date_differs)
        if self.scope.restricted:
            yield query.order_by(photo_id)
            return
        rising = oldest_first != backwards
        by_date = taken_at.asc() if rising else taken_at.desc()
        if self.narrowest and start is None:
            yield query.order_by(by_date.nulls_last(), photo_id)
            return
        # Each half is in its index's order, wherever a database puts nulls.
        days = days_of(self.wanted)
        dated, undated = [*days, taken_at.is_not(None)], [*days, taken_at.is_(None)]
        halves = [dated, undated]
        if start:
            id_is_reached = photo_id < start.photo_id if backwards else photo_id >= start.photo_id
            if start.taken_at is None:
                undated.append(id_is_reached)
                halves = [undated, dated] if backwards else [undated]
            else:
                dated.append(taken_at >= start.taken_at if rising else taken_at <= start.taken_at)
                dated.append((taken_at != start.taken_at) | id_is_reached)
                halves = [dated] if backwards else [dated, undated]
        by_id = photo_id.desc() if backwards else photo_id.asc()
        for half in halves:
            if half is undated:
                order = taken_at.asc() if backwards else taken_at.desc()
                yield query.where(*half).order_by(order, by_id)
                continue
            # What passes may all lie far on. So only the first stretch is tested row by row.
            stretch = select(taken_at).where(*half).order_by(by_date).offset(self.few // 2).limit(1)
            is_broad = len(self.clauses) > bool(days) and not self.narrowest
            if is_broad and (end := self._db.scalar(stretch)):
                within = taken_at <= end if rising else taken_at >= end
                yield query.where(within, *half).order_by(by_date, by_id)
                query, half = query.where(is_in_mask(self._overlap)), [~within, *half]
            yield query.where(*half).order_by(by_date, by_id)

    def _hardly_any_pass(self) -> bool:
        first, last = self._db.execute(_ENTRY_IDS).one()
        sample = np.random.default_rng(0).integers(first or 0, (last or 0) + 1, _SAMPLE)
        query = select(entries.c.id).where(entries.c.id.in_(as_source(self._db, sample)))
        passing = self._db.scalars(query.where(self.passes).limit(_FEWEST_IN_SAMPLE)).all()
        return len(passing) < _FEWEST_IN_SAMPLE

    @cached_property
    def _overlap(self) -> Mask:
        return overlap_of(self._db, self.clauses)

    @cached_property
    def _joint_clause(self) -> Clause:
        return Clause(self.passes, as_source(self._db, np.flatnonzero(self._overlap)))

    def _is_at(self, photo_id: str, taken_at: datetime | None) -> bool:
        """A photo whose files disagree on the date is listed at the date that it is shown with."""
        shown = self.photos([photo_id], most_items=0)[photo_id].resolved.taken_at
        if shown == taken_at:
            return True
        there = entries.c.photo_id == photo_id, entries.c.taken_at.is_not_distinct_from(shown)
        return not self._db.scalar(select(exists().where(*there, self.passes)))

    def _holders(self, ids: Sequence[str]) -> tuple[dict[str, set[str]], dict[str, list[str]]]:
        """The paths and the items' keys that pass, by photo."""
        paths, keys = defaultdict(set), defaultdict(list)
        for chunk in chunks(ids):
            rows = self._db.execute(_HOLDERS.where(self.passes), {"values": chunk})
            for photo_id, path, key in rows.all():
                paths[photo_id].add(path)
                if key is not None:
                    keys[photo_id].append(key)
        return paths, keys

    @cached_property
    def _among(self) -> Select[int, str]:
        live = _live(self._db.dialect.name)
        if not self.clauses:
            return live
        return live.where(exists().where(entries.c.photo_id == vectors.c.photo_id, self.passes))

    @cached_property
    def _chosen_paths(self) -> ChosenPaths:
        return ChosenPaths(self._db)

    def _narrowed(self, photo: Photo, passing: set[str]) -> Photo:
        photo = replace(photo, restricted=True) if self.scope.restricted else photo
        if len(passing) == len(photo.paths):
            return photo
        hints: dict[str, Any] = {}
        for chunk in chunks(list(passing)):
            hints.update(self._db.execute(_HINTS, {"values": chunk}).all())
        return replace(
            photo,
            paths=[path for path in photo.paths if path in passing],
            offline=photo.offline & passing,
            resolved=resolve_facts(
                photo.facts, [self._chosen_paths.hints(path, hints[path]) for path in sorted(hints)]
            ),
        )


@cache
def _live(dialect: str) -> Select[int, str]:
    listed = is_listed(dialect, vectors.c.key)
    return select(vectors.c.key, vectors.c.photo_id).where(listed, vectors.c.live)
