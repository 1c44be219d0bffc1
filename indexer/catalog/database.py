"""Connections and transactions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import (
    ARRAY,
    JSON,
    ColumnElement,
    Connection,
    Table,
    any_,
    bindparam,
    func,
    literal,
    select,
    update,
)
from sqlalchemy.exc import DatabaseError, IntegrityError

from indexer.catalog.engines import engine_for, is_postgresql
from indexer.catalog.format_upgrade import migrate
from indexer.catalog.schema import library
from indexer.errors import UnavailableError

T = TypeVar("T")

THIS_REVISION = select(library.c.revision).scalar_subquery()

_MOST_PARAMETERS = 2000


@dataclass(frozen=True)
class State:
    revision: int
    encoder: dict[str, Any] | None
    space: str | None
    """Both are None until the first photo is embedded."""

    excludes: tuple[str, ...]
    home: str | None
    identity: str | None
    entries_version: int | None
    analyser_versions: dict[str, str] | None
    database_id: str | None


class Catalog:
    def __init__(self, directory: Path, url: str | None = None) -> None:
        """In the directory's SQLite file, or in PostgreSQL at `url`."""
        self._engine = engine_for(directory, url)
        self._reader = self._engine
        if url:  # A writer must see what the one before it did; a reader, one snapshot.
            self._reader = self._engine.execution_options(isolation_level="REPEATABLE READ")
        with self._explained():
            migrate(self._engine, directory)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot. Never waits for a writer."""
        with self._explained(), self._reader.connect() as db:
            yield db.execution_options(snapshot_state=[])

    @contextmanager
    def write(self, bulk: bool = False, bookkeeping: bool = False) -> Iterator[Connection]:
        """One transaction. It first raises the revision, which also makes writers take turns.

        `bookkeeping` changes nothing that a user sees, so it only takes its turn.
        """
        with self._explained(), self._engine.begin() as db:
            db.execute(update(library).values(revision=library.c.revision + int(not bookkeeping)))
            if bulk and not is_postgresql(db):  # Ids are random, so rows touch pages all over.
                db.exec_driver_sql("PRAGMA cache_size = -400000")
            yield db

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DatabaseError as error:
            where, advice = self._engine.url.database, _SQLITE_ADVICE
            if is_postgresql(self._engine):
                where, advice = f"{where} in PostgreSQL", _POSTGRESQL_ADVICE
            why = str(error.orig).partition("\n")[0]
            raise UnavailableError(f"Cannot use the catalog {where}: {why}. {advice}") from error


_SQLITE_ADVICE = (
    "Check that its disk has space and can be written to. If the file is damaged, restore it from "
    "a backup."
)
_POSTGRESQL_ADVICE = "Check that the server runs, and that the URL is right."
_STATE = select(*(library.c[field.name] for field in fields(State)))


def state_of(db: Connection) -> State:
    """A search asks for it five times, so a snapshot remembers its own."""
    remembered: list[State] = db.get_execution_options().get("snapshot_state", [])
    if not remembered:
        remembered.append(State(*db.execute(_STATE).one()))
    return remembered[0]


def set_state(db: Connection, **values: object) -> None:
    db.execute(update(library).values(**values))


def count_rows(db: Connection, table: Table, *conditions: ColumnElement[bool]) -> int:
    return db.scalar(select(func.count()).select_from(table).where(*conditions)) or 0


def insert_into(db: Connection, table: Table) -> Any:
    """An insert that can say what to do on a conflict."""
    return import_module(f"sqlalchemy.dialects.{db.dialect.name}").insert(table)


def upsert(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, overwriting the given columns of those whose primary key is there."""
    if not rows:
        return
    insert = insert_into(db, table)
    changes = {name: insert.excluded[name] for name in rows[0]}
    key = list(table.primary_key)
    db.execute(insert.on_conflict_do_update(index_elements=key, set_=changes), rows)


def listed_values(dialect: str, values: list[Any] | None = None) -> ColumnElement[Any]:
    """A list as a column. Without `values`, the statement takes a parameter of that name."""
    array = bindparam("values", type_=JSON) if values is None else literal(values, JSON)
    elements = func.json_array_elements_text if dialect == "postgresql" else func.json_each
    return elements(array).table_valued("value").c.value


def is_listed(dialect: str, column: ColumnElement[Any]) -> ColumnElement[bool]:
    """That the column is in the list `values`. That is one parameter, however long the list is, so
    the statement is prepared once."""
    if dialect == "postgresql":
        return column == any_(bindparam("values", type_=ARRAY(column.type)))
    return column.in_(select(listed_values(dialect)))


def chunks(values: Sequence[T], size: int = _MOST_PARAMETERS) -> Iterator[Sequence[T]]:
    """Slices that fit in one statement."""
    return (values[start : start + size] for start in range(0, len(values), size))


def under(column: ColumnElement[str], directory: str) -> ColumnElement[bool]:
    """Paths inside a directory, at any depth, as a range that an index can serve."""
    prefix = str(Path(directory, "x"))[:-1]
    return (column >= prefix) & (column < prefix[:-1] + chr(ord(prefix[-1]) + 1))
