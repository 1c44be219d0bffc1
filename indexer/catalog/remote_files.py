"""What each address in a manifest held when it was last downloaded."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from indexer.catalog.database import chunks, upsert
from indexer.catalog.schema import downloads


@dataclass(frozen=True)
class Download:
    version: str
    photo_id: str


def downloads_of(db: Connection, manifest: str, addresses: Collection[str]) -> dict[str, Download]:
    """By address, for those that have one."""
    rows = db.execute(select(downloads).where(downloads.c.manifest == manifest))
    known = {row.address_digest: Download(row.version, row.photo_id) for row in rows}
    return {each: known[digest] for each in addresses if (digest := _digest(each)) in known}


def store_downloads(db: Connection, manifest: str, new: Mapping[str, Download]) -> None:
    rows = [
        {"manifest": manifest, "address_digest": _digest(address), **vars(download)}
        for address, download in new.items()
    ]
    upsert(db, downloads, rows)


def forget_other_downloads(db: Connection, manifest: str, addresses: Collection[str]) -> None:
    own = downloads.c.manifest == manifest
    stored = set(db.scalars(select(downloads.c.address_digest).where(own)))
    for chunk in chunks(list(stored.difference(map(_digest, addresses)))):
        db.execute(delete(downloads).where(own, downloads.c.address_digest.in_(chunk)))


def _digest(address: str) -> str:
    return hashlib.sha256(address.encode()).hexdigest()
