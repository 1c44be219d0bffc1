"""Reads a column of whole numbers as one string, which is ten times as fast as so many rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, Text, cast, func, select

Ids = NDArray[np.int64]


def ids_of(db: Connection, query: Select[Any]) -> Ids:
    """The query's first column."""
    return numbers_in(db.scalar(select(joined(query.subquery().c[0]))))


def joined(column: ColumnElement[Any]) -> ColumnElement[str]:
    return func.aggregate_strings(cast(column, Text), ",")


def numbers_in(text: str | None) -> Ids:
    return np.fromstring(text or "", np.int64, sep=",")
