"""Notices that a library's directory has moved, as when a backup is restored."""

import os
from pathlib import Path

from indexer.catalog.database import Catalog, set_state, state_of
from indexer.catalog.engines import is_postgresql
from indexer.catalog.postgresql_link import check_not_a_copy, database_id
from indexer.catalog.subtrees import repoint
from indexer.storage.owned_files import OwnedFiles


def follow_move(catalog: Catalog, directory: Path, store: OwnedFiles) -> None:
    """The files that a library owns move with it, so the catalog's paths to them must follow."""
    with catalog.read() as db:
        state = state_of(db)
        database = database_id(db) if is_postgresql(db) else None
    if (state.home, state.database_id) == (str(directory), database):
        return
    store.uploads.mkdir(exist_ok=True)
    with catalog.write() as db:
        state = state_of(db)
        moved = state.home not in (None, str(directory))
        # A dump that was restored into another database is a copy too, and may follow.
        if moved and database and state.database_id in (None, database):
            check_not_a_copy(db, directory, Path(str(state.home)))
        set_state(db, home=str(directory), database_id=database)
        for owned in (store.uploads, store.items) if moved else ():
            repoint(db, os.path.join(str(state.home), owned.name), str(owned))
