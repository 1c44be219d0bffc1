"""The user's folders, and the directories seen in them."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, select, update

from indexer.catalog.database import chunks, under, upsert
from indexer.catalog.schema import directories, folders


@dataclass(frozen=True)
class Folder:
    path: str
    online: bool
    remote_allowed: bool
    remote_frames_allowed: bool | None


@dataclass(frozen=True)
class Directory:
    identity: str
    mount: bool


def all_folders(db: Connection) -> list[Folder]:
    return [Folder(*row) for row in db.execute(select(folders).order_by(folders.c.path))]


def add_folder(db: Connection, path: str, remote_allowed: bool) -> None:
    upsert(db, folders, [vars(Folder(path, True, remote_allowed, remote_allowed))])


def set_folder_online(db: Connection, path: str, online: bool) -> None:
    db.execute(update(folders).where(folders.c.path == path).values(online=online))


def directories_from(db: Connection, root: str) -> dict[str, Directory]:
    """A directory and all that were seen inside it."""
    inside = (directories.c.path == root) | under(directories.c.path, root)
    rows = db.execute(select(directories).where(inside))
    return {row.path: Directory(row.identity, row.mount) for row in rows}


def remember_directories(db: Connection, seen: dict[str, Directory]) -> None:
    upsert(db, directories, [{"path": path, **vars(known)} for path, known in seen.items()])


def offline_directories(db: Connection) -> list[str]:
    query = select(directories.c.path).where(directories.c.offline)
    return list(db.scalars(query.order_by(directories.c.path)))


def set_directories_offline(db: Connection, paths: list[str], offline: bool) -> None:
    for chunk in chunks(paths):
        db.execute(update(directories).where(directories.c.path.in_(chunk)).values(offline=offline))


def forget_directories(db: Connection, paths: list[str]) -> None:
    for chunk in chunks(paths):
        db.execute(delete(directories).where(directories.c.path.in_(chunk)))
