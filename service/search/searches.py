"""Searches: by sentence, by picture, by a mix, or by nothing but filters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice, takewhile

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from indexer.catalog.conditions import group_of
from indexer.catalog.photos import Item, Photo
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.catalog.selection import Selection
from indexer.errors import LikenessError
from indexer.library import Library
from service.input_picture import InputPicture
from service.schemas import MOST_LISTED, Result, Results
from service.search import query_vectors
from service.search.cutoff import judge_for
from service.search.query_vectors import Query
from service.search.requests import (
    BatchSearch,
    ComposedSearch,
    Listing,
    PictureSearch,
    TextSearch,
)
from service.search.scoping import selection_for
from service.search.suggestions import suggest
from service.search.unknown_fields import explain_empty

_Scored = tuple[str, float | None]
_Judge = Callable[[float], bool]


class BatchResults(BaseModel):
    searches: list[Results] = Field(description="In the order asked.")


def search_by_text(library: Library, search: TextSearch, scope: Scope = WHOLE_LIBRARY) -> Results:
    query = query_vectors.sentence_queries(library, [search.q])[search.q] if search.q else None
    return answer(library, query, search, scope)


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
    return search_in_batch(library, BatchSearch(searches=[search]), scope).searches[0]


def search_in_batch(
    library: Library, batch: BatchSearch, scope: Scope = WHOLE_LIBRARY
) -> BatchResults:
    texts = [term.text for search in batch.searches for term in search.terms if term.text]
    sentences, found = query_vectors.sentence_queries(library, texts), []
    for search in batch.searches:
        parts = [
            (query_vectors.term_query(library, term, sentences, scope), term.weight)
            for term in search.terms
        ]
        query = query_vectors.composed(parts) if parts else None
        found.append(answer(library, query, search, scope))
    return BatchResults(searches=found)


def answer(
    library: Library, query: Query | None, listing: Listing, scope: Scope = WHOLE_LIBRARY
) -> Results:
    """A page of the ranking; with no query, of the photos in order of date."""
    if query is None and listing.min_score is not None:
        raise LikenessError("min_score needs something to look for: without it nothing is scored.")
    if query is not None and listing.order:
        raise LikenessError("order is for a search with no query. Leave one of them out.")
    page = listing.offset, listing.offset + listing.k
    with library.catalog.read() as db, ExitStack() as cursors:
        selection = selection_for(db, listing, scope)
        order: Iterator[_Scored]
        if query is None:
            by_date = cursors.enter_context(closing(selection.by_date(listing.order == "oldest")))
            order, judge = ((photo_id, None) for photo_id in by_date), None
        else:
            order, judge = _ranked(library, db, query, selection, listing)
        if listing.group_by:
            shown = list(islice(_grouped(_in_full(selection, order), listing.group_by), *page))
        else:
            shown = _with_photos(selection, list(islice(order, *page)), MOST_LISTED)
        return Results(
            results=[
                Result.of(photo, MOST_LISTED, score=score, match=judge and judge(score or 0))
                for photo, score in shown
            ],
            warnings=[] if shown else explain_empty(db, listing, scope) + suggest(db, selection),
        )


def _ranked(
    library: Library, db: Connection, query: Query, selection: Selection, listing: Listing
) -> tuple[Iterator[_Scored], _Judge | None]:
    index, in_scope = library.index(query.space), selection.whole_scope

    hits = index.ranked(db, query.vector, selection)
    first = list(islice(hits, 1))
    hits = chain(first, hits)

    def best() -> float:
        """Among all photos in the scope, so that a filter moves no bar."""
        some = first if in_scope is selection else index.ranked(db, query.vector, in_scope)
        return next((hit.score for hit in some), -1)

    judge = judge_for(library, query, best, in_scope.count(at_most=500))
    if listing.only_matches and judge is None:
        what = library.source().name if query.sentence_by else "pictures or several terms"
        raise LikenessError(
            f"only_matches has no calibration for {what}, and would be a guess. Leave it out."
        )
    if listing.only_matches and judge:
        hits = takewhile(lambda hit: judge(hit.score), hits)
    if (lowest := listing.min_score) is not None:
        hits = takewhile(lambda hit: hit.score >= lowest, hits)
    return (
        (hit.photo_id, min(1.0, hit.score)) for hit in hits if hit.photo_id not in query.without
    ), judge


def _with_photos(
    selection: Selection, some: Sequence[_Scored], most_items: int | None = None
) -> list[tuple[Photo, float | None]]:
    photos = selection.photos([photo_id for photo_id, _ in some], most_items)
    return [(photos[photo_id], score) for photo_id, score in some if photo_id in photos]


def _in_full(
    selection: Selection, order: Iterator[_Scored]
) -> Iterator[tuple[Photo, float | None]]:
    size = 32
    while some := list(islice(order, size := min(2 * size, 2000))):
        yield from _with_photos(selection, some)


def _grouped(
    ranking: Iterable[tuple[Photo, float | None]], field: str
) -> Iterator[tuple[Photo, float | None]]:
    """The first photo for each value, with the items that have it. What lacks it stands alone."""
    seen: set[str | None] = set()
    for photo, score in ranking:
        groups: dict[str | None, list[Item]] = {}
        for item in photo.items:
            groups.setdefault(group_of(item.metadata, field), []).append(item)
        if not groups:
            yield photo, score
        for group, items in groups.items():
            if group is None or group not in seen:
                seen.add(group)
                named = {item.path for item in items}
                paths = [path for path in photo.paths if path in named]
                yield replace(photo, paths=paths, items=items), score
