import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from indexer.catalog import CATALOG_FILE
from indexer.catalog.database import Catalog, state_of
from indexer.catalog.schema import metadata
from indexer.errors import LikenessError


def test_migrations_build_exactly_the_declared_tables(library):
    with library.catalog.read() as db:
        # The full-text indexes are each database's own, and only a migration knows them.
        full_text = ("entry_terms", "picture_text_terms")
        ours = {"include_name": lambda name, *_: not (name or "").startswith(full_text)}
        assert compare_metadata(MigrationContext.configure(db, opts=ours), metadata) == []


def test_a_newer_library_is_refused_untouched(tmp_path):
    Catalog(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / CATALOG_FILE)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / CATALOG_FILE).read_bytes()
    with pytest.raises(LikenessError, match="newer version"):
        Catalog(tmp_path)
    assert (tmp_path / CATALOG_FILE).read_bytes() == before


def test_a_reader_neither_waits_for_a_writer_nor_sees_half_its_work(library):
    with library.catalog.write(), library.catalog.read() as db:
        during = state_of(db).revision
    with library.catalog.read() as db:
        assert state_of(db).revision == during + 1
