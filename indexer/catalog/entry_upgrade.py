"""Derives a library's entries again when the way of deriving them has changed."""

import logging

from indexer.catalog.database import Catalog, chunks, set_state, state_of
from indexer.catalog.entries import ENTRIES_VERSION, rebuild_entries
from indexer.catalog.photos import all_photo_ids

log = logging.getLogger(__name__)


def upgrade_entries(catalog: Catalog) -> None:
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
