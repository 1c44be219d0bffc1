"""Moves a catalog from SQLite to PostgreSQL, whole or not at all."""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, Table, delete, func, insert, select, text

from indexer.catalog import CATALOG_FILE
from indexer.catalog.database import Catalog, count_rows, set_state, state_of
from indexer.catalog.engines import engine_for
from indexer.catalog.postgresql_link import LINK_FILE, write_link
from indexer.catalog.schema import jobs, library, metadata, vectors
from indexer.errors import LikenessError

MOVED_FILE = f"{CATALOG_FILE}.moved"


def move_catalog(directory: Path, url: str, on_progress: Callable[[int, int], None]) -> int:
    """Returns how many rows. The library must be closed. Its SQLite file stays, renamed."""
    if (directory / LINK_FILE).exists():
        raise LikenessError(f"The catalog of {directory} is in PostgreSQL already.")
    identity, done = secrets.token_hex(16), 0
    with closing(Catalog(directory, url)) as target, _alone(directory) as source:
        total = sum(count_rows(source, table) for table in metadata.sorted_tables)
        with target.write() as db:
            if state_of(db).identity:
                raise LikenessError("That database holds another catalog. Name an empty one.")
            db.execute(delete(library))
            for table in metadata.sorted_tables:
                for rows in source.execute(select(table)).mappings().partitions(5000):
                    db.execute(insert(table), [dict(row) for row in rows])
                    on_progress(done := done + len(rows), total)
            for table in (jobs, vectors):
                _go_on_counting(source, db, table)
            set_state(db, identity=identity)
            db.execute(text("ANALYZE"))
        write_link(directory, url, identity)
    (directory / CATALOG_FILE).rename(directory / MOVED_FILE)
    return total


@contextmanager
def _alone(directory: Path) -> Iterator[Connection]:
    """A server that went on with the old catalog would acknowledge writes that are then lost."""
    engine = engine_for(directory, None)
    try:
        with engine.connect() as db:
            try:
                for statement in ("PRAGMA busy_timeout = 1000", "PRAGMA locking_mode = EXCLUSIVE"):
                    db.connection.execute(statement)
                db.connection.executescript("BEGIN EXCLUSIVE; COMMIT")
            except sqlite3.OperationalError:
                raise LikenessError(
                    "Another process has this library open. Stop it, and run this again."
                ) from None
            yield db
    finally:
        engine.dispose()


def _go_on_counting(source: Connection, db: Connection, table: Table) -> None:
    """From the last number that was ever given out, which a pruned row may have had."""
    (key,) = table.primary_key
    query = text("SELECT seq FROM sqlite_sequence WHERE name = :name")
    if last := source.scalar(query, {"name": table.name}):
        db.execute(select(func.setval(func.pg_get_serial_sequence(table.name, key.name), last)))
