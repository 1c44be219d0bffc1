"""A filter, and the same as SQL. A photo passes if one of its entries meets every clause."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    Select,
    and_,
    column,
    exists,
    func,
    literal,
    literal_column,
    or_,
    select,
    table,
    text,
)

from indexer.catalog import terms
from indexer.catalog.database import under
from indexer.catalog.engines import is_postgresql
from indexer.catalog.schema import entries, numbers
from indexer.media.places import EARTH_KM, point_at

Comparison = Literal["<", "<=", ">", ">="]

_Phrase = tuple[str, ...]
"""Terms in a row. The last may end in `*`."""

_FTS5 = table("entry_terms", column("rowid"), column("entry_terms"))
_TSVECTOR = literal_column("array_to_tsvector(string_to_array(btrim(terms), ' '))")  # type: ignore[var-annotated]


@dataclass(frozen=True)
class Filter:
    folder: str | None = None
    taken_from: date | None = None
    taken_to: date | None = None
    camera: str | None = None
    place: str | None = None
    near: tuple[float, float, float] | None = None
    """Latitude, longitude and kilometres."""
    shape: terms.Shape | None = None
    format: str | None = None
    words: str | None = None
    one_of: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Fields of an item's metadata, each with the values that it may have."""
    bounds: tuple[tuple[str, Comparison, float], ...] = ()
    photo_ids: frozenset[str] | None = None
    """Only these photos, as when an evaluation ranks its labelled photos."""
    excluded_ids: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return self != EVERYTHING


EVERYTHING = Filter()


@dataclass(frozen=True)
class Clause:
    test: ColumnElement[bool]
    """Of one entry. Quick for entries that are already in hand."""
    source: Select[Any]
    """The ids of at least all entries that pass the test, read from an index."""


def clauses_of(db: Connection, wanted: Filter) -> list[Clause]:
    clauses = list(_ranges(wanted))
    if wanted.photo_ids is not None:
        clauses.append(_indexed(_is_one_of(db, wanted.photo_ids)))
    if wanted.excluded_ids:
        clauses.append(_indexed(~_is_one_of(db, wanted.excluded_ids)))
    if choices := list(_choices(db, wanted)):
        clauses.append(_full_text(db, choices))
    return clauses


def days_of(wanted: Filter) -> list[ColumnElement[bool]]:
    moment, first, last = entries.c.taken_at, wanted.taken_from, wanted.taken_to
    tests = [moment >= datetime.combine(first, time.min)] if first else []
    return tests + ([moment <= datetime.combine(last, time.max)] if last else [])


def _ranges(wanted: Filter) -> Iterator[Clause]:
    if wanted.folder is not None:
        yield _indexed(under(entries.c.path, wanted.folder))
    if days := days_of(wanted):
        yield _indexed(and_(*days))
    if wanted.near:
        x, y, z = point_at(*wanted.near[:2])
        chord = 2 * math.sin(min(wanted.near[2] / EARTH_KM, math.pi) / 2)
        dx, dy, dz = entries.c.x - x, entries.c.y - y, entries.c.z - z
        band = entries.c.z.between(z - chord, z + chord)
        yield _indexed(band & (dx * dx + dy * dy + dz * dz <= chord**2))
    for field in dict.fromkeys(field.casefold() for field, _, _ in wanted.bounds):
        within = and_(
            numbers.c.field == field,
            *(
                numbers.c.value.bool_op(comparison)(bound)
                for name, comparison, bound in wanted.bounds
                if name.casefold() == field
            ),
        )
        test = exists().where(numbers.c.entry == entries.c.id, within)
        yield Clause(test, select(numbers.c.entry).where(within))


def _indexed(test: ColumnElement[bool]) -> Clause:
    return Clause(test, select(entries.c.id).where(test).correlate(None))


def _is_one_of(db: Connection, photo_ids: frozenset[str]) -> ColumnElement[bool]:
    """The ids go as one JSON parameter, since there may be more than a statement can bind."""
    ids = literal(list(photo_ids), JSON)
    rows = func.json_array_elements_text(ids) if is_postgresql(db) else func.json_each(ids)
    return entries.c.photo_id.in_(select(rows.table_valued("value").c.value))


def _choices(db: Connection, wanted: Filter) -> Iterator[list[_Phrase]]:
    """An entry must hold one phrase of each list."""
    for part in (wanted.words or "").split():
        if words := terms.words_in(part):
            yield [(*words[:-1], words[-1] + "*" * part.endswith("*"))]
    for name in filter(terms.words_in, (wanted.place or "").split(",")):
        yield [(terms.place_term(name),)]
    if wanted.camera:
        # A camera's whole name means that camera, and not also its Mark II.
        whole: list[_Phrase] = [(terms.camera_term(wanted.camera),)]
        part_of_name = tuple(terms.camera_word_terms(wanted.camera))
        known = db.scalar(_full_text(db, [whole]).source.limit(1)) is not None
        yield whole if known or not part_of_name else [part_of_name]
    if wanted.shape:
        yield [(terms.shape_term(wanted.shape),)]
    if wanted.format:
        yield [(terms.format_term(wanted.format),)]
    for field, written in wanted.one_of:
        values = [*written, *(it for it in map(terms.number_in, written) if it is not None)]
        yield [(terms.value_term(field, value),) for value in values]


def _full_text(db: Connection, choices: list[list[_Phrase]]) -> Clause:
    """Terms hold only letters, digits and one sign, so none needs escaping."""

    def holds(phrase: _Phrase) -> ColumnElement[bool]:
        return entries.c.terms.like(f"% {' '.join(phrase)} %".replace("* ", ""))

    def query(quote: str, prefix: str, both: str, either: str) -> str:
        def spelt(term: str) -> str:
            return quote + term.rstrip("*") + quote + prefix * term.endswith("*")

        groups = (either.join(both.join(map(spelt, it)) for it in choice) for choice in choices)
        return both.join(f"({group})" for group in groups)

    test = and_(*(or_(*map(holds, choice)) for choice in choices))
    if is_postgresql(db):
        matches = _TSVECTOR.bool_op("@@")(
            text("CAST(:terms AS tsquery)").bindparams(terms=query("'", ":*", " & ", " | "))
        )
        return Clause(test, select(entries.c.id).where(matches).correlate(None))
    found = _FTS5.c.entry_terms.match(query('"', "*", " AND ", " OR "))
    return Clause(test, select(_FTS5.c.rowid).where(found))
