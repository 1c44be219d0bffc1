"""Counts the values that the entries of a selection have, from columns kept in memory.

An entry never changes and its id is never reused, so a column only needs the new entries added.
Which entries exist and pass is the catalog's word each time.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Connection, Text, cast, func, select

from indexer.catalog.bulk_columns import Ids, joined, numbers_in
from indexer.catalog.conditions import Metadata, field_in, group_of, values_of
from indexer.catalog.database import state_of
from indexer.catalog.entry_masks import Mask, mask_of
from indexer.catalog.filters import Filter, clauses_of
from indexer.catalog.schema import entries, hidden, items, library, photos
from indexer.catalog.selection import Selection

_CACHED_COLUMNS = 64
_CACHED_BYTES = 32 * 2**20
_ITEMS_AT_ONCE = 10_000
_FACTS = ("camera", "place", "format")


@dataclass(frozen=True)
class Counts:
    results: int
    """Photos; or, with a field to group by, its values and the photos that lack it."""

    items: int
    facts: dict[str, list[tuple[Any, int]]]
    """Photos by `camera`, `place` and `format`, the most common first."""

    fields: dict[str, list[tuple[Any, int]]]
    """Items by their value of each field."""


class FacetCounter:
    """One for a server's lifetime."""

    def __init__(self, most_values: int) -> None:
        self._most_values = most_values
        self._lock = threading.Lock()
        self._passing: LRUCache[tuple[int, int, Filter], Mask] = LRUCache(
            _CACHED_BYTES, getsizeof=lambda mask: min(len(mask) + 10_000, _CACHED_BYTES)
        )
        self._space: str | None = None
        self._photos = _PhotoColumns()
        self._fields: LRUCache[tuple[str, bool], _Column] = LRUCache(_CACHED_COLUMNS)

    def count(
        self,
        db: Connection,
        selection: Selection,
        fields: Sequence[str] = (),
        group_by: str | None = None,
        photo_ids: Iterable[str] | None = None,
    ) -> Counts:
        """With `photo_ids`, only among those photos."""
        state, last_entry = state_of(db), db.scalar(select(library.c.last_entry)) or 0
        with self._lock:
            if state.space != self._space:  # Photos have other vectors now.
                self._space, self._photos = state.space, _PhotoColumns()
            self._photos.catch_up(db, last_entry)
            known_as = state.revision, last_entry, selection.wanted
            if (passes := self._passing.get(known_as)) is None:
                passes = self._passing[known_as] = _passing(db, selection, last_entry)
            if photo_ids is not None:
                (clause,) = clauses_of(db, Filter(photo_ids=frozenset(photo_ids)))
                passes = passes & mask_of(db, clause.source, last_entry)
            names = [(field, False) for field in fields] + ([(group_by, True)] if group_by else [])
            columns = self._field_columns(db, names, last_entry)
            ids = np.flatnonzero(passes)
            photo_count = _count_distinct(self._photos.keys[ids])
            owners = self._photos.keys if photo_count < len(ids) else None
            return Counts(
                results=self._groups(columns[-1], passes, photo_count) if group_by else photo_count,
                items=int(np.count_nonzero(self._photos.is_item[ids])),
                facts={
                    name: column.most_common(passes, self._most_values, per=owners)
                    for name, column in self._photos.facts.items()
                    if not selection.scope.restricted
                },
                fields={
                    field: column.most_common(passes, self._most_values)
                    for field, column in zip(fields, columns, strict=False)
                },
            )

    def _field_columns(
        self, db: Connection, names: Sequence[tuple[str, bool]], last_entry: int
    ) -> "list[_Column]":
        """Each name is a field, and whether it is wanted for grouping. One pass fills them all."""
        columns = [
            self._fields.setdefault((field.casefold(), grouping), _Column())
            for field, grouping in names
        ]
        behind = {
            column: name
            for column, name in zip(columns, names, strict=True)
            if column.last_entry < last_entry
        }
        found: dict[_Column, dict[Hashable, list[int]]] = {c: defaultdict(list) for c in behind}
        known = min((column.last_entry for column in behind), default=None)
        for entry_ids, metadata in () if known is None else _metadata_after(db, known):
            for column, (field, grouping) in behind.items():
                read = _group_in if grouping else _values_in
                for value, holders in _by_value(field, entry_ids, metadata, column.last_entry):
                    for counted in read(field, {field: value}):
                        found[column][counted] += holders
        for column, by_value in found.items():
            column.extend(by_value.items(), last_entry)
        return columns

    def _groups(self, column: "_Column", passes: Mask, photo_count: int) -> int:
        """As `group_by` lists them: each value once, and each photo that has none by itself."""
        keys, chosen = self._photos.keys, passes.take(column.entries, mode="clip")
        codes, owners = column.codes[chosen], keys.take(column.entries[chosen], mode="clip")
        lacks = codes == column.code_of(None)
        without_items = photo_count - _count_distinct(owners)
        return _count_distinct(codes[~lacks]) + _count_distinct(owners[lacks]) + without_items


class _Column:
    """Pairs of an entry and one of its values. Values are numbered for numpy to count."""

    def __init__(self) -> None:
        self.entries = np.zeros(0, np.int64)
        self.codes = np.zeros(0, np.int64)
        self.last_entry = 0
        self._code_of: dict[Hashable, int] = {}
        self._values: list[Any] = []

    def code_of(self, value: Hashable) -> int:
        if value not in self._code_of:
            self._code_of[value] = len(self._values)
            self._values.append(value)
        return self._code_of[value]

    def extend(self, groups: Iterable[tuple[Hashable, Any]], last_entry: int) -> None:
        """Each group is a value, and the new entries that have it."""
        new = [(self.code_of(value), ids) for value, ids in groups]
        codes, sizes = np.array([(code, len(ids)) for code, ids in new], np.int64).reshape(-1, 2).T
        self.entries = np.concatenate([self.entries, *(ids for _, ids in new)])
        self.codes = np.concatenate([self.codes, codes.repeat(sizes)])
        self.last_entry = last_entry

    def most_common(
        self, passes: Mask, count: int, per: Ids | None = None
    ) -> list[tuple[Any, int]]:
        """Entries with the same number in `per` count once. Ties are in order of value."""
        chosen = passes.take(self.entries, mode="clip")
        codes = self.codes[chosen]
        if per is not None and len(codes):
            pairs = np.sort(per[self.entries[chosen]] * len(self._values) + codes)
            codes = pairs[np.r_[True, pairs[1:] != pairs[:-1]]] % len(self._values)
        totals = np.bincount(codes)
        least = np.partition(totals, -count)[-count] if len(totals) > count else 1
        found = [
            (self._values[code], int(totals[code]))
            for code in np.flatnonzero(totals >= max(least, 1))
        ]
        found.sort(key=lambda pair: (-pair[1], isinstance(pair[0], str), pair[0]))
        return [(_untagged(value), total) for value, total in found[:count]]


class _PhotoColumns:
    """What entries have from their photo and file. `keys` and `is_item` are indexed by entry id."""

    def __init__(self) -> None:
        self.keys = np.zeros(2, np.int64)
        """Of the photo's vector."""
        self.is_item = np.zeros(2, bool)
        self.facts = {name: _Column() for name in _FACTS}

    def catch_up(self, db: Connection, last_entry: int) -> None:
        if (known := len(self.keys) - 2) >= last_entry:
            return
        keys, is_item = (np.pad(old, (0, last_entry - known)) for old in (self.keys, self.is_item))
        facts = photos.c.camera, entries.c.place, photos.c.format, entries.c.item.is_not(None)
        key = func.coalesce(entries.c.key, -entries.c.id)  # With no vector yet, it stands alone.
        query = select(*facts, joined(entries.c.id), joined(key)).where(entries.c.id > known)
        query = query.join_from(entries, photos, photos.c.id == entries.c.photo_id).group_by(*facts)
        groups: dict[str, list[tuple[str, Ids]]] = {name: [] for name in _FACTS}
        for camera, place, format, of_items, joined_ids, joined_keys in db.execute(query):
            ids = numbers_in(joined_ids)
            keys[ids], is_item[ids] = numbers_in(joined_keys), of_items
            for name, values in zip(_FACTS, ([camera], place, [format]), strict=True):
                groups[name] += [(value, ids) for value in set(values) if value]
        for name, column in self.facts.items():
            column.extend(groups[name], last_entry)
        self.keys, self.is_item = keys, is_item


def _metadata_after(db: Connection, entry: int) -> Iterator[tuple[Sequence[int], list[Metadata]]]:
    """The later entries that are items, and their metadata, in batches that are parsed as one."""
    query = select(entries.c.id, cast(items.c.metadata, Text)).where(entries.c.id > entry)
    query = query.join(items, items.c.key == entries.c.item)
    for rows in db.execute(query.execution_options(yield_per=_ITEMS_AT_ONCE)).partitions():
        entry_ids, texts = zip(*rows, strict=True)
        yield entry_ids, json.loads(f"[{','.join(texts)}]")


def _by_value(
    field: str, entry_ids: Sequence[int], metadata: Sequence[Metadata], after: int
) -> Iterable[tuple[Any, list[int]]]:
    """Each value that the field has as written, with its entries. Items repeat both a lot."""
    names = [name for name in set[str]().union(*metadata) if name.casefold() == field.casefold()]
    if len(names) == 1:
        values = [each.get(names[0]) for each in metadata]
    else:
        values = [field_in(each, field) for each in metadata]
    written, holders = list(map(repr, values)), defaultdict(list)
    for entry, text in zip(entry_ids, written, strict=True):
        if entry > after:
            holders[text].append(entry)
    value_of = dict(zip(written, values, strict=True))
    return [(value_of[text], own) for text, own in holders.items()]


def _passing(db: Connection, selection: Selection, last_entry: int) -> Mask:
    """A scope's clauses have exact sources, which are far quicker to read than entries to test."""
    sources = [selection.listed(entries.c.id)]
    if selection.whole_scope is selection and not selection.narrowest:
        sources = [clause.source for clause in selection.clauses] or [select(entries.c.id)]
    of_hidden = select(entries.c.id).where(entries.c.photo_id.in_(select(hidden.c.photo_id)))
    passes = ~mask_of(db, of_hidden, last_entry)
    for source in sources:
        passes &= mask_of(db, source, last_entry)
    return passes


def _count_distinct(numbers: Ids) -> int:
    ordered = np.sort(numbers)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))


def _values_in(field: str, metadata: Metadata) -> set[Any]:
    return set(map(_tagged, values_of(field_in(metadata, field))))


def _group_in(field: str, metadata: Metadata) -> list[str | None]:
    return [group_of(metadata, field)]


# Python takes True for 1, so true and false are kept as texts that no JSON of ours can hold.
_TRUTHS = {"\ud800false": False, "\ud800true": True}


def _tagged(value: Any) -> Any:
    if isinstance(value, bool):
        return list(_TRUTHS)[value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _untagged(value: Any) -> Any:
    return _TRUTHS.get(value, value)
