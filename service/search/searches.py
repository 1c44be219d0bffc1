"""Searches: by sentence, by picture, by a mix, or by nothing but filters."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice, takewhile

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from indexer.catalog.files import has_files_under
from indexer.catalog.filters import Filter
from indexer.catalog.photos import Item, Photo
from indexer.catalog.selection import Selection
from indexer.catalog.terms import value_term
from indexer.catalog.vectors import last_key
from indexer.errors import LikenessError
from indexer.library import Library
from service.input_picture import InputPicture
from service.schemas import Result, Results
from service.search import query_vectors
from service.search.cutoff import judge_for
from service.search.query_vectors import Query
from service.search.requests import (
    BatchSearch,
    ComposedSearch,
    Filters,
    Listing,
    PictureSearch,
    TextSearch,
)

_Scored = tuple[str, float | None]
_Judge = Callable[[float], bool]


class BatchResults(BaseModel):
    searches: list[Results] = Field(description="In the order asked.")


def search_by_text(library: Library, search: TextSearch) -> Results:
    query = query_vectors.sentence_queries(library, [search.q])[search.q] if search.q else None
    return answer(library, query, search)


def search_by_picture(library: Library, picture: InputPicture, search: PictureSearch) -> Results:
    return answer(library, query_vectors.picture_query(library, picture, search.q), search)


def similar_photos(library: Library, photo_id: str, listing: Listing) -> Results:
    """The photos nearest to one of the library's own, without it."""
    return answer(library, query_vectors.photo_query(library, photo_id), listing)


def search_by_terms(library: Library, search: ComposedSearch) -> Results:
    return search_in_batch(library, BatchSearch(searches=[search])).searches[0]


def search_in_batch(library: Library, batch: BatchSearch) -> BatchResults:
    texts = [term.text for search in batch.searches for term in search.terms if term.text]
    sentences, found = query_vectors.sentence_queries(library, texts), []
    for search in batch.searches:
        parts = [
            (query_vectors.term_query(library, it, sentences), it.weight) for it in search.terms
        ]
        found.append(answer(library, query_vectors.composed(parts) if parts else None, search))
    return BatchResults(searches=found)


def selection_for(db: Connection, filters: Filters) -> Selection:
    wanted = filters.as_filter()
    if wanted.folder and not has_files_under(db, wanted.folder):  # It may pass through a link.
        wanted = replace(wanted, folder=os.path.realpath(wanted.folder))
    return Selection(db, wanted)


def answer(library: Library, query: Query | None, listing: Listing) -> Results:
    """A page of the ranking; with no query, of the photos from the newest on."""
    page = listing.offset, listing.offset + listing.k
    with library.catalog.read() as db, ExitStack() as cursors:
        selection = selection_for(db, listing)
        order: Iterator[_Scored]
        if query is None:
            newest = cursors.enter_context(closing(selection.newest_first()))
            order, judge = ((it, None) for it in newest), None
        else:
            order, judge = _ranked(library, db, query, selection, listing.only_matches)
        if listing.group_by:
            shown = list(islice(_grouped(_in_full(selection, order), listing.group_by), *page))
        else:
            shown = _with_photos(selection, list(islice(order, *page)))
        return Results(
            results=[
                Result.of(photo, score=score, match=judge and judge(score or 0))
                for photo, score in shown
            ]
        )


def _ranked(
    library: Library, db: Connection, query: Query, selection: Selection, only_matches: bool
) -> tuple[Iterator[_Scored], _Judge | None]:
    index = library.index(query.space)

    hits = index.ranked(db, query.vector, selection)
    first = list(islice(hits, 1))
    hits = chain(first, hits)

    def best() -> float:
        """Among all photos, so that a filter moves no bar; but never among another tenant's."""
        own = Filter(one_of=selection.wanted.one_of)
        some = (
            first if own == selection.wanted else index.ranked(db, query.vector, Selection(db, own))
        )
        return next((hit.score for hit in some), -1)

    judge = judge_for(library, query, best, last_key(db))
    if only_matches and judge is None:
        what = library.source().name if query.sentence_by else "pictures or several terms"
        raise LikenessError(
            f"only_matches has no calibration for {what}, and would be a guess. Leave it out."
        )
    if only_matches and judge:
        hits = takewhile(lambda hit: judge(hit.score), hits)
    return (
        (it.photo_id, min(1.0, it.score)) for it in hits if it.photo_id not in query.without
    ), judge


def _with_photos(selection: Selection, some: Sequence[_Scored]) -> list[tuple[Photo, float | None]]:
    photos = selection.photos([photo_id for photo_id, _ in some])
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
            value = next(
                (v for k, v in item.metadata.items() if k.casefold() == field.casefold()), None
            )
            groups.setdefault(None if value is None else value_term(field, value), []).append(item)
        if not groups:
            yield photo, score
        for group, items in groups.items():
            if group is None or group not in seen:
                seen.add(group)
                paths = [path for path in photo.paths if any(it.path == path for it in items)]
                yield replace(photo, paths=paths, items=items), score
