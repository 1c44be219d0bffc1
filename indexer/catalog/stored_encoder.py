"""The encoder that a catalog names. SQLAlchemy is not imported, so that a command can ask early."""

import json
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from indexer.catalog import CATALOG_FILE
from indexer.encoders.sources import DEFAULT, Source


def stored_source(stored: dict[str, Any] | None, library: Path) -> Source:
    if stored is None:
        return DEFAULT
    directory = stored["directory"] and str(library / stored["directory"])
    return replace(Source(**stored), directory=directory)


def peek_at_source(library: Path) -> Source | None:
    """Without opening the catalog properly. None unless it is in SQLite and can be read at once."""
    with suppress(sqlite3.Error, OSError, ValueError, TypeError, KeyError):
        address = f"{(library / CATALOG_FILE).as_uri()}?mode=rw"  # This mode creates no file.
        with closing(sqlite3.connect(address, timeout=0, uri=True)) as db:
            (stored,) = db.execute("SELECT encoder FROM library").fetchone()
        return stored_source(json.loads(stored or "null"), library)
    return None
