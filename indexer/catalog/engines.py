"""How to reach each of the two databases that a catalog can be in."""

import hashlib
import os
import sqlite3
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from indexer.catalog import CATALOG_FILE
from indexer.errors import LikenessError, missing_extra

_WAIT_FOR_WRITER = 60


def engine_for(directory: Path, url: str | None) -> Engine:
    if url:
        if find_spec("psycopg") is None:
            raise missing_extra("postgresql")
        engine = create_engine(
            postgresql_url(url).set(drivername="postgresql+psycopg"),
            # A prepared statement keeps one plan, and filters need their own.
            connect_args={
                "connect_timeout": 10,
                "prepare_threshold": None,
                "application_name": client_name(directory),
            },
            pool_pre_ping=True,
            max_overflow=20,
            pool_timeout=300,
            pool_use_lifo=True,
        )
        event.listen(engine, "connect", _configure_postgresql)
        event.listen(engine, "before_cursor_execute", _choose_format)
        return engine
    engine = create_engine(
        URL.create("sqlite", database=str(directory / CATALOG_FILE)),
        connect_args={"timeout": _WAIT_FOR_WRITER, "isolation_level": None},
        max_overflow=-1,
        pool_use_lifo=True,  # The last one's pages are warm.
    )
    event.listen(engine, "connect", _configure_sqlite)
    # Python's driver begins no transaction for a read, and reads need one snapshot.
    event.listen(engine, "begin", lambda db: db.exec_driver_sql("BEGIN"))
    return engine


def client_name(directory: Path) -> str:
    """How a library's connections appear in PostgreSQL."""
    return f"likeness {hashlib.sha256(os.fsencode(directory)).hexdigest()[:16]}"


def postgresql_url(url: str) -> URL:
    try:
        if (parsed := make_url(url)).get_backend_name() in ("postgres", "postgresql"):
            return parsed
    except (ArgumentError, ValueError):
        pass  # The error would repeat the URL, password and all.
    raise LikenessError("The database's URL should read postgresql://USER:PASSWORD@HOST/DATABASE.")


def is_postgresql(db: Connection | Engine) -> bool:
    return db.dialect.name == "postgresql"


def _configure_postgresql(connection: Any, _: object) -> None:
    connection.execute("SET jit = off")  # Compiling a search takes longer than running it.
    connection.commit()


def _choose_format(_db: object, cursor: Any, _sql: str, _values: object, run: Any, *_: Any) -> None:
    """A statement with the option `binary` gets bytes as they are, and not spelt in hexadecimal."""
    if run and run.execution_options.get("binary"):
        cursor.format = type(cursor.format).BINARY


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")  # On macOS, fsync alone stops at the drive's cache.
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA journal_size_limit = 67108864")
