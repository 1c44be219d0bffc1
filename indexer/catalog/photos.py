"""Photos: distinct contents, with their facts and their files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, func, select

from indexer.catalog.database import chunks, count_rows, upsert
from indexer.catalog.schema import files, hidden, items, photos, vectors
from indexer.catalog.vectors import NOT_LIVE
from indexer.errors import NotFoundError
from indexer.media.embedded_facts import Facts
from indexer.media.fact_precedence import ResolvedFacts


@dataclass(frozen=True)
class Item:
    key: str
    path: str
    metadata: dict[str, Any]
    manifest: str | None = None


@dataclass(frozen=True)
class Photo:
    id: str
    pixel_id: str
    facts: Facts
    resolved: ResolvedFacts
    paths: list[str]
    """Reachable files first."""

    offline: set[str]
    items: list[Item]
    unlisted_items: int = 0
    """How many more items it has, if `items` was cut short."""

    restricted: bool = False
    """It was read for a token, which may not be shown its paths or facts."""

    @property
    def online(self) -> bool:
        return not self.offline.issuperset(self.paths)


FACTS = [photos.c[field.name] for field in fields(Facts)]
RESOLVED = [photos.c[f"resolved_{field.name}"] for field in fields(ResolvedFacts)]
_WITH_FILES = (
    select(photos.c.id, photos.c.pixel_id, files.c.path, files.c.online, *FACTS, *RESOLVED)
    .add_columns(exists().where(items.c.path == files.c.path))
    .join(files, files.c.photo_id == photos.c.id)
    .where(photos.c.id.in_(bindparam("ids", expanding=True)))
    .order_by(files.c.online.desc(), files.c.path)
)
_ITEMS = (
    select(files.c.photo_id, items.c.key, items.c.path, items.c.metadata, items.c.manifest)
    .join(items, items.c.path == files.c.path)
    .where(files.c.photo_id.in_(bindparam("ids", expanding=True)))
)
_SHOWN = ~exists().where(hidden.c.photo_id == files.c.photo_id)
_SHOWN_WITH_FILES = _WITH_FILES.where(_SHOWN)
_ORPHANED = ~exists().where(files.c.photo_id == photos.c.id)


def photos_by_id(db: Connection, ids: Sequence[str], with_hidden: bool = False) -> dict[str, Photo]:
    """Those of these photos that have a file, whole. `Selection.photos` keeps to a scope."""
    found, with_items = photos_without_items(db, ids, with_hidden)
    for chunk in chunks(with_items):
        for photo_id, *item in sorted(db.execute(_ITEMS, {"ids": chunk}), key=lambda row: row.key):
            found[photo_id].items.append(Item(*item))
    return found


def photos_without_items(
    db: Connection, ids: Sequence[str], with_hidden: bool = False
) -> tuple[dict[str, Photo], list[str]]:
    """The photos with their `items` left empty, and the ids of those that have some."""
    found: dict[str, Photo] = {}
    with_items = set()
    for chunk in chunks([photo_id for photo_id in dict.fromkeys(ids) if photo_id.isalnum()]):
        rows = db.execute(_WITH_FILES if with_hidden else _SHOWN_WITH_FILES, {"ids": chunk})
        for photo_id, pixel_id, path, online, *values, has_items in rows:
            if photo_id not in found:
                own, shown = Facts(*values[: len(FACTS)]), ResolvedFacts(*values[len(FACTS) :])
                found[photo_id] = Photo(photo_id, pixel_id, own, shown, [], set(), [])
            found[photo_id].paths.append(path)
            if not online:
                found[photo_id].offline.add(path)
            if has_items:
                with_items.add(photo_id)
    return found, list(with_items)


def no_such_photo(photo_id: str) -> NotFoundError:
    return NotFoundError(
        f"The library has no photo with the id {photo_id[:80]!r}. Ids come from search results, "
        "and a photo's id changes when its file is edited."
    )


def all_photo_ids(db: Connection) -> list[str]:
    return list(db.scalars(select(photos.c.id).order_by(photos.c.id)))


_WITH_LOOK = select(photos.c.id).where(photos.c.look_id == bindparam("look_id"))


def look_alikes(db: Connection, look_id: str) -> list[str]:
    """Photos that differ from one with this look in their tags alone."""
    return list(db.scalars(_WITH_LOOK, {"look_id": look_id}))


def with_facts(db: Connection, ids: Sequence[str]) -> set[str]:
    """Those whose facts came from the file itself, and not from an import."""
    return set(db.scalars(select(photos.c.id).where(photos.c.id.in_(ids), photos.c.pixel_id != "")))


def add_imported_photos(db: Connection, new: Mapping[str, Facts]) -> None:
    known = set(db.scalars(select(photos.c.id).where(photos.c.id.in_(new))))
    store_photos(db, {key: ("", "", facts) for key, facts in new.items() if key not in known})


def store_photos(db: Connection, new: Mapping[str, tuple[str, str, Facts]]) -> None:
    """Add photos, given as id to pixel id, look id and facts."""
    rows = [
        {"id": photo_id, "pixel_id": pixel_id, "look_id": look_id, **vars(facts)}
        for photo_id, (pixel_id, look_id, facts) in new.items()
    ]
    upsert(db, photos, rows)


def orphaned_photos(db: Connection, among: Sequence[str] | None = None) -> list[str]:
    """Those that have no file."""
    suspects: Any = [select(vectors.c.photo_id).where(NOT_LIVE)] if among is None else chunks(among)
    query = select(photos.c.id).where(_ORPHANED)
    return [
        photo_id for some in suspects for photo_id in db.scalars(query.where(photos.c.id.in_(some)))
    ]


def forget_photos(db: Connection, ids: Sequence[str]) -> None:
    """Drop the facts of those of these photos that have no file. Their vectors stay."""
    for chunk in chunks(ids):
        db.execute(delete(photos).where(photos.c.id.in_(chunk), _ORPHANED))


def count_photos_and_files(db: Connection) -> tuple[int, int]:
    """From whole counts less the few that are not shown, which is many times as quick as a join."""
    count = partial(count_rows, db)
    is_hidden = photos.c.id.in_(select(hidden.c.photo_id))
    photo_count = count(photos) - len(orphaned_photos(db)) - count(photos, is_hidden, ~_ORPHANED)
    file_count = count(files) - count(files, files.c.photo_id.is_(None))
    return photo_count, file_count - count(files, files.c.photo_id.in_(select(hidden.c.photo_id)))


def photo_ids_with_several_files(db: Connection) -> list[str]:
    query = select(files.c.photo_id).where(files.c.photo_id.is_not(None)).order_by(files.c.photo_id)
    return list(db.scalars(query.group_by(files.c.photo_id).having(func.count() > 1)))
