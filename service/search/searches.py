"""Searches: by sentence, by picture, by a mix, or by nothing but filters."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.library import Library
from service.input_picture import InputPicture
from service.schemas import Results
from service.search import query_vectors
from service.search.query_vectors import PictureTerm, Query
from service.search.requests import (
    BatchSearch,
    ComposedSearch,
    Listing,
    PictureSearch,
    SentenceListing,
    Term,
    TextSearch,
)
from service.search.result_pages import answer
from service.search.scoping import filter_for
from service.search.sentence_queries import sentences_of, staged_query, understand
from service.search.understanding.interpretation import Interpretation

Terms = Sequence[Term | PictureTerm]


class BatchResults(BaseModel):
    searches: list[Results] = Field(description="In the order asked.")


def search_by_text(library: Library, search: TextSearch, scope: Scope = WHOLE_LIBRARY) -> Results:
    return search_by_mix(library, [Term(text=search.q)] if search.q else [], search, scope)


def search_by_picture(
    library: Library, picture: InputPicture, search: PictureSearch, scope: Scope = WHOLE_LIBRARY
) -> Results:
    return answer(library, query_vectors.picture_query(library, picture, search.q), search, scope)


def similar_photos(
    library: Library, photo_id: str, listing: Listing, scope: Scope = WHOLE_LIBRARY
) -> Results:
    """The photos nearest to one of the library's own, without it."""
    return answer(library, query_vectors.photo_query(library, photo_id, scope), listing, scope)


def search_by_terms(
    library: Library, search: ComposedSearch, scope: Scope = WHOLE_LIBRARY
) -> Results:
    return search_by_mix(library, search.terms, search, scope)


def search_by_mix(
    library: Library, terms: Terms, listing: SentenceListing, scope: Scope = WHOLE_LIBRARY
) -> Results:
    (query,) = queries_for(library, [(terms, listing)], scope)
    return answer(library, query, listing, scope)


def search_in_batch(
    library: Library, batch: BatchSearch, scope: Scope = WHOLE_LIBRARY
) -> BatchResults:
    queries = queries_for(library, [(search.terms, search) for search in batch.searches], scope)
    pairs = zip(queries, batch.searches, strict=True)
    return BatchResults(searches=[answer(library, query, search, scope) for query, search in pairs])


def queries_for(
    library: Library, searches: Sequence[tuple[Terms, SentenceListing]], scope: Scope
) -> list[Query | None]:
    """The one place where terms become a query. All sentences are embedded together."""
    meanings = [_meaning(library, terms, listing, scope) for terms, listing in searches]
    texts: list[str] = []
    for (terms, _), meaning in zip(searches, meanings, strict=True):
        texts += sentences_of(meaning) if meaning else filter(None, (term.text for term in terms))
    if not texts:
        return [_composed(library, terms, scope) for terms, _ in searches]
    (encoder := library.encoder()).embed_texts(texts)  # The encoder caches them.
    return [
        staged_query(encoder, meaning) if meaning else _composed(library, terms, scope)
        for (terms, _), meaning in zip(searches, meanings, strict=True)
    ]


def _meaning(
    library: Library, terms: Terms, listing: SentenceListing, scope: Scope
) -> Interpretation | None:
    """Only a search by one sentence is understood."""
    weighty = [term for term in terms if term.weight]
    if listing.plain or len(weighty) != 1 or weighty[0].text is None or weighty[0].weight < 0:
        return None
    with library.catalog.read() as db:
        wanted = filter_for(db, listing, scope)
        return understand(db, weighty[0].text, wanted, listing.literal)


def _composed(library: Library, terms: Terms, scope: Scope) -> Query | None:
    pictures = [term.picture for term in terms if isinstance(term, PictureTerm)]
    texts = [term.text for term in terms if term.text]
    if len(pictures) == len(texts) == 1 and [term.weight for term in terms] == [1, 1]:
        # An encoder may have its own way to fuse the two.
        return query_vectors.picture_query(library, pictures[0], texts[0])
    parts = [(query_vectors.term_query(library, term, scope), term.weight) for term in terms]
    return query_vectors.composed(parts) if parts else None
