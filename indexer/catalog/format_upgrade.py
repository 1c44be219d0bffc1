"""Brings a catalog to this version's format when it opens."""

from importlib.resources import files
from pathlib import Path

from sqlalchemy import Engine, inspect, text

from indexer.catalog.engines import is_postgresql
from indexer.errors import LikenessError

_MIGRATIONS = Path(str(files("migrations")))


def migrate(engine: Engine, directory: Path) -> None:
    # Read from the names, because importing Alembic would slow every command.
    known = sorted(file.name[:4] for file in (_MIGRATIONS / "versions").glob("[0-9]*.py"))
    if _format_of(engine) == known[-1]:
        return
    from filelock import FileLock

    with FileLock(directory / "migration.lock"):
        if (found := _format_of(engine)) and found not in known:
            raise LikenessError(
                f"The library {directory} has format {found}, from a newer version of Likeness. "
                "It was left untouched. Upgrade Likeness to open it."
            )
        _upgrade(engine, directory)


def _format_of(engine: Engine) -> str | None:
    with engine.connect() as db:
        if not inspect(db).has_table("alembic_version"):
            return None
        found: str | None = db.scalar(text("SELECT version_num FROM alembic_version"))
        return found


def _upgrade(engine: Engine, directory: Path) -> None:
    from alembic import command
    from alembic.config import Config

    with engine.connect() as db:
        if not is_postgresql(db):
            db.connection.execute("PRAGMA journal_mode = WAL")  # Not allowed in a transaction.
        with db.begin():
            if is_postgresql(db):  # Replicas may start together, and file locks may not reach.
                db.execute(text("SELECT pg_advisory_xact_lock(hashtext('likeness migration'))"))
            config = Config(attributes={"connection": db, "directory": directory})
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
