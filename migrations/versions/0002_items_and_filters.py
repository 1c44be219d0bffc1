"""Items, places, and the entries that filters look at. A library fills those when it opens."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# Terms are split and folded before they are stored, so each database only splits at spaces.
_FULL_TEXT = {
    "postgresql": [
        "CREATE INDEX entry_terms ON entries "
        "USING gin (array_to_tsvector(string_to_array(btrim(terms), ' ')))"
    ],
    "sqlite": [
        "CREATE VIRTUAL TABLE entry_terms USING fts5(terms, content=entries, content_rowid=id, "
        "tokenize=ascii, detail=none, columnsize=0)",
        "CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN "
        "INSERT INTO entry_terms (rowid, terms) VALUES (new.id, new.terms); END",
        "CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN INSERT INTO entry_terms "
        "(entry_terms, rowid, terms) VALUES ('delete', old.id, old.terms); END",
    ],
}


def upgrade() -> None:
    op.add_column("library", sa.Column("identity", sa.Text()))
    op.add_column("library", sa.Column("entries_version", sa.Integer()))
    op.add_column("photos", sa.Column("told_place", sa.Text()))
    op.create_index("ix_vectors_gone", "vectors", ["photo_id"], **_only("NOT live"))

    op.create_table(
        "items",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("path", sa.LargeBinary(), nullable=False, index=True),
        sa.Column("metadata", sa.JSON(), nullable=False),
        sa.Column("manifest", sa.LargeBinary(), index=True),
    )
    op.create_table(
        "entries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("photo_id", sa.String(length=64), nullable=False, index=True),
        sa.Column("path", sa.LargeBinary(), nullable=False, index=True),
        sa.Column("item", sa.Text()),
        sa.Column("key", sa.Integer()),
        sa.Column("taken_at", sa.DateTime()),
        *(sa.Column(axis, sa.Double()) for axis in "xyz"),
        sa.Column("terms", sa.Text(), nullable=False),
    )
    op.create_index("ix_entries_newest", "entries", [sa.text("taken_at DESC"), "photo_id"])
    op.create_index("ix_entries_point", "entries", ["z", "x", "y"], **_only("z IS NOT NULL"))
    op.create_table(
        "numbers",
        sa.Column("entry", sa.BigInteger(), primary_key=True),
        sa.Column("field", sa.Text(), primary_key=True),
        sa.Column("value", sa.Double(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_numbers_range", "numbers", ["field", "value", "entry"])
    for statement in _FULL_TEXT[op.get_context().dialect.name]:
        op.execute(statement)


def _only(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}
