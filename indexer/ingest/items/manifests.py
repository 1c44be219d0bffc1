"""Reads a manifest: a table of keys, files and any further columns as metadata."""

import os
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from indexer.catalog.photos import Item
from indexer.datasets.column_types import values_in
from indexer.datasets.csv_tables import Row, read_table
from indexer.errors import LikenessError
from indexer.ingest.items.validation import check_key, check_metadata
from indexer.jobs.progress import Failure

_COLUMNS = {"key": ["key"], "file": ["file"]}
_ADDRESS = re.compile("([a-z][a-z0-9+]+)://", re.IGNORECASE)
_SCHEMES = ("s3", "https", "http")


@dataclass(frozen=True)
class RemoteRow:
    key: str
    address: str
    metadata: dict[str, Any]


@dataclass
class Manifest:
    path: str
    items: list[Item] = field(default_factory=list)
    """Of the rows whose file is on this machine."""
    remote_rows: list[RemoteRow] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)
    """Of all its rows, also those that failed."""
    failed: list[Failure] = field(default_factory=list)
    every_row_failed: bool = False
    """Known once it has been synced."""


def read_manifest(table: Path) -> Manifest:
    rows = list(read_table(table := table.expanduser(), _COLUMNS))
    if not rows:
        raise LikenessError(f"{table} has no items. Add a row for each under the header.")
    names = [name for name in rows[0].cells if name and name not in _COLUMNS]
    values = {name: values_in(name, (row.cells[name] for row in rows)) for name in names}
    manifest, real = Manifest(os.path.realpath(table)), cache(os.path.realpath)
    for row in rows:
        key, file = row.cells["key"], row.cells["file"].replace("\\", "/")
        metadata = {
            name: values[name].get(cell, cell) for name in names if (cell := row.cells[name])
        }
        _check(row, metadata, manifest.keys)
        manifest.keys.add(key)
        if why := _no_file(file):
            manifest.failed.append(Failure(f"{table}, line {row.line}", why))
        elif address := _ADDRESS.match(written := row.cells["file"]):
            lowered = address[0].lower() + written[address.end() :]
            manifest.remote_rows.append(RemoteRow(key, lowered, metadata))
        else:
            directory, name = os.path.split(table.parent / os.path.expanduser(file))
            path = os.path.join(real(directory), name)
            manifest.items.append(Item(key, path, metadata, manifest.path))
    return manifest


def _check(row: Row, metadata: dict[str, Any], keys: set[str]) -> None:
    if (key := row.cells["key"]) in keys:
        raise row.unusable(f"an earlier row has the key {key!r} too. Give each picture its own.")
    try:
        check_key(key)
        check_metadata(metadata)
    except LikenessError as error:
        raise row.unusable(str(error)) from None


def _no_file(cell: str) -> str | None:
    if (address := _ADDRESS.match(cell)) and address[1].lower() not in _SCHEMES:
        return f"its file is a {address[0]} address. Give a path, or an s3:// or https:// address"
    return None if cell.strip("./") and "\0" not in cell else "it names no file"
