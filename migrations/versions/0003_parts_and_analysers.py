"""Parts, analysers' states, job priorities, tokens, and plainer names for some columns."""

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
