"""A filter's clauses, and their intersection: far quicker from their indexes than by testing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Integer,
    LargeBinary,
    Select,
    cast,
    func,
    literal,
    select,
)

from indexer.catalog.bulk_columns import Ids, ids_of
from indexer.catalog.database import listed_values
from indexer.catalog.schema import entries, library

Mask = NDArray[np.bool_]
"""By entry id. The last place is no entry's: it is false, and stands for any that is newer."""

_CACHED_CLAUSES = 8


@dataclass(frozen=True)
class Clause:
    test: ColumnElement[bool]
    """Of one entry. Quick for entries that are already in hand."""
    source: Select[Any]
    """The ids of at least all entries that pass the test, read from an index."""
    failing: Select[Any] | None = None
    """For a clause that only refuses: the ids of some that fail it, read from an index."""


def mask_of(db: Connection, entry_ids: Select[Any], last_entry: int) -> Mask:
    mask = np.zeros(last_entry + 2, bool)
    mask[ids_of(db, entry_ids)] = True
    return mask


def overlap_of(db: Connection, clauses: Sequence[Clause]) -> Mask:
    """At least the entries that pass all the clauses."""
    revision, last_entry = db.execute(select(library.c.revision, library.c.last_entry)).one()
    last_entry = last_entry or 0
    # One search asks under several filters that share clauses, and so does its next page.
    kept = db.info.setdefault("entry masks", LRUCache(_CACHED_CLAUSES))

    def remembered(query: Select[Any]) -> Mask:
        compiled = query.compile(db)
        key = revision, last_entry, str(compiled), repr(compiled.params)
        if key not in kept:
            kept[key] = np.packbits(mask_of(db, query, last_entry))
        return np.unpackbits(kept[key], count=last_entry + 2).view(bool)

    overlap = np.ones(last_entry + 2, bool)
    overlap[[0, -1]] = False
    for clause in clauses:
        if clause.failing is None:
            overlap &= remembered(clause.source)
        else:
            overlap &= ~remembered(clause.failing)
    return overlap


def is_in_mask(mask: Mask) -> ColumnElement[bool]:
    """A test that needs only an entry's id, so walking an index reads none of the rows it fails."""
    flags = literal(mask[1:].tobytes(), LargeBinary)
    return func.substr(flags, cast(entries.c.id, Integer), 1) == literal(b"\1", LargeBinary)


def as_source(db: Connection, ids: Ids) -> Select[Any]:
    return select(cast(listed_values(db.dialect.name, ids.tolist()), BigInteger))
