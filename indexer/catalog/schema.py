"""The catalog's tables. A change here needs a migration; a test compares the two."""

import os
import sys
from collections.abc import Callable
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    false,
    text,
)


class FilePath(TypeDecorator[str]):
    """A path as the file system's own bytes, which need not be UTF-8."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[Any], str | None]:
        """In place of `process_result_value`, whose further call a rescan would feel."""
        encoding, errors = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
        return lambda value: None if value is None else str(value, encoding, errors)


class LinesOfText(TypeDecorator[tuple[str, ...]]):
    """Phrases, one on each line."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: Dialect) -> str | None:
        return None if value is None else "\n".join(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> tuple[str, ...]:
        return tuple(value.split("\n")) if value else ()


metadata = MetaData()

# One row. Every change that a user could see raises the revision.
library = Table(
    "library",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("encoder", JSON),
    Column("space", Text),
    Column("excludes", LinesOfText),
    Column("home", FilePath),  # Where the library was last opened, to notice that it has moved.
    Column("identity", Text),  # Ties a catalog in PostgreSQL to the library's directory.
    Column("entries_version", Integer),
    Column("analyser_versions", JSON(none_as_null=True)),  # Those whose work has been queued.
    Column("database_id", Text),  # Of PostgreSQL, to tell a restored dump from the original.
    Column("last_entry", BigInteger),  # An entry's id is never given out twice.
    Column("signing_key", Text),  # For thumbnails' URLs.
    Column("reads_text", Boolean),  # In pictures. Null until `index` or `serve` has chosen.
)

folders = Table(
    "folders",
    metadata,
    Column("path", FilePath, primary_key=True),
    Column("online", Boolean, nullable=False),
    Column("remote_allowed", Boolean, nullable=False),  # The user named it with a hosted encoder.
    Column("remote_frames_allowed", Boolean),  # And did so when videos were indexed too.
)

# What each directory was when last seen, to tell an emptied one from a disk that has gone.
directories = Table(
    "directories",
    metadata,
    Column("path", FilePath, primary_key=True),
    Column("identity", Text, nullable=False),
    Column("mount", Boolean, nullable=False),
    Column("offline", Boolean, nullable=False, server_default=false()),
)

# An imported file has an empty stamp, and its photo an empty pixel id, until a scan finds it.
# A file has a photo, or else a failure and the version of the decoders that rejected it;
# a failure with no version may pass, so the file is tried again.
# With neither, its name said nothing and it turned out to be no picture.
files = Table(
    "files",
    metadata,
    Column("path", FilePath, primary_key=True),
    Column("directory", FilePath, nullable=False, index=True),
    Column("stamp", Text, nullable=False),
    Column("online", Boolean, nullable=False),
    Column("photo_id", String(64), index=True),
    Column("failure", Text),
    Column("decoder", Text),
    Column("sidecars", Text),  # Their stamps.
    Column("hints", JSON(none_as_null=True)),  # What they and the name say of the photo.
)

photos = Table(
    "photos",
    metadata,
    Column("id", String(64), primary_key=True),
    Column("pixel_id", String(32), nullable=False, index=True),
    Column("look_id", String(32), nullable=False, index=True),
    Column("format", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("taken_at", DateTime),
    Column("camera", Text),
    Column("latitude", Double),
    Column("longitude", Double),
    Column("subsecond", Text),
    Column("words", LinesOfText, nullable=False),
    Column("traits", LinesOfText, nullable=False),
    Column("taken_precision", Text),
    Column("taken_utc", DateTime),
    Column("utc_offset", Integer),
    Column("duration", Double),  # Only a video has one.
    Column("content_id", Text),
    Column("people", LinesOfText),
    # The columns above are what the bytes say. These add the files' hints, and are what is shown.
    Column("resolved_taken_at", DateTime),
    Column("resolved_latitude", Double),
    Column("resolved_longitude", Double),
    Column("resolved_words", LinesOfText),
    Column("resolved_place", LinesOfText),
    Column("resolved_taken_precision", Text),
)

# A caller's own name for the photo in a file, and what the caller says of it.
items = Table(
    "items",
    metadata,
    Column("key", Text, primary_key=True),
    Column("path", FilePath, nullable=False, index=True),
    Column("metadata", JSON, nullable=False),
    Column("manifest", FilePath, index=True),  # The table that lists it, if one does.
)


def _only(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


Index("ix_photos_videos", photos.c.id, **_only("duration IS NOT NULL"))
Index("ix_photos_content", photos.c.content_id, **_only("content_id IS NOT NULL"))

# What filters look at: a row for each item, and for each file that no item names. All of it is
# derived from the tables above. `terms` has the database's own full-text index.
entries = Table(
    "entries",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("photo_id", String(64), nullable=False, index=True),
    Column("path", FilePath, nullable=False, index=True),
    Column("item", Text().with_variant(Text(collation="C"), "postgresql")),
    Column("key", Integer),  # Of the photo's vector in the library's space.
    Column("taken_at", DateTime),  # By this file alone, like the position.
    Column("date_differs", Boolean),  # From the date that the photo's files give together.
    Column("x", Double),  # The position, on a sphere of radius 1.
    Column("y", Double),
    Column("z", Double),
    Column("place", LinesOfText),
    Column("people", LinesOfText),
    Column("terms", Text, nullable=False),
    Index("ix_entries_point", "z", "x", "y", **_only("z IS NOT NULL")),
    Index("ix_entries_item", "item", **_only("item IS NOT NULL")),
)
Index("ix_entries_newest", entries.c.taken_at.desc(), entries.c.photo_id)

# Each number and date in an entry's metadata, for ranges.
numbers = Table(
    "numbers",
    metadata,
    Column("entry", BigInteger, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("value", Double, primary_key=True),
    Index("ix_numbers_range", "field", "value", "entry"),
    sqlite_with_rowid=False,
)

# Tokens with a scope. Only a digest of each secret is stored.
tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("access", Text, nullable=False),
    Column("conditions", JSON, nullable=False),
    Column("folder", FilePath),
    Column("key_prefix", Text),
    Column("created_at", Double, nullable=False),
)

# Browsers that are signed in, by a digest of their cookie.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
)

hidden = Table(
    "hidden",
    metadata,
    Column("photo_id", String(64), primary_key=True),
    Column("pixel_id", String(32), nullable=False),
    Column("is_clip", Boolean),  # Of a Live Photo: the library hid it, and not the user.
)

# A vector outlives its photo, and is `live` while the photo may appear in results.
vectors = Table(
    "vectors",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("photo_id", String(64), nullable=False),
    Column("space", Text, nullable=False),
    Column("live", Boolean, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("changed_at", Double, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    Index("ix_vectors_photo", "photo_id", "space", unique=True),
    Index("ix_vectors_revision", "space", "revision", "live"),
    Index("ix_vectors_gone", "photo_id", **_only("NOT live")),
    sqlite_autoincrement=True,  # An index may still hold the key of a pruned vector.
)

# `owner` and `lease` say which process has or awaits the job, and until when we believe it.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("background", Boolean, nullable=False),
    Column("owner", Text),
    Column("lease", Double),
    Column("done", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    Column("failed", JSON, nullable=False),
    Column("error", Text),
    Column("crashes", Integer, nullable=False, server_default="0"),
    Column("outcomes", JSON, nullable=False, server_default="{}"),
    Column("seconds_left", Integer),
    sqlite_autoincrement=True,
)

# Items of acknowledged batches that have not been stored yet.
pending_items = Table(
    "pending_items",
    metadata,
    Column("key", Text, primary_key=True),
    Column("job_id", Integer, primary_key=True, index=True),
    Column("file", Text, nullable=False),
    Column("photo_id", String(64), nullable=False),
    Column("metadata", JSON, nullable=False),
    Column("keep_original", Boolean, nullable=False),
    Column("rejected", Boolean, nullable=False),
)

# What each analyser has still to do. `position` keeps the order in which photos arrived.
analysis_queue = Table(
    "analysis_queue",
    metadata,
    Column("analyser", Text, primary_key=True),
    Column("photo_id", String(64), primary_key=True),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("position", Integer, nullable=False),
    Column("failure", Text),
    Index("ix_analysis_next", "state", "analyser", "position"),
    sqlite_with_rowid=False,
)

# All the parts that one analyser found in a photo, packed as `catalog/parts.py` describes.
parts = Table(
    "parts",
    metadata,
    Column("photo_id", String(64), primary_key=True),
    Column("analyser", Text, primary_key=True),
    Column("space", Text, primary_key=True),
    Column("times", LargeBinary),
    Column("boxes", LargeBinary),
    Column("texts", JSON(none_as_null=True)),
    Column("scales", LargeBinary),
    Column("vectors", LargeBinary),
)

# The text in a picture as `catalog/text_index.py` searches it. `terms` has a full-text index.
picture_texts = Table(
    "picture_texts",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("photo_id", String(64), nullable=False, unique=True),
    Column("words", Text, nullable=False),
    Column("terms", Text, nullable=False),
)

# The cosine that another photo would need to become one of this photo's candidates.
examined = Table(
    "examined",
    metadata,
    Column("photo_id", String(64), primary_key=True),
    Column("floor", Double, nullable=False),
)

candidates = Table(
    "candidates",
    metadata,
    Column("photo_id", String(64), primary_key=True),
    Column("other_id", String(64), primary_key=True, index=True),
    Column("stands_out", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("first_id", String(64), primary_key=True),
    Column("second_id", String(64), primary_key=True, index=True),
    Column("kind", Text, nullable=False),
    Column("differences", LinesOfText, nullable=False),
    Column("confirmed", Boolean, nullable=False),
    Column("enlargement", Integer, nullable=False),
)

# Pairs that the user has said are not duplicates.
dismissals = Table(
    "dismissals",
    metadata,
    Column("first_pixel_id", String(32), primary_key=True),
    Column("second_pixel_id", String(32), primary_key=True),
)

# What each address in a manifest held when it was last downloaded. Only the address's digest is
# kept, since a signed address is a secret.
downloads = Table(
    "downloads",
    metadata,
    Column("manifest", FilePath, primary_key=True),
    Column("address_digest", String(64), primary_key=True),
    Column("version", Text, nullable=False),  # Its ETag, or else its date and size.
    Column("photo_id", String(64), nullable=False),
)
