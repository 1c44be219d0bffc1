"""Presents one page of a ranking, with only what the caller may see."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice

from indexer.catalog.conditions import group_of
from indexer.catalog.photos import Item, Photo
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.catalog.selection import Selection
from indexer.errors import LikenessError
from indexer.library import Library
from service.schemas import MOST_LISTED, Result, Results, Understood
from service.search.fusion import Ranked
from service.search.query_vectors import Query
from service.search.rankings import Ranking, rank
from service.search.requests import Listing
from service.search.scoping import selection_for
from service.search.suggestions import suggest
from service.search.understanding.interpretation import Interpretation
from service.search.unknown_fields import explain_empty
from service.search.video_results import best_moments

_Shown = tuple[Photo, Ranked]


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
        if query is None:
            by_date = cursors.enter_context(closing(selection.by_date(listing.order == "oldest")))
            ranking = Ranking(Ranked(photo_id, None) for photo_id in by_date)
        else:
            ranking = rank(library, db, query, selection, listing.only_matches, listing.min_score)
        if listing.group_by:
            grouped = _grouped(_in_full(selection, ranking.photos), listing.group_by)
            shown = list(islice(grouped, *page))
        else:
            shown = _with_photos(selection, list(islice(ranking.photos, *page)), MOST_LISTED)
        moments = best_moments(db, query, [photo for photo, _ in shown])
        return Results(
            results=[_result(photo, ranked, moments.get(photo.id)) for photo, ranked in shown],
            understood=understood_in(query.meaning if query else None),
            notice=ranking.notice,
            warnings=[] if shown else explain_empty(db, listing, scope) + suggest(db, selection),
        )


def _result(photo: Photo, ranked: Ranked, moment: float | None) -> Result:
    return Result.of(
        photo,
        MOST_LISTED,
        score=ranked.score and min(1.0, ranked.score),
        match=ranked.match,
        fits=ranked.fits,
        region=ranked.region,
        moment=moment,
    )


def understood_in(meaning: Interpretation | None) -> list[Understood]:
    guesses = meaning.guesses if meaning else ()
    return [
        Understood(
            text=guess.text, kind="exclusion" if guess.negated else guess.kind, value=guess.value
        )
        for guess in guesses
    ]


def _with_photos(
    selection: Selection, some: Sequence[Ranked], most_items: int | None = None
) -> list[_Shown]:
    photos = selection.photos([ranked.photo_id for ranked in some], most_items)
    return [(photos[ranked.photo_id], ranked) for ranked in some if ranked.photo_id in photos]


def _in_full(selection: Selection, ranking: Iterator[Ranked]) -> Iterator[_Shown]:
    size = 32
    while some := list(islice(ranking, size := min(2 * size, 2000))):
        yield from _with_photos(selection, some)


def _grouped(ranking: Iterable[_Shown], field: str) -> Iterator[_Shown]:
    """The first photo for each value, with the items that have it. What lacks it stands alone."""
    seen: set[str | None] = set()
    for photo, ranked in ranking:
        groups: dict[str | None, list[Item]] = {}
        for item in photo.items:
            groups.setdefault(group_of(item.metadata, field), []).append(item)
        if not groups:
            yield photo, ranked
        for group, items in groups.items():
            if group is None or group not in seen:
                seen.add(group)
                named = {item.path for item in items}
                paths = [path for path in photo.paths if path in named]
                yield replace(photo, paths=paths, items=items), ranked
