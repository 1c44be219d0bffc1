"""Parts, the analysers' queue, pending items, tokens, and plainer names for some columns."""

import json
from contextlib import suppress

import sqlalchemy as sa
from alembic import context, op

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
    _add_analysers()
    _add_picture_texts()
    _extend_jobs()
    _add_pending_items()
    _add_facts()
    _add_videos()
    _add_downloads()
    _add_tokens()
    _extend_entries()


def _add_analysers() -> None:
    op.add_column("library", sa.Column("analyser_versions", sa.JSON(none_as_null=True)))
    op.add_column("library", sa.Column("database_id", sa.Text()))
    op.add_column(
        "directories", sa.Column("offline", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "analysis_queue",
        sa.Column("analyser", sa.Text(), primary_key=True),
        sa.Column("photo_id", sa.String(length=64), primary_key=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("failure", sa.Text()),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_analysis_next", "analysis_queue", ["state", "analyser", "position"])
    op.create_table(
        "parts",
        sa.Column("photo_id", sa.String(length=64), primary_key=True),
        sa.Column("analyser", sa.Text(), primary_key=True),
        sa.Column("space", sa.Text(), primary_key=True),
        sa.Column("times", sa.LargeBinary()),
        sa.Column("boxes", sa.LargeBinary()),
        sa.Column("texts", sa.JSON(none_as_null=True)),
        sa.Column("scales", sa.LargeBinary()),
        sa.Column("vectors", sa.LargeBinary()),
    )
    # Earlier versions missed faint retouching, joined different scenes, and listed a candidate as
    # compared even if it had been offline. Every pair is compared again. Dismissals stay.
    for table in ("verdicts", "candidates", "examined"):
        op.execute(f"DELETE FROM {table}")


_TEXT_INDEX = {
    "postgresql": [
        "CREATE INDEX picture_text_terms ON picture_texts "
        "USING gin (array_to_tsvector(string_to_array(btrim(terms), ' ')))"
    ],
    "sqlite": [
        "CREATE VIRTUAL TABLE picture_text_terms USING fts5(terms, content=picture_texts, "
        "content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        "CREATE TRIGGER picture_text_added AFTER INSERT ON picture_texts BEGIN "
        "INSERT INTO picture_text_terms (rowid, terms) VALUES (new.id, new.terms); END",
        "CREATE TRIGGER picture_text_removed AFTER DELETE ON picture_texts BEGIN "
        "INSERT INTO picture_text_terms (picture_text_terms, rowid, terms) "
        "VALUES ('delete', old.id, old.terms); END",
    ],
}


def _add_picture_texts() -> None:
    op.add_column("library", sa.Column("reads_text", sa.Boolean()))
    op.create_table(
        "picture_texts",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("photo_id", sa.String(length=64), nullable=False, unique=True),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
    )
    for statement in _TEXT_INDEX[op.get_context().dialect.name]:
        op.execute(statement)


_JOBS = sa.table(
    "jobs",
    *(sa.column(name) for name in ("id", "kind", "state", "done")),
    *(sa.column(name, sa.JSON()) for name in ("request", "failed", "outcomes")),
)


def _extend_jobs() -> None:
    """Uploads and batches had only a count and a list of failures. They get an outcome each."""
    op.add_column("jobs", sa.Column("crashes", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("outcomes", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("jobs", sa.Column("seconds_left", sa.Integer()))
    op.execute("UPDATE jobs SET kind = 'analysis' WHERE kind = 'grouping'")
    db = op.get_bind()
    for job in db.execute(sa.select(_JOBS).where(_JOBS.c.kind.in_(["upload", "items"]))).all():
        reasons = {failure["path"]: failure["reason"] for failure in job.failed}
        items = job.request.get("items", [])[: job.done]  # A batch went in order.
        files = job.request.get("files", []) if job.state == "done" else []
        outcomes = {item["key"]: reasons.get(item["key"]) for item in items}
        outcomes |= {file["id"]: reasons.get(file["name"]) for file in files}
        db.execute(_JOBS.update().where(_JOBS.c.id == job.id).values(outcomes=outcomes))


def _add_pending_items() -> None:
    """What open batches have still to write was in a file beside their pictures."""
    table = op.create_table(
        "pending_items",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("job_id", sa.Integer(), primary_key=True, index=True),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("photo_id", sa.String(length=64), nullable=False),
        sa.Column("metadata", sa.JSON(), nullable=False),
        sa.Column("keep_original", sa.Boolean(), nullable=False),
        sa.Column("rejected", sa.Boolean(), nullable=False),
    )
    incoming = context.config.attributes["directory"] / "items" / "incoming"
    waiting = _JOBS.c.kind == "items", _JOBS.c.state.in_(["queued", "running"])
    for job in op.get_bind().execute(sa.select(_JOBS).where(*waiting)).all():
        batch = job.request["batch"]
        with suppress(FileNotFoundError):  # A catalog that was restored without its files.
            metadata = json.loads((incoming / batch / "metadata.json").read_bytes())
            rows = [
                {
                    "key": item["key"],
                    "job_id": job.id,
                    "file": f"{batch}/{item['file']}",
                    "photo_id": item["id"],
                    "metadata": own,
                    "keep_original": job.request["keep_original"],
                    "rejected": False,
                }
                for item, own in zip(job.request["items"], metadata, strict=True)
            ]
            op.bulk_insert(table, rows[job.done :])


def _add_videos() -> None:
    op.add_column("folders", sa.Column("remote_frames_allowed", sa.Boolean()))
    op.add_column("hidden", sa.Column("is_clip", sa.Boolean()))
    for name, indexed, present in (
        ("ix_photos_videos", "id", "duration"),
        ("ix_photos_content", "content_id", "content_id"),
    ):
        only = sa.text(f"{present} IS NOT NULL")
        op.create_index(name, "photos", [indexed], sqlite_where=only, postgresql_where=only)


def _add_facts() -> None:
    """The facts analyser fills them in."""
    for name in ("taken_precision", "content_id", "people", "resolved_taken_precision"):
        op.add_column("photos", sa.Column(name, sa.Text()))
    op.add_column("photos", sa.Column("taken_utc", sa.DateTime()))
    op.add_column("photos", sa.Column("utc_offset", sa.Integer()))
    op.add_column("photos", sa.Column("duration", sa.Double()))


def _add_downloads() -> None:
    op.create_table(
        "downloads",
        sa.Column("manifest", sa.LargeBinary(), primary_key=True),
        sa.Column("address_digest", sa.String(length=64), primary_key=True),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("photo_id", sa.String(length=64), nullable=False),
    )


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
    op.add_column("entries", sa.Column("people", sa.Text()))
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
