"""What a caller may see: its token's limits, narrowed by its request's `folder` and `where`.

`Selection` applies it, below every route. Nothing outside it may shape an answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from indexer.catalog.conditions import Bound, Condition, Metadata, OneOf, field_in, values_of
from indexer.errors import LikenessError


class OutOfScopeError(LikenessError):
    """The caller's token does not allow this."""


@dataclass(frozen=True)
class Scope:
    """A file or item is in it if it meets every limit."""

    folders: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    key_prefix: str = ""
    items_only: bool = False
    restricted: bool = False
    """A token's: paths, dates, positions, cameras and captions are neither shown nor searched."""

    token_id: str | None = None
    """A token sees the jobs that it has started, and no others."""

    def narrowed(self, folder: str | None = None, conditions: Sequence[Condition] = ()) -> Self:
        folders = (*self.folders, folder) if folder else self.folders
        return replace(self, folders=folders, conditions=(*self.conditions, *conditions))

    @property
    def bounds(self) -> dict[str, list[Bound]]:
        """By quantity. In a list, one element must be within all bounds on its quantity."""
        grouped: dict[str, list[Bound]] = {}
        for condition in self.conditions:
            if isinstance(condition, Bound):
                grouped.setdefault(condition.quantity, []).append(condition)
        return grouped

    def holds_item(self, key: str, path: str, metadata: Metadata) -> bool:
        """The same as `Selection` says in SQL, for an item that may have no entry."""
        return (
            key.startswith(self.key_prefix)
            and all(map(Path(path).is_relative_to, self.folders))
            and all(_passes(rule, metadata) for rule in self.conditions if isinstance(rule, OneOf))
            and all(_is_within(bounds, metadata) for bounds in self.bounds.values())
        )

    def check_key(self, key: str) -> None:
        """Before anything is looked up, so that the answer is the same whether the key exists."""
        if not key.startswith(self.key_prefix):
            raise OutOfScopeError(f"This token's keys must start with {self.key_prefix!r}.")

    def check_write(self, key: str, path: str, metadata: Metadata) -> None:
        """Every element of a list must pass, or `["a", "b"]` would show a's item to tenant b."""
        self.check_key(key)
        for condition in self.conditions:
            values = values_of(field_in(metadata, condition.field))
            if not (values and all(map(condition.accepts, values))):
                raise OutOfScopeError(
                    f"The metadata of {key[:80]!r} is outside this token's `where`. Set "
                    f"{condition.field!r} to a value that the token is bound to."
                )
        if not self.holds_item(key, path, metadata):
            raise OutOfScopeError(
                "This token is bound to a folder, so it can only patch and delete the items there."
            )


WHOLE_LIBRARY = Scope()


def _passes(condition: OneOf, metadata: Metadata) -> bool:
    if (value := field_in(metadata, condition.field)) is None:
        return False
    return (all if condition.negated else any)(map(condition.accepts, values_of(value)))


def _is_within(bounds: Sequence[Bound], metadata: Metadata) -> bool:
    values = values_of(field_in(metadata, bounds[0].field))
    return any(all(bound.accepts(value) for bound in bounds) for value in values)
