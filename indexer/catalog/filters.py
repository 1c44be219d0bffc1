"""A filter, and the same as SQL. A photo passes if one of its entries meets every clause."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cache, partial
from typing import Any

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    case,
    cast,
    column,
    exists,
    func,
    literal,
    literal_column,
    or_,
    select,
    table,
)
from sqlalchemy.types import UserDefinedType

from indexer.catalog import terms
from indexer.catalog.conditions import Bound, OneOf, field_term, item_word_term
from indexer.catalog.database import listed_values, under
from indexer.catalog.engines import is_postgresql
from indexer.catalog.entry_masks import Clause, as_source, overlap_of
from indexer.catalog.place_matching import place_choices
from indexer.catalog.schema import entries, numbers
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.media.places import EARTH_KM, point_at

Phrase = tuple[str, ...]
"""Terms in a row. The last may end in `*`."""

_FTS5 = table("entry_terms", column("rowid"), column("entry_terms"))
_TSVECTOR = literal_column("array_to_tsvector(string_to_array(btrim(terms), ' '))")  # type: ignore[var-annotated]
_PROBED = (100, 5000)
_LAST_CHARACTER = chr(0x10FFFF)


class _TsQuery(UserDefinedType[str]):
    """PostgreSQL's type. Importing its dialect for that would slow every command's start."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "tsquery"


@dataclass(frozen=True)
class Filter:
    scope: Scope = WHOLE_LIBRARY
    taken_from: date | None = None
    taken_to: date | None = None
    camera: str | None = None
    place: str | None = None
    near: tuple[float, float, float] | None = None
    """Latitude, longitude and kilometres."""
    shape: terms.Shape | None = None
    format: str | None = None
    media: terms.Media | None = None
    words: str | None = None
    photo_ids: frozenset[str] | None = None
    """Only these photos, as when an evaluation ranks its labelled photos."""
    excluded_ids: frozenset[str] = frozenset()
    required: tuple[tuple[Phrase, ...], ...] = ()
    """What a search has understood: an entry must hold one phrase of each group."""
    refused: tuple[Phrase, ...] = ()

    def __bool__(self) -> bool:
        return self != EVERYTHING


EVERYTHING = Filter()


def clauses_of(db: Connection, wanted: Filter) -> list[Clause]:
    clauses = [*_scope_clauses(wanted.scope), *_ranges(wanted)]
    if wanted.photo_ids is not None:
        clauses.append(_indexed(_is_one_of(db, wanted.photo_ids)))
    if wanted.excluded_ids:
        clauses.append(_indexed(~_is_one_of(db, wanted.excluded_ids)))
    if choices := [*_choices(db, wanted), *wanted.required]:
        clauses.append(_full_text(db, choices))
    if wanted.refused:
        clauses.append(_refusing(db, wanted.refused))
    for condition in wanted.scope.conditions:
        if isinstance(condition, OneOf) and condition.negated:
            clauses.append(_none_of(db, condition))
    return clauses


def indexed_terms(db: Connection, candidates: Iterable[str]) -> set[str]:
    """Those that any entry holds, in one statement. It ignores scopes, so it may only save work."""
    return set(db.scalars(_indexed_terms(db.dialect.name), {"values": list(set(candidates))}))


@cache
def _indexed_terms(dialect: str) -> Select[Any]:
    term = listed_values(dialect)
    if dialect == "postgresql":
        matches = _TSVECTOR.bool_op("@@")(cast(func.quote_literal(term), _TsQuery()))
        held = _from_gin(select(entries.c.id).where(matches).correlate_except(entries)).exists()
    else:
        held = exists().where(_FTS5.c.entry_terms.match(func.printf('"%s"', term)))
    return select(term).where(held)


def days_of(wanted: Filter) -> list[ColumnElement[bool]]:
    moment, first, last = entries.c.taken_at, wanted.taken_from, wanted.taken_to
    tests = [moment >= datetime.combine(first, time.min)] if first else []
    return tests + ([moment <= datetime.combine(last, time.max)] if last else [])


def _scope_clauses(scope: Scope) -> Iterator[Clause]:
    """All but the conditions that the full-text index answers."""
    for folder in scope.folders:
        yield _indexed(under(entries.c.path, folder))
    if prefix := scope.key_prefix:
        yield _indexed((entries.c.item >= prefix) & (entries.c.item < prefix + _LAST_CHARACTER))
    elif scope.items_only and not scope.conditions:
        yield _indexed(entries.c.item.is_not(None))
    for name, bounds in scope.bounds.items():
        within = and_(numbers.c.field == name, *map(_within, bounds))
        test = exists().where(numbers.c.entry == entries.c.id, within)
        yield Clause(test, select(numbers.c.entry).where(within))


def _within(bound: Bound) -> ColumnElement[bool]:
    return numbers.c.value.bool_op(bound.comparison)(bound.value)


def _refusing(db: Connection, phrases: Sequence[Phrase]) -> Clause:
    """The index ignores the order of a phrase's terms, so it is sure only of single terms."""
    single = [phrase for phrase in phrases if len(phrase) == 1]
    failing = _full_text(db, [single]).source if single else None
    return Clause(~_full_text(db, [phrases]).test, select(entries.c.id), failing)


def _none_of(db: Connection, condition: OneOf) -> Clause:
    has_field = _full_text(db, [[(field_term(condition.field),)]])
    if not condition.values:
        return has_field
    has_value = _full_text(db, [[(term,) for term in condition.terms]])
    if is_postgresql(db):  # Its NOT IN is quadratic in a long list.
        source = select(has_field.source.except_(has_value.source).subquery())
    else:  # Unlike EXCEPT, this stops at a limit.
        source = has_field.source.where(_FTS5.c.rowid.not_in(has_value.source.correlate(None)))
    return Clause(has_field.test & ~has_value.test, source)


def _ranges(wanted: Filter) -> Iterator[Clause]:
    if days := days_of(wanted):
        yield _indexed(and_(*days))
    if wanted.near:
        x, y, z = point_at(*wanted.near[:2])
        chord = 2 * math.sin(min(wanted.near[2] / EARTH_KM, math.pi) / 2)
        dx, dy, dz = entries.c.x - x, entries.c.y - y, entries.c.z - z
        band = entries.c.z.between(z - chord, z + chord)
        yield _indexed(band & (dx * dx + dy * dy + dz * dz <= chord**2))


def _indexed(test: ColumnElement[bool]) -> Clause:
    return Clause(test, select(entries.c.id).where(test).correlate(None))


def _is_one_of(db: Connection, photo_ids: frozenset[str]) -> ColumnElement[bool]:
    """They go as one parameter, since there may be more than can be bound."""
    return entries.c.photo_id.in_(select(listed_values(db.dialect.name, list(photo_ids))))


def _choices(db: Connection, wanted: Filter) -> Iterator[list[Phrase]]:
    """An entry must hold one phrase of each list."""
    for part in (wanted.words or "").split():
        if words := terms.words_in(part):
            if wanted.scope.restricted:
                words = list(map(item_word_term, words))
            yield [(*words[:-1], words[-1] + "*" * part.endswith("*"))]
    yield from place_choices(wanted.place or "", partial(_is_held, db, wanted.scope))
    if wanted.camera:
        # A camera's whole name means that camera, and not also its Mark II.
        whole: list[Phrase] = [(terms.camera_term(wanted.camera),)]
        part_of_name = tuple(terms.camera_word_terms(wanted.camera))
        yield whole if not part_of_name or _is_held(db, wanted.scope, whole) else [part_of_name]
    if wanted.shape:
        yield [(terms.shape_term(wanted.shape),)]
    if wanted.media:
        yield [(terms.media_term(wanted.media),)]
    if wanted.format:
        yield [(terms.format_term(wanted.format),)]
    for condition in wanted.scope.conditions:
        if isinstance(condition, OneOf) and not condition.negated:
            yield [(term,) for term in condition.terms]


def _is_held(db: Connection, scope: Scope, phrases: list[Phrase]) -> bool:
    """Whether any entry in the scope holds one of them."""
    holding, limits = _full_text(db, [phrases]), clauses_of(db, Filter(scope))

    def any_passes(ids: Select[Any]) -> bool:
        # As one value, so that the database cannot walk a test's index.
        passes = case((and_(holding.test, *(each.test for each in limits)), 1), else_=0) == 1
        query = select(entries.c.id).where(entries.c.id.in_(ids), passes)
        return db.scalar(query.limit(1)) is not None

    # The database reads a whole list before it looks at its first row, so try a short one first.
    for count in _PROBED:
        if any_passes(some := holding.source.limit(count)):
            return True
        if (db.scalar(select(func.count()).select_from(some.subquery())) or 0) < count:
            return False
    ids = np.flatnonzero(overlap_of(db, [holding, *limits]))
    starts = range(0, len(ids), _PROBED[-1])
    return any(any_passes(as_source(db, ids[start : start + _PROBED[-1]])) for start in starts)


def _full_text(db: Connection, choices: Sequence[Sequence[Phrase]]) -> Clause:
    def holds(phrase: Phrase) -> ColumnElement[bool]:
        return entries.c.terms.like(f"% {' '.join(phrase)} %".replace("* ", ""))

    test = and_(*(or_(*map(holds, choice)) for choice in choices))
    matches = index_match(db, choices, _FTS5.c.entry_terms)
    if is_postgresql(db):
        return Clause(test, _from_gin(select(entries.c.id).where(matches).correlate(None)))
    return Clause(test, select(_FTS5.c.rowid).where(matches))


def _from_gin(query: Select[Any]) -> Select[Any]:
    """Told that a few rows will do, PostgreSQL would split every row's terms until it has them."""
    return select(query.cte(nesting=True).prefix_with("MATERIALIZED"))


def index_match(
    db: Connection, choices: Sequence[Sequence[Sequence[str]]], fts5: ColumnElement[Any]
) -> ColumnElement[bool]:
    """That a row has, for each choice, all terms of one of its phrases, in any order.

    It tests the column `terms` in PostgreSQL, and `fts5` in SQLite. Terms hold only letters, digits
    and one sign, so none needs escaping.
    """
    return matches_query(db.dialect.name, literal(index_query(db, choices)), fts5)


def matches_query(
    dialect: str, query: ColumnElement[str], fts5: ColumnElement[Any]
) -> ColumnElement[bool]:
    """The same test, of what `index_query` gives. That may be a parameter of a kept statement."""
    if dialect == "postgresql":
        # As a subquery, so that the planner cannot see that a term is common and shun the index.
        return _TSVECTOR.bool_op("@@")(select(cast(query, _TsQuery())).scalar_subquery())
    return fts5.match(query)


def index_query(db: Connection, choices: Sequence[Sequence[Sequence[str]]]) -> str:
    def query(quote: str, prefix: str, both: str, either: str) -> str:
        def spelt(term: str) -> str:
            return quote + term.rstrip("*") + quote + prefix * term.endswith("*")

        groups = (
            either.join(both.join(map(spelt, phrase)) for phrase in choice) for choice in choices
        )
        return both.join(f"({group})" for group in groups)

    if is_postgresql(db):
        return query("'", ":*", " & ", " | ")
    return query('"', "*", " AND ", " OR ")
