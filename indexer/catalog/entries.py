"""Derives the entries that filters look at, and what is shown of a photo, from its files.

An entry has nothing from the photo's other files or items, which may be another tenant's.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, insert, select, update

from indexer.catalog.chosen_paths import ChosenPaths
from indexer.catalog.conditions import item_word_term, metadata_terms, quantities_in, values_of
from indexer.catalog.database import chunks, count_rows, set_state, under
from indexer.catalog.date_terms import date_terms
from indexer.catalog.person_terms import person_terms
from indexer.catalog.photos import FACTS, RESOLVED
from indexer.catalog.schema import entries, files, items, library, numbers, photos
from indexer.catalog.terms import fact_terms, words_in
from indexer.catalog.vectors import key_of
from indexer.catalog.videos import pair_live_photos
from indexer.media.embedded_facts import Facts
from indexer.media.fact_precedence import ResolvedFacts, resolve_facts
from indexer.media.places import point_at
from indexer.media.sidecars import people_among, words_among

ENTRIES_VERSION = 7
"""Raise it when entries are derived differently, and each library derives them again."""

_MANY_ITEMS = 100

_VALUES: Any = bindparam("values", expanding=True)
_PHOTOS = select(photos.c.id, key_of(photos.c.id), *FACTS, *RESOLVED).where(
    photos.c.id.in_(_VALUES)
)
# A holder is what gets an entry: an item, or a file that no item names.
_HOLDER = select(files.c.photo_id, files.c.path, files.c.hints, items.c.key, items.c.metadata)
_HOLDERS = _HOLDER.outerjoin(items, items.c.path == files.c.path)
_HOLDERS_OF_PHOTOS = _HOLDERS.where(files.c.photo_id.in_(_VALUES))
# With the outer join, SQLite would read every file.
_HOLDERS_WITH_KEYS = _HOLDER.join_from(items, files, items.c.path == files.c.path).where(
    items.c.key.in_(_VALUES), files.c.photo_id.is_not(None)
)
_UNNAMED_FILES = _HOLDERS.where(
    files.c.path.in_(_VALUES), files.c.photo_id.is_not(None), items.c.key.is_(None)
)


def rebuild_entries(
    db: Connection, photo_ids: Sequence[str], only_files_changed: bool = False
) -> None:
    """Call it whenever a photo's files or facts have changed.

    With `only_files_changed`, a file with many items keeps its entries if they are still right.
    """
    for ids in chunks(list(dict.fromkeys(photo_ids))):
        holders = _by_photo(db.execute(_HOLDERS_OF_PHOTOS, {"values": ids}))
        writer, changed, kept = _EntryWriter(db), [], list[str]()
        for photo_id, key, *values in db.execute(_PHOTOS, {"values": ids}):
            facts, stored = _facts_in(values)
            writer.content_ids.update(filter(None, [facts.content_id]))  # Even with no file left.
            by_file = [list(group) for _, group in groupby(holders[photo_id], attrgetter("path"))]
            hints = [writer.paths.hints(first.path, first.hints) for first, *_ in by_file]
            shown = resolve_facts(facts, hints)
            if shown != stored:
                resolved = {f"resolved_{name}": value for name, value in vars(shown).items()}
                changed.append({"photo": photo_id, **resolved})
            for of_file in by_file:
                may_stay = only_files_changed and len(of_file) > _MANY_ITEMS
                if may_stay and _EntryWriter(db).is_stored(of_file, key, facts, shown):
                    kept.append(of_file[0].path)
                else:
                    writer.add(of_file, key, facts, shown, alone=len(by_file) == 1)
        if changed:
            db.execute(update(photos).where(photos.c.id == bindparam("photo")), changed)
        _delete_entries(db, entries.c.photo_id.in_(ids) & entries.c.path.not_in(kept))
        writer.write()


def rebuild_item_entries(db: Connection, keys: Sequence[str], paths: Sequence[str]) -> None:
    """Call it when items have changed, with the files that they named before and name now.

    The photos' other items keep their entries, however many there are.
    """
    changed: list[Row[Any]] = []
    for some in chunks(list(dict.fromkeys(keys))):
        _delete_entries(db, entries.c.item.in_(some))
        changed += db.execute(_HOLDERS_WITH_KEYS, {"values": some})
    for some in chunks(list(dict.fromkeys(paths))):
        _delete_entries(db, entries.c.path.in_(some) & entries.c.item.is_(None))
        changed += db.execute(_UNNAMED_FILES, {"values": some})
    holders = _by_photo(changed)
    for ids in chunks(list(holders)):
        writer = _EntryWriter(db)
        for photo_id, key, *values in db.execute(_PHOTOS, {"values": ids}):
            writer.add(holders[photo_id], key, *_facts_in(values), alone=False)
        writer.write()


def rebuild_entries_under(db: Connection, directory: str) -> None:
    query = select(files.c.photo_id).where(under(files.c.path, directory))
    rebuild_entries(db, [photo_id for photo_id in db.scalars(query) if photo_id])


def follow_space(db: Connection) -> None:
    """Call it when the library has moved to another space."""
    db.execute(update(entries).values(key=key_of(entries.c.photo_id)))


def _by_photo(holders: Iterable[Row[Any]]) -> dict[str, list[Row[Any]]]:
    grouped = defaultdict(list)
    for holder in sorted(holders, key=lambda holder: holder.path):
        grouped[holder.photo_id].append(holder)
    return grouped


def _facts_in(values: Sequence[Any]) -> tuple[Facts, ResolvedFacts]:
    return Facts(*values[: len(FACTS)]), ResolvedFacts(*values[len(FACTS) :])


def _delete_entries(db: Connection, which: ColumnElement[bool]) -> None:
    db.execute(delete(numbers).where(numbers.c.entry.in_(select(entries.c.id).where(which))))
    db.execute(delete(entries).where(which))


class _EntryWriter:
    """Collects new entries and their numbers, and inserts them together."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self.paths = ChosenPaths(db)
        self._last_id: int = db.scalar(select(library.c.last_entry)) or 0  # Writers take turns.
        self._entries: list[dict[str, Any]] = []
        self._numbers: list[dict[str, Any]] = []
        self.content_ids: set[str] = set()

    def add(
        self,
        holders: Sequence[Row[Any]],
        vector_key: int | None,
        facts: Facts,
        shown: ResolvedFacts,
        alone: bool,
    ) -> None:
        """`shown` is from all of the photo's files. `alone` says that it has only one."""
        of_file: dict[str, dict[str, Any]] = {}
        self.content_ids.update(filter(None, [facts.content_id]))
        for holder in holders:
            if holder.path not in of_file:
                own = shown
                if not alone:
                    own = resolve_facts(facts, [self.paths.hints(holder.path, holder.hints)])
                of_file[holder.path] = {
                    **self._file_columns(holder, facts, own),
                    "key": vector_key,
                    "date_differs": own.taken_at != shown.taken_at,
                }
            self._last_id += 1
            entry = {**of_file[holder.path], "id": self._last_id, "item": holder.key}
            if holder.key is not None:
                entry["terms"] += " ".join([*_item_terms(holder.key, holder.metadata), ""])
                self._numbers += [
                    {"entry": self._last_id, "field": name, "value": value}
                    for name, value in quantities_in(holder.metadata)
                ]
            self._entries.append(entry)

    def is_stored(
        self,
        of_file: Sequence[Row[Any]],
        vector_key: int | None,
        facts: Facts,
        shown: ResolvedFacts,
    ) -> bool:
        """One file's entries share all that comes from the file, so the first speaks for all."""
        self.add(of_file[:1], vector_key, facts, shown, alone=False)
        derived = {name: value for name, value in self._entries.pop().items() if name != "id"}
        same = (entries.c[name].is_not_distinct_from(value) for name, value in derived.items())
        is_first = entries.c.item == derived["item"]
        count = count_rows(self._db, entries, entries.c.path == derived["path"])
        return count == len(of_file) and count_rows(self._db, entries, is_first, *same) == 1

    def write(self) -> None:
        for table, rows in ((entries, self._entries), (numbers, self._numbers)):
            if rows:
                self._db.execute(insert(table), rows)
        if self._entries:
            set_state(self._db, last_entry=self._last_id)
        pair_live_photos(self._db, self.content_ids)

    def _file_columns(self, holder: Row[Any], facts: Facts, own: ResolvedFacts) -> dict[str, Any]:
        people = tuple(sorted({*facts.people, *people_among(holder.hints or {})}))
        terms = [
            *self.paths.words(holder.path),
            *words_in(" ".join([*facts.words, *words_among(holder.hints or {})])),
            *fact_terms(facts, own.place),
            *date_terms(own.taken_at, own.taken_precision, own.latitude),
            *person_terms(people),
        ]
        x = y = z = None
        if own.latitude is not None and own.longitude is not None:
            x, y, z = point_at(own.latitude, own.longitude)
        return {
            "photo_id": holder.photo_id,
            "path": holder.path,
            "taken_at": own.taken_at,
            "x": x,
            "y": y,
            "z": z,
            "place": own.place,
            "people": people or None,
            "terms": " ".join(["", *terms, ""]),
        }


def _item_terms(key: str, metadata: dict[str, Any]) -> list[str]:
    """Its words come twice: among all words, and marked as those that a token may search."""
    values = (single for value in metadata.values() for single in values_of(value))
    written = [key, *(str(value) for value in values if not isinstance(value, bool))]
    words = words_in(" ".join(written))
    return [*words, *metadata_terms(metadata), *map(item_word_term, words)]
