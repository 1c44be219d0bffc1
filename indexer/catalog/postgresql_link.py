"""Which database holds a library's catalog: its SQLite file, or the PostgreSQL that it names."""

import json
import secrets
from pathlib import Path

from sqlalchemy import Connection, text

from indexer.catalog import CATALOG_FILE
from indexer.catalog.database import Catalog, set_state, state_of
from indexer.catalog.engines import client_name, postgresql_url
from indexer.errors import LikenessError
from indexer.system.atomic_write import replacing

LINK_FILE = "postgresql.json"


def open_catalog(directory: Path, url: str | None) -> Catalog:
    """`url` replaces the one that the library remembers, and must lead to the same catalog."""
    link = _link_in(directory)
    if link is None and url and (directory / CATALOG_FILE).exists():
        raise LikenessError(
            f"The catalog of {directory} is in SQLite. Unset LIKENESS_DATABASE_URL, and to use "
            "PostgreSQL, move it there first: likeness move-catalog URL"
        )
    if not (url := url or (link["url"] if link else None)):
        return Catalog(directory)
    catalog = Catalog(directory, url)
    try:
        with catalog.read() as db:
            identity = state_of(db).identity
        if link is None or link["identity"] != identity:
            _pair(catalog, directory, url)
    except BaseException:
        catalog.close()
        raise
    return catalog


def write_link(directory: Path, url: str, identity: str) -> None:
    with replacing(directory / LINK_FILE, mode=0o600) as file:
        file.write(json.dumps({"url": url, "identity": identity}).encode())


def database_id(db: Connection) -> str:
    """Differs between a database and one that its dump was restored into."""
    query = (
        "SELECT system_identifier || '/' || oid FROM pg_control_system(), pg_database "
        "WHERE datname = current_database()"
    )
    return str(db.scalar(text(query)))


def check_not_a_copy(db: Connection, directory: Path, home: Path) -> None:
    """A catalog follows its directory when that moves, but never into a copy of it."""
    query = (
        "SELECT count(*) FROM pg_stat_activity "
        "WHERE datname = current_database() AND application_name = :name"
    )
    in_use = db.scalar(text(query), {"name": client_name(home)})
    if in_use or ((link := _link_in(home)) and link["identity"] == state_of(db).identity):
        raise LikenessError(
            f"The catalog in PostgreSQL belongs to the library {home}, and {directory} is a copy. "
            "Nothing was changed. To open the copy, restore a dump into a database of its own and "
            f"name that in LIKENESS_DATABASE_URL. To replace {home}, stop it and rename it first."
        )


def _pair(catalog: Catalog, directory: Path, url: str) -> None:
    """Uploads are in the directory and their records in the catalog, so neither takes another."""
    with catalog.write() as db:  # Replicas that start together take turns.
        link, state = _link_in(directory), state_of(db)
        if link is None and state.identity is None:
            set_state(db, identity=(identity := secrets.token_hex(16)))
            # A password that came from the environment stays there.
            write_link(
                directory, postgresql_url(url)._replace(password=None).render_as_string(), identity
            )
        elif link is None:
            raise LikenessError(
                f"That database is the catalog of the library {state.home}. Replicas must share "
                "that directory; another library needs a database of its own."
            )
        elif link["identity"] != state.identity:
            raise LikenessError(
                f"That database is not the catalog of {directory}. Correct the URL or restore the "
                f"database. To start a new catalog in it instead, use a new --library."
            )


def _link_in(directory: Path) -> dict[str, str] | None:
    try:
        link = json.loads((directory / LINK_FILE).read_bytes())
        return {name: link[name] for name in ("url", "identity")}
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise LikenessError(f"{directory / LINK_FILE} is damaged. Restore a backup.") from None
