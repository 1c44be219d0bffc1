from typing import Annotated

from fastapi import Query, Request
from fastapi.concurrency import run_in_threadpool

from service.api.dependencies import CallersScope, ReadyLibrary, TheLibrary, UploadedPicture
from service.api.request_limits import LARGEST_JSON_WITH_PICTURES, LARGEST_UPLOAD
from service.api.strict_route import api_router
from service.schemas import Results
from service.search import searches
from service.search.facets import FacetRequest, Facets, facets_of
from service.search.requests import BatchSearch, ComposedSearch, Listing, PictureSearch, TextSearch
from service.search.searches import BatchResults
from service.search.type_ahead import SuggestionRequest, Suggestions, suggestions_for

router = api_router("Search")


@router.get("/search")
async def search_by_text(
    library: ReadyLibrary, question: Annotated[TextSearch, Query()], scope: CallersScope
) -> Results:
    """The photos that best match a sentence. With none, the newest."""
    # As a plain function, the route would go to a thread a second time, to check its answer.
    return await run_in_threadpool(searches.search_by_text, library, question, scope)


@router.post("/search", max_body_size=LARGEST_JSON_WITH_PICTURES)
def search_by_terms(
    library: ReadyLibrary, question: ComposedSearch, scope: CallersScope
) -> Results:
    """A weighted mix of sentences and photos. Photos that it names are not among the results."""
    return searches.search_by_terms(library, question, scope)


@router.post("/search/batch", max_body_size=LARGEST_JSON_WITH_PICTURES)
def search_in_batch(library: ReadyLibrary, batch: BatchSearch, scope: CallersScope) -> BatchResults:
    """Many searches, whose sentences are embedded together."""
    return searches.search_in_batch(library, batch, scope)


@router.post("/search/image", max_body_size=LARGEST_UPLOAD)
def search_by_picture(
    library: ReadyLibrary,
    picture: UploadedPicture,
    question: Annotated[PictureSearch, Query()],
    scope: CallersScope,
) -> Results:
    """The photos most like a picture. The picture is not kept."""
    return searches.search_by_picture(library, picture, question, scope)


@router.get("/photos/{id}/similar")
def similar_photos(
    library: TheLibrary, id: str, listing: Annotated[Listing, Query()], scope: CallersScope
) -> Results:
    """The photos most like one in the library, without that photo itself."""
    return searches.similar_photos(library, id, listing, scope)


@router.get("/facets")
def list_facets(
    request: Request,
    library: TheLibrary,
    question: Annotated[FacetRequest, Query()],
    scope: CallersScope,
) -> Facets:
    """A search's total, and its cameras, places, formats and values of metadata, with counts."""
    return facets_of(library, request.app.state.facet_counter, question, scope)


@router.get("/suggestions")
def list_suggestions(
    library: TheLibrary, question: Annotated[SuggestionRequest, Query()], scope: CallersScope
) -> Suggestions:
    """The places and people whose names start as the query ends, to offer as one types."""
    return suggestions_for(library, question, scope)
