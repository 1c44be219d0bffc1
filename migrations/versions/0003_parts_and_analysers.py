"""Parts, analysers' states, job priorities, tokens, and plainer names for some columns."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_RENAMED = [
    ("folders", "may_leave", "remote_allowed"),
    ("verdicts", "padded", "enlargement"),
    *(
        ("photos", f"told_{fact}", f"resolved_{fact}")
        for fact in ("taken_at", "latitude", "longitude", "words", "place")
    ),
]


def upgrade() -> None:
    for table, old, new in _RENAMED:
        op.execute(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")
    _add_tokens()
    _extend_entries()


def _add_tokens() -> None:
    op.add_column("library", sa.Column("signing_key", sa.Text()))
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("digest", sa.Text(), nullable=False, unique=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("access", sa.Text(), nullable=False),
        sa.Column("conditions", sa.JSON(), nullable=False),
        sa.Column("folder", sa.LargeBinary()),
        sa.Column("key_prefix", sa.Text()),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )


def _extend_entries() -> None:
    """Entries and their numbers are derived, and the library derives them again when it opens."""
    op.add_column("library", sa.Column("last_entry", sa.BigInteger()))
    op.execute("UPDATE library SET last_entry = (SELECT max(id) FROM entries)")
    op.add_column("entries", sa.Column("date_differs", sa.Boolean()))
    op.add_column("entries", sa.Column("place", sa.Text()))
    if op.get_context().dialect.name == "postgresql":  # Keys sort as they do in SQLite.
        op.execute('ALTER TABLE entries ALTER COLUMN item TYPE text COLLATE "C"')
    of_items = sa.text("item IS NOT NULL")
    op.create_index(
        "ix_entries_item", "entries", ["item"], sqlite_where=of_items, postgresql_where=of_items
    )
    op.drop_table("numbers")
    op.create_table(
        "numbers",
        sa.Column("entry", sa.BigInteger(), primary_key=True),
        sa.Column("field", sa.Text(), primary_key=True),
        sa.Column("value", sa.Double(), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_numbers_range", "numbers", ["field", "value", "entry"])
    op.execute("UPDATE library SET entries_version = NULL")
