"""Says why a `where` passed nothing, from the items in the caller's scope alone."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from sqlalchemy import Connection

from indexer.catalog.conditions import Condition, OneOf
from indexer.catalog.filters import Filter
from indexer.catalog.schema import entries, items
from indexer.catalog.scope import Scope
from indexer.catalog.selection import Selection
from indexer.errors import LikenessError
from service.search.requests import Filters
from service.search.scoping import narrowed
from service.search.where import parse_where

_ITEMS_READ = 2000
_MOST_NAMED = 50


def explain_empty(db: Connection, filters: Filters, scope: Scope) -> list[str]:
    """Raises for a misspelt field. Any other may be one that no item needs just now: a warning."""
    conditions = parse_where(filters.where)
    outer = narrowed(db, scope, filters.folder, [])
    known = [rule for rule in conditions if has_field(db, outer, rule.field)]
    # The other conditions may name a tenant, so each field is looked for under those.
    lacking = {}
    for field in dict.fromkeys(rule.field for rule in conditions):
        others = outer.narrowed(conditions=[rule for rule in known if rule.field != field])
        if not has_field(db, others, field) and (present := fields_in(db, others)):
            lacking[field] = present
    # If several are lacking, any of them may be the tenant's. Only what all can see is named.
    names = sorted(set.intersection(*lacking.values())) if lacking else []
    return [*(_unknown_field(field, names) for field in lacking), *_two_values(conditions)]


def explain_uncounted(db: Connection, scope: Scope, fields: Sequence[str]) -> list[str]:
    """The same, for fields that facets were asked for."""
    lacking = [field for field in fields if not has_field(db, scope, field)]
    names = sorted(fields_in(db, scope)) if lacking else []
    return [_unknown_field(field, names) for field in lacking if names]


def _unknown_field(field: str, names: Sequence[str]) -> str:
    listed = f" The fields are: {', '.join(names[:_MOST_NAMED])}." if names else ""
    message = f"No item here has the field {field[:100]!r}.{listed}"
    if close := get_close_matches(field.casefold(), names, n=1, cutoff=0.75):
        raise LikenessError(f"{message} Did you mean {close[0]!r}?")
    return message


def has_field(db: Connection, scope: Scope, field: str) -> bool:
    with_field = scope.narrowed(conditions=[OneOf(field, (), negated=True)])
    return Selection(db, Filter(with_field)).count(at_most=1) > 0


def fields_in(db: Connection, scope: Scope) -> set[str]:
    """Of the first few thousand items."""
    query = Selection(db, Filter(replace(scope, items_only=True))).shown(items.c.metadata)
    found = db.scalars(query.join(items, items.c.key == entries.c.item).limit(_ITEMS_READ))
    return {
        field.casefold() for metadata in found for field in metadata if metadata[field] is not None
    }


def _two_values(conditions: Sequence[Condition]) -> list[str]:
    single = {rule for rule in conditions if isinstance(rule, OneOf) and not rule.negated}
    fields = [rule.field.casefold() for rule in single]
    return [
        f"An item must meet every condition on {field!r}. For either value, write {field}=A|B."
        for field in sorted(set(fields))
        if fields.count(field) > 1
    ]
