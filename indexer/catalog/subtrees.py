"""Changes to every path under a directory at once."""

import os
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, and_, delete, exists, select, update

from indexer.catalog.database import chunks, under, upsert
from indexer.catalog.entries import rebuild_entries_under
from indexer.catalog.files import remove_files
from indexer.catalog.schema import directories, files, folders, items, tokens


def repoint(db: Connection, old: str, new: str, spared: Sequence[str] = ()) -> None:
    """What was at or under `old` is at the same place under `new`, unless it is `spared`."""
    scoped = select(tokens.c.id, tokens.c.folder).where(_inside(tokens.c.folder, old, spared))
    for token_id, folder in db.execute(scoped).all():
        db.execute(
            update(tokens).where(tokens.c.id == token_id).values(folder=new + folder[len(old) :])
        )
    for name in ("path", "manifest"):
        moving = db.execute(select(items).where(_inside(items.c[name], old, spared))).mappings()
        upsert(db, items, [{**item, name: new + item[name][len(old) :]} for item in moving])
    for table in (folders, directories, files):
        inside = _inside(table.c.path, old, spared)
        for paths in chunks(db.scalars(select(table.c.path).where(inside)).all()):
            rows = [
                dict(row)
                for row in db.execute(select(table).where(table.c.path.in_(paths))).mappings()
            ]
            db.execute(delete(table).where(table.c.path.in_(paths)))
            for row in rows:
                row["path"] = new + row["path"][len(old) :]
                if table is files:
                    row["directory"] = os.path.dirname(row["path"])
                if table is folders:
                    # That was said of the old place.
                    row["remote_allowed"] = row["remote_frames_allowed"] = False
            if table is files:
                remove_files(db, [row["path"] for row in rows])
            upsert(db, table, rows)
    rebuild_entries_under(db, new)


def forget_under(db: Connection, directory: str, spared: list[str]) -> int:
    """Forget a directory's files, but those of items and `spared` folders. Returns how many."""
    gone = {}
    for table in (directories, files):
        inside = _inside(table.c.path, directory, spared)
        unnamed = ~exists().where(items.c.path == table.c.path)
        gone[table] = db.scalars(select(table.c.path).where(inside, unnamed)).all()
    for paths in chunks(gone[directories]):
        db.execute(delete(directories).where(directories.c.path.in_(paths)))
    db.execute(delete(folders).where(folders.c.path == directory))
    return remove_files(db, gone[files])


def _inside(path: ColumnElement[str], directory: str, spared: Sequence[str]) -> ColumnElement[bool]:
    outside_spared = ((path != other) & ~under(path, other) for other in spared)
    return and_((path == directory) | under(path, directory), *outside_spared)
