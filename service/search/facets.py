"""What a results page shows beside its results: the total, and what there is to filter by."""

from typing import Annotated

from pydantic import BaseModel, Field

from indexer.catalog.facet_counts import FacetCounter
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.library import Library
from service.search.requests import Filters
from service.search.scoping import selection_for
from service.search.unknown_fields import explain_empty, explain_uncounted

MOST_VALUES = 500

FieldName = Annotated[str, Field(min_length=1, max_length=100)]


class FacetRequest(Filters):
    field: list[FieldName] = Field(
        [], max_length=16, description="A field of the items' metadata to count by; repeat it."
    )
    group_by: FieldName | None = Field(None, description="As in the search, for `total`.")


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
    with library.catalog.read() as db:
        selection = selection_for(db, request, scope)
        counts = counter.count(db, selection, request.field, request.group_by)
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
