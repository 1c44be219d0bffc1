"""Completes the end of a query with the places and people in the caller's scope."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func

from indexer.catalog.filters import Filter
from indexer.catalog.schema import entries
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.catalog.selection import Selection
from indexer.catalog.terms import place_word_terms, words_in
from indexer.library import Library
from service.schemas import LONGEST_TEXT, Question
from service.search.requests import Conditions, Folder
from service.search.scoping import narrowed

Kind = Literal["place", "person"]

_LONGEST_NAME = 3
_FEWEST_BYTES = 2  # One letter starts too many terms to look up while someone types.


class SuggestionRequest(Question):
    q: str = Field(
        max_length=LONGEST_TEXT, description="All that has been typed.", examples=["lis"]
    )
    k: int = Field(8, ge=1, le=50, description="How many to return.")
    folder: Folder | None = None
    where: Conditions = Field([])


class Suggestion(BaseModel):
    kind: Kind
    value: str = Field(examples=["Lisbon"])
    photos: int
    q: str = Field(description="The query with its end completed.", examples=["trams in Lisbon"])


class Suggestions(BaseModel):
    suggestions: list[Suggestion] = Field(description="Those with most photos first.")


def suggestions_for(
    library: Library, request: SuggestionRequest, scope: Scope = WHOLE_LIBRARY
) -> Suggestions:
    """From as many of the last words as start a name: `new yo` before `yo`."""
    starts = [word.start() for word in re.finditer(r"[^\s,;\"(]+", request.q)][-_LONGEST_NAME:]
    with library.catalog.read() as db:
        scope = narrowed(db, scope, request.folder, request.where)
        for start in () if scope.restricted else starts:
            found = [
                Suggestion(kind=kind, value=name, photos=photos, q=request.q[:start] + name)
                for kind, name, photos in _names(db, scope, request.q[start:])
            ]
            if found:
                found.sort(key=lambda suggestion: (-suggestion.photos, suggestion.value))
                return Suggestions(suggestions=found[: request.k])
    return Suggestions(suggestions=[])


def _names(db: Connection, scope: Scope, typed: str) -> Iterator[tuple[Kind, str, int]]:
    words = words_in(typed)
    if len("".join(words).encode()) < _FEWEST_BYTES:
        return
    sought = f" {' '.join(words)}"
    kinds: dict[Kind, tuple[str, tuple[str, ...]]] = {
        "place": ("place", place_word_terms(typed)),
        "person": ("people", tuple(words)),  # Their names are among the photo's words.
    }
    for kind, (column_name, terms) in kinds.items():
        column, phrase = entries.c[column_name], (*terms[:-1], f"{terms[-1]}*")
        selection = Selection(db, Filter(scope, required=((phrase,),)))
        query = selection.shown(column, func.count(entries.c.photo_id.distinct()))
        counts = Counter[str]()
        for names, photos in db.execute(query.where(column.is_not(None)).group_by(column)):
            for name in names:
                if sought in f" {' '.join(words_in(name))}":
                    counts[name] += photos
        yield from ((kind, name, photos) for name, photos in counts.items())
