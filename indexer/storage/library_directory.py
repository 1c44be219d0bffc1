"""Creates a library's directory."""

import os
from pathlib import Path

from indexer.catalog import CATALOG_FILE
from indexer.catalog.postgresql_link import LINK_FILE
from indexer.errors import LikenessError

_IGNORED_NAMES = ("lost+found", "migration.lock")


def claim_directory(directory: Path) -> Path:
    """Make a library's directory, private to its owner. Someone's own files are not taken over."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = [
            name for name in os.listdir(directory) if name[0] != "." and name not in _IGNORED_NAMES
        ]
        if names and not {CATALOG_FILE, LINK_FILE}.intersection(names):
            raise LikenessError(
                f"{directory} holds other files, and is not a library. Give --library an empty or "
                "new directory; photo folders go after the command's name."
            )
        if directory.stat().st_mode & 0o077:
            directory.chmod(0o700)
    except OSError as error:
        raise LikenessError(
            f"Cannot keep a library in {directory}: {error.strerror}. Choose a directory of your "
            "own with --library."
        ) from None
    return directory
