"""What must hold of a library's directory and catalog before it is used."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from indexer.catalog.database import Catalog, chunks, set_state, state_of
from indexer.catalog.engines import CATALOG_FILE
from indexer.catalog.entries import ENTRIES_VERSION, rebuild_entries
from indexer.catalog.photos import all_photo_ids
from indexer.catalog.postgresql_link import LINK_FILE
from indexer.catalog.subtrees import repoint
from indexer.errors import LikenessError

log = logging.getLogger(__name__)

_NOBODYS = ("lost+found", "migration.lock")


def claim(directory: Path) -> Path:
    """Make a library's directory, private to its owner. Someone's own files are not taken over."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = [name for name in os.listdir(directory) if name[0] != "." and name not in _NOBODYS]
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


def notice_move(catalog: Catalog, directory: Path, kept: Sequence[Path]) -> None:
    """The files that a library keeps move with it, as when a backup is restored."""
    with catalog.read() as db:
        home = state_of(db).home
    if home != str(directory):
        kept[0].mkdir(exist_ok=True)
        with catalog.write() as db:
            set_state(db, home=str(directory))
            for it in kept if home else ():
                repoint(db, os.path.join(str(home), it.name), str(it))


def derive_entries(catalog: Catalog) -> None:
    with catalog.read() as db:
        if state_of(db).entries_version == ENTRIES_VERSION:
            return
        ids = all_photo_ids(db)
    if ids:
        log.info("Preparing the filters for %s photos. This happens once.", f"{len(ids):,}")
    for chunk in chunks(ids, 10_000):
        with catalog.write(bulk=True) as db:
            rebuild_entries(db, chunk)
    with catalog.write() as db:
        set_state(db, entries_version=ENTRIES_VERSION)
