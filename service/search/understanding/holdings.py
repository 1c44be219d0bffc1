"""What the library holds within a caller's scope. Only that counts as a fact."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from indexer.catalog.conditions import item_word_term
from indexer.catalog.filters import Filter, Phrase, indexed_terms
from indexer.catalog.scope import Scope
from indexer.catalog.selection import Selection


class Holdings:
    def __init__(self, db: Connection, scope: Scope) -> None:
        self._db = db
        self._scope = scope
        self._indexed: dict[str, bool] = {}
        self._held: dict[tuple[tuple[Phrase, ...], ...], bool] = {}

    @property
    def has_facts(self) -> bool:
        """A token may not learn dates, places, cameras or people, even by asking for them."""
        return not self._scope.restricted

    def word_phrase(self, words: Sequence[str]) -> Phrase:
        """For a token, only in items' keys and metadata."""
        return tuple(map(item_word_term, words) if self._scope.restricted else words)

    def look_up(self, phrases: Iterable[Phrase]) -> None:
        """Most words are in no entry at all, and one statement can tell that for all of them."""
        terms = {term for phrase in phrases for term in phrase if not term.endswith("*")}
        if new := terms - self._indexed.keys():
            found = indexed_terms(self._db, new)
            self._indexed.update({term: term in found for term in new})

    def possible(self, phrases: Iterable[Phrase]) -> tuple[Phrase, ...]:
        """Leaves out those that `look_up` found to be in no entry. That changes no answer."""
        return tuple(
            phrase for phrase in phrases if all(self._indexed.get(term, True) for term in phrase)
        )

    def holds(self, *groups: Iterable[Phrase]) -> bool:
        """Whether one entry has a phrase of each group."""
        required = tuple(map(self.possible, groups))
        if all(required) and required not in self._held:
            wanted = Filter(self._scope, required=required)
            self._held[required] = Selection(self._db, wanted).has_photos()
        return self._held.get(required, False)
