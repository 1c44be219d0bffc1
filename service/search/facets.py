"""What a results page shows beside its results: the total, and what there is to filter by."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field

from indexer.catalog.facet_counts import FacetCounter
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.catalog.selection import Selection
from indexer.catalog.vectors import last_key
from indexer.errors import LikenessError
from indexer.library import Library
from service.schemas import LONGEST_TEXT, Sentence
from service.search.query_vectors import Query
from service.search.rankings import rank
from service.search.requests import Filters, SentenceListing, Term
from service.search.scoping import selection_for
from service.search.searches import queries_for
from service.search.sentence_queries import understand
from service.search.unknown_fields import explain_empty, explain_uncounted

MOST_VALUES = 500
_MOST_COUNTED_AHEAD = 250_000  # Photos. Beyond that, only a server that is asked spends the memory.

FieldName = Annotated[str, Field(min_length=1, max_length=100)]


class FacetRequest(Filters):
    field: list[FieldName] = Field(
        [], max_length=16, description="A field of the items' metadata to count by; repeat it."
    )
    group_by: FieldName | None = Field(None, description="As in the search, for `total`.")
    q: Sentence | None = Field(None, description="As in the search.")
    only_matches: bool = False
    min_score: float | None = Field(None, ge=-1, le=1)
    plain: bool = False
    literal: list[Annotated[str, Field(max_length=LONGEST_TEXT)]] = Field([], max_length=32)


class Facet(BaseModel):
    name: str
    photos: int


class FieldFacet(BaseModel):
    value: str | bool | int | float
    items: int


class Facets(BaseModel):
    """The 500 most common values of each, first. Each works as its filter's value."""

    total: int = Field(description="How many results the same search has, over all its pages.")
    total_items: int = Field(description="How many items those results have.")
    fields: dict[str, list[FieldFacet]]
    cameras: list[Facet]
    places: list[Facet]
    formats: list[Facet]
    warnings: list[str] = Field(description="Why a field has no values, if that is known.")


def facets_of(
    library: Library, counter: FacetCounter, request: FacetRequest, scope: Scope = WHOLE_LIBRARY
) -> Facets:
    query = _query_of(library, request, scope)
    with library.catalog.read() as db:
        selection, photo_ids = selection_for(db, request, scope), None
        if query is not None:
            ranking = rank(library, db, query, selection, request.only_matches, request.min_score)
            photo_ids = [photo.photo_id for photo in ranking.photos]
        elif request.q and not request.plain:
            # Only `video of` leaves photos out of a search that has no end.
            limits = understand(db, request.q, selection.wanted, request.literal).limits
            selection = Selection(db, replace(selection.wanted, required=limits))
        counts = counter.count(db, selection, request.field, request.group_by, photo_ids)
        uncounted = [field for field, values in counts.fields.items() if not values]
        warnings = [] if counts.results else explain_empty(db, request, scope)
        warnings += explain_uncounted(db, selection.scope, uncounted)
    cameras, places, formats = (
        [Facet(name=name, photos=count) for name, count in counts.facts.get(fact, [])]
        for fact in ("camera", "place", "format")
    )
    return Facets(
        total=counts.results,
        total_items=counts.items,
        fields={
            field: [FieldFacet(value=value, items=count) for value, count in values]
            for field, values in counts.fields.items()
        },
        cameras=cameras,
        places=places,
        formats=formats,
        warnings=warnings,
    )


def count_ahead(library: Library, counter: FacetCounter) -> None:
    """Fills the counter's columns of cameras, places and formats before anyone waits for them."""
    with library.catalog.read() as db:
        if last_key(db) <= _MOST_COUNTED_AHEAD:
            counter.count(db, selection_for(db, Filters()))


def _query_of(library: Library, request: FacetRequest, scope: Scope) -> Query | None:
    """None if the search has no end: it then ranks every photo that passes the filters."""
    if request.q is None and request.min_score is not None:
        raise LikenessError("min_score needs a sentence in q: without it nothing is scored.")
    if request.q is None or not (request.only_matches or request.min_score is not None):
        return None
    listing = SentenceListing(**request.model_dump(exclude={"field", "q"}, exclude_unset=True))
    return queries_for(library, [([Term(text=request.q)], listing)], scope)[0]
