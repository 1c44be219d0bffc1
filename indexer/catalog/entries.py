"""Derives what is shown of a photo, and the entries that filters look at, from its files."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from indexer.catalog.database import chunks, state_of, under
from indexer.catalog.photos import FACTS, RESOLVED
from indexer.catalog.schema import entries, files, folders, items, numbers, photos
from indexer.catalog.terms import fact_terms, number_in, value_term, words_in
from indexer.catalog.vectors import key_of
from indexer.media.embedded_facts import Facts
from indexer.media.fact_precedence import ResolvedFacts, resolve_facts
from indexer.media.places import point_at
from indexer.media.sidecars import words_among

ENTRIES_VERSION = 1
"""Raise it when entries are derived differently, and each library derives them again."""

_IDS: Any = bindparam("ids", expanding=True)
_PHOTOS = select(photos.c.id, key_of(photos.c.id), *FACTS, *RESOLVED).where(photos.c.id.in_(_IDS))
_HOLDERS = (
    select(files.c.photo_id, files.c.path, files.c.hints, items.c.key, items.c.metadata)
    .outerjoin(items, items.c.path == files.c.path)
    .where(files.c.photo_id.in_(_IDS))
)
_THEIRS = entries.c.photo_id.in_(_IDS)


def rebuild_entries(db: Connection, photo_ids: Sequence[str]) -> None:
    """Call it whenever a photo's files or items have changed."""
    if not photo_ids:
        return
    namer = _Namer(db)
    last = db.scalar(select(func.max(entries.c.id))) or 0  # Writers take turns.
    for ids in chunks(list(dict.fromkeys(photo_ids))):
        holders = defaultdict(list)
        for holder in sorted(db.execute(_HOLDERS, {"ids": ids}), key=lambda it: it.path):
            holders[holder.photo_id].append(holder)
        changed, new, new_numbers = [], [], list[dict[str, Any]]()
        for photo_id, key, *values in db.execute(_PHOTOS, {"ids": ids}):
            facts = Facts(*values[: len(FACTS)])
            shown = resolve_facts(facts, [it.hints for it in holders[photo_id] if it.hints])
            if shown != ResolvedFacts(*values[len(FACTS) :]):
                changed.append(
                    {"photo": photo_id} | {f"resolved_{k}": v for k, v in vars(shown).items()}
                )
            for holder in holders[photo_id]:
                last += 1
                new.append(
                    {
                        "id": last,
                        "key": key,
                        **_entry(facts, shown, holder, namer.words(holder.path)),
                    }
                )
                new_numbers += _numbers(last, holder.metadata or {})
        old = select(entries.c.id).where(_THEIRS)
        db.execute(delete(numbers).where(numbers.c.entry.in_(old)), {"ids": ids})
        db.execute(delete(entries).where(_THEIRS), {"ids": ids})
        for statement, rows in (
            (update(photos).where(photos.c.id == bindparam("photo")), changed),
            (insert(entries), new),
            (insert(numbers), new_numbers),
        ):
            if rows:
                db.execute(statement, rows)


def rebuild_entries_under(db: Connection, directory: str) -> None:
    query = select(files.c.photo_id).where(under(files.c.path, directory))
    rebuild_entries(db, [photo_id for photo_id in db.scalars(query) if photo_id])


def follow_space(db: Connection) -> None:
    """Call it when the library has moved to another space."""
    db.execute(update(entries).values(key=key_of(entries.c.photo_id)))


def _entry(facts: Facts, shown: ResolvedFacts, holder: Any, name: list[str]) -> dict[str, Any]:
    """Has no word of the photo's other files and items, which may be another tenant's."""
    values = {field: it for field, it in (holder.metadata or {}).items() if it is not None}
    written = [*facts.words, *words_among(holder.hints or {}), holder.key or ""]
    written += [str(it) for it in values.values() if not isinstance(it, bool)]
    terms = [
        *name,
        *words_in(" ".join(written)),
        *fact_terms(facts, shown.place),
        *(value_term(field, value) for field, value in values.items()),
    ]
    x = y = z = None
    if shown.latitude is not None and shown.longitude is not None:
        x, y, z = point_at(shown.latitude, shown.longitude)
    return {
        "photo_id": holder.photo_id,
        "path": holder.path,
        "item": holder.key,
        "taken_at": shown.taken_at,
        "x": x,
        "y": y,
        "z": z,
        "terms": " ".join(["", *terms, ""]),
    }


def _numbers(entry: int, metadata: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for field, value in metadata.items():
        if (number := number_in(value)) is not None:
            yield {"entry": entry, "field": field.casefold(), "value": float(number)}


class _Namer:
    """The words of a path that its owner chose: from the folder's own name on."""

    def __init__(self, db: Connection) -> None:
        self._folders = sorted(db.scalars(select(folders.c.path)), key=len)
        home = state_of(db).home or ""
        self._uploads, self._pictures = (
            os.path.join(home, it, "") for it in ("originals", "items")
        )
        self._known: dict[str, list[str]] = {}

    def words(self, path: str) -> list[str]:
        if path.startswith(self._pictures):
            return []
        directory, name = os.path.split(path)
        if directory not in self._known:
            self._known[directory] = words_in(self._chosen(os.path.join(directory, "")))
        return self._known[directory] + words_in(name)

    def _chosen(self, directory: str) -> str:
        if directory.startswith(self._uploads):
            return ""
        for folder in self._folders:
            if directory.startswith(os.path.join(folder, "")):
                return directory[len(os.path.dirname(folder)) :]
        return directory
