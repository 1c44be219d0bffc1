"""Files: where each photo is, and what the last scan saw there."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, select, update

from indexer.catalog.database import chunks, count_rows, under, upsert
from indexer.catalog.entries import rebuild_entries
from indexer.catalog.schema import entries, files
from indexer.catalog.vectors import key_of, refresh_live
from indexer.media.sidecars import Hints


@dataclass(frozen=True)
class FileRecord:
    path: str
    stamp: str
    photo_id: str | None = None
    failure: str | None = None
    decoder: str | None = None
    online: bool = True
    sidecars: str | None = None
    hints: Hints | None = None


_RECORD = select(*(files.c[name] for name in FileRecord.__annotations__))
_FAILED = (files.c.photo_id.is_(None), files.c.failure.is_not(None))


class Known(NamedTuple):
    """What a scan compares a file with. A tuple, because a rescan makes one for every file."""

    path: str
    stamp: str
    sidecars: str | None
    online: bool
    failure: str | None
    decoder: str | None
    photo_id: str | None
    embedded: bool
    """Whether its photo has a vector in the space that was asked about."""


_KNOWN = select(*(files.c[name] for name in Known._fields[:-1]))
# A directory's entries lie together, which its vectors, being in order of hash, do not.
_HERE = _KNOWN.add_columns(exists().where(entries.c.path == files.c.path, entries.c.key > 0))
_MOVING = _KNOWN.add_columns(key_of(files.c.photo_id, bindparam("space")).is_not(None))
_IN_DIRECTORY = [
    query.where(files.c.directory == bindparam("directory")) for query in (_HERE, _MOVING)
]


def files_in(db: Connection, directory: str, space: str | None = None) -> dict[str, Known]:
    """A directory's own files, by path. `space` is another than the library's."""
    rows = db.execute(_IN_DIRECTORY[bool(space)], {"directory": directory, "space": space})
    return {row[0]: Known._make(row) for row in rows.all()}


def files_at(db: Connection, paths: Sequence[str]) -> dict[str, Known]:
    return {row[0]: Known(*row) for row in db.execute(_HERE.where(files.c.path.in_(paths)))}


def files_of(db: Connection, photo_id: str) -> list[FileRecord]:
    rows = db.execute(_RECORD.where(files.c.photo_id == photo_id).order_by(files.c.path))
    return [FileRecord(*row) for row in rows]


def has_files_under(db: Connection, directory: str) -> bool:
    return bool(db.scalar(select(exists().where(under(files.c.path, directory)))))


def paths_under(db: Connection, directory: str) -> list[str]:
    return list(db.scalars(select(files.c.path).where(under(files.c.path, directory))))


def photos_at(db: Connection, paths: Sequence[str]) -> dict[str, str]:
    """The photo at each of these paths that has one."""
    found: dict[str, str] = {}
    for chunk in chunks(paths):
        query = select(files.c.path, files.c.photo_id).where(files.c.path.in_(chunk))
        found.update((path, photo_id) for path, photo_id in db.execute(query) if photo_id)
    return found


def all_photo_paths(db: Connection) -> dict[str, str]:
    query = select(files.c.path, files.c.photo_id).where(files.c.photo_id.is_not(None))
    return {row.path: row.photo_id for row in db.execute(query)}


def store_files(db: Connection, records: Sequence[FileRecord]) -> None:
    replaced = photos_at(db, [record.path for record in records])
    rows = [{**vars(record), "directory": os.path.dirname(record.path)} for record in records]
    upsert(db, files, rows)
    ids = [record.photo_id for record in records if record.photo_id]
    for found in chunks([file.photo_id for file in records if file.stamp and file.photo_id]):
        db.execute(delete(files).where(files.c.photo_id.in_(found), files.c.stamp == ""))
    _follow_files(db, [*replaced.values(), *ids])


def add_imported_files(db: Connection, paths: Mapping[str, str]) -> None:
    """Give each photo that has no file an offline one. What a scan has seen is left as it is."""
    have = set(db.scalars(select(files.c.photo_id).where(files.c.photo_id.in_(paths))))
    taken = set(db.scalars(select(files.c.path).where(files.c.path.in_(paths.values()))))
    records = []
    for photo_id, path in paths.items():
        if photo_id not in have:
            path = f"{path} ({photo_id[:8]})" if path in taken else path
            taken.add(path)
            records.append(FileRecord(path, "", photo_id, online=False))
    store_files(db, records)
    refresh_live(db, list(have))


def remove_files(db: Connection, paths: Sequence[str]) -> int:
    """Forget files, and return how many of them held a photo."""
    held = photos_at(db, paths)
    for chunk in chunks(paths):
        db.execute(delete(files).where(files.c.path.in_(chunk)))
    _follow_files(db, list(held.values()))
    return len(held)


def set_hints(db: Connection, records: Sequence[FileRecord]) -> None:
    """Of files that are still as they were when these records were read."""
    for record in records:
        same = files.c.path == record.path, files.c.sidecars.is_not_distinct_from(record.sidecars)
        db.execute(update(files).where(*same).values(hints=record.hints))


def set_files_online(db: Connection, paths: Sequence[str], online: bool) -> None:
    for chunk in chunks(paths):
        db.execute(update(files).where(files.c.path.in_(chunk)).values(online=online))


def online_files_under(db: Connection, directory: str) -> list[str]:
    return list(
        db.scalars(select(files.c.path).where(under(files.c.path, directory), files.c.online))
    )


def failed_files(db: Connection, count: int, offset: int) -> list[tuple[str, str]]:
    query = select(files.c.path, files.c.failure).where(*_FAILED).order_by(files.c.path)
    return [(path, reason) for path, reason in db.execute(query.limit(count).offset(offset))]


def count_failed_files(db: Connection) -> int:
    return count_rows(db, files, *_FAILED)


def _follow_files(db: Connection, photo_ids: Sequence[str]) -> None:
    refresh_live(db, photo_ids)
    rebuild_entries(db, photo_ids, only_files_changed=True)
