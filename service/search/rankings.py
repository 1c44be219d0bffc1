"""A query's whole ranking, which the API, the command line and evaluations all read."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, takewhile

from sqlalchemy import Connection

from indexer.catalog.selection import Selection
from indexer.errors import LikenessError
from indexer.library import Library
from service.search.cutoff import match_threshold
from service.search.fusion import Ranked
from service.search.query_vectors import Query
from service.search.staged import StagedSearch
from service.search.understanding.interpretation import Interpretation


@dataclass(frozen=True)
class Ranking:
    photos: Iterator[Ranked]
    """Each once, and the matches first. The less is read, the less is worked out."""

    notice: str | None = None
    """Says so if no photo is all that was understood."""


def rank(
    library: Library,
    db: Connection,
    query: Query,
    selection: Selection,
    only_matches: bool = False,
    min_score: float | None = None,
) -> Ranking:
    """In stages if the query has been understood, and otherwise by the cosine alone."""
    if query.meaning:
        search = StagedSearch(library, db, query, query.meaning, selection, min_score)
        knows_matches, photos = search.knows_matches, search.ranked()
        first = list(islice(photos, 1))
        notice = _notice(query.meaning, first[0]) if first else None
        photos = chain(first, photos)
    else:
        photos, knows_matches = _by_cosine(library, db, query, selection, min_score)
        notice = None
    if only_matches and not knows_matches:
        what = library.source().name if query.sentence_by else "pictures or several terms"
        raise LikenessError(
            f"only_matches has no calibration for {what}, and would be a guess. Leave it out."
        )
    return Ranking(takewhile(lambda photo: photo.match, photos) if only_matches else photos, notice)


def _by_cosine(
    library: Library, db: Connection, query: Query, selection: Selection, min_score: float | None
) -> tuple[Iterator[Ranked], bool]:
    scan, scope = library.index(query.space).scan(db, query.vector), selection.whole_scope
    hits = scan.ranked(selection)
    if min_score is not None:
        hits = takewhile(lambda hit: hit.score >= min_score, hits)

    least = None
    if query.sentence_by:
        scores = (hit.score for hit in scan.ranked(scope))
        least = match_threshold(library, db, scope, query.text, scores, plain=True)
    photos = (
        Ranked(
            hit.photo_id, hit.score, hit.score, match=None if least is None else hit.score >= least
        )
        for hit in hits
        if hit.photo_id not in query.without
    )
    return photos, least is not None


def _notice(meaning: Interpretation, best: Ranked) -> str | None:
    if not meaning.guesses or best.match or (best.match is None and best.fits is not False):
        return None
    guesses = " and ".join(f"“{guess.text}”" for guess in meaning.guesses)
    if not meaning.has_words:
        return f"No photo fits {guesses}. The nearest come first."
    return f"No photo of “{meaning.sentence}” fits {guesses}. The nearest come first."
