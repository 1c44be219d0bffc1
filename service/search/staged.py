"""The search by one sentence: retrieve, refine, fuse and cut off what has been understood.

A guess never hides a photo. The ranking has three tiers:

1. those that fit the facts and match the remaining words, which are the matches
2. those that match the remaining words alone
3. the rest
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile, tee
from math import inf

from sqlalchemy import Connection

from indexer.catalog.database import state_of
from indexer.catalog.filters import Filter
from indexer.catalog.selection import Selection
from indexer.library import Library
from service.search import fusion, word_ranking
from service.search.cutoff import MOST_EASED, eased_by_facts, match_threshold
from service.search.exclusions import Exclusions
from service.search.fusion import Ranked
from service.search.query_vectors import Query, refiner_for
from service.search.stored_regions import StoredRegions
from service.search.text_ranking import TextRanking
from service.search.understanding.interpretation import Group, Interpretation
from service.search.video_results import with_handicaps

_REORDERED_BY_WORDS = 48
_READ_AHEAD = 8  # A ranking is read a little past its shortlist.

_Halves = tuple[Iterator[Ranked], Iterator[Ranked]]
"""Those that match, and the others. Read the first to its end before the second."""


class StagedSearch:
    def __init__(
        self,
        library: Library,
        db: Connection,
        query: Query,
        meaning: Interpretation,
        selection: Selection,
        min_score: float | None = None,
    ) -> None:
        self._library, self._db = library, db
        self._selection = self._narrowed(selection, meaning.limits)
        self._query, self._meaning = query, meaning
        self._min_score = min_score
        version = str(library.directory), state_of(db).revision
        self._regions = StoredRegions(db, query.space, version)
        self._refiner = refiner_for(self._regions, query)
        expected = self._refiner.shortlist + _READ_AHEAD
        self._scan = library.index(query.space).scan(db, query.vector, expected)
        self._retrieved: dict[tuple[Filter, float | None], Iterator[Ranked]] = {}
        self._text = TextRanking(db, lambda among: self._by_picture(among, min_score))

    @cached_property
    def knows_matches(self) -> bool:
        """Not if the words must be judged by an encoder that has not been calibrated."""
        return not self._meaning.has_words or self._threshold is not None

    @cached_property
    def fitting(self) -> Selection:
        """The caller's selection, narrowed by the facts."""
        return self._narrowed(self._selection, self._meaning.required, self._meaning.refused)

    def ranked(self) -> Iterator[Ranked]:
        """Each photo once. The less is read, the less is worked out."""
        return fusion.distinct(self._tiers())

    def _tiers(self) -> Iterator[Ranked]:
        matched, unmatched = (True, False) if self.knows_matches else (None, None)
        has_facts = self.fitting is not self._selection
        fit, unfit = (True, False) if has_facts else (None, None)

        matching, others = self._halves(self.fitting, self._least_if_fitting())
        exclusions = Exclusions(self._db, self._regions, self._query.excluded)
        showing_excluded: list[Ranked] = []
        matching = exclusions.lowered(matching)
        if self._query.excluded and self._threshold is not None:
            matching = exclusions.clear(matching, showing_excluded)
        # What was taken for a fact or an exclusion may be a picture's text, as in `no parking`.
        quoted = self._text.showing(self._selection, self._meaning.typed)
        if any(guess.negated for guess in self._meaning.guesses):
            yield from _marked(quoted, matched, None)
        yield from _marked(matching, matched, fit)
        if self._meaning.typed != self._meaning.sentence or has_facts:
            yield from _marked(quoted, matched, unfit)
        yield from _marked(iter(showing_excluded), unmatched, fit)
        yield from _marked(self._text.nearly(self.fitting, self._meaning.sentence), unmatched, fit)
        rest = _marked(others, unmatched, fit)
        if has_facts:
            matching, others = self._halves(self._selection, self._least())
            yield from _marked(exclusions.lowered(matching), unmatched, unfit)
            rest = fusion.merged(fusion.raised(rest, MOST_EASED), _marked(others, unmatched, unfit))
        yield from exclusions.lowered(rest)

    def _least(self) -> float:
        return -inf if self._threshold is None else self._threshold

    def _least_if_fitting(self) -> float:
        meaning = self._meaning
        kinds = {guess.kind for guess in meaning.guesses if not guess.negated}
        if not meaning.has_words or kinds & {"code", "phrase"}:
            return -inf
        least = self._least()
        if self.fitting is self._selection:
            return least
        fitting = self._by_picture(self.fitting, None)
        return eased_by_facts(least, (photo.relevance for photo in fitting))

    @cached_property
    def _threshold(self) -> float | None:
        """From the whole scope, so that neither a filter nor a fact moves it."""
        scope = self._selection.whole_scope
        ranking = (photo.relevance for photo in self._by_picture(scope, None))
        return match_threshold(self._library, self._db, scope, self._query.text, ranking)

    def _halves(self, selection: Selection, least: float) -> _Halves:
        """A photo matches by its picture, or by having all of the words in writing or in view."""
        matching, others = fusion.split(self._by_picture(selection, self._min_score), least)
        words = self._meaning.words
        if len(words) > 1 and word_ranking.gain(sum(map(bool, words)), len(words)):

            def gains(photos: Sequence[Ranked]) -> list[float]:
                ids = [photo.photo_id for photo in photos]
                return list(word_ranking.gains(self._db, selection, ids, words).values())

            matching = fusion.reordered(matching, _REORDERED_BY_WORDS, gains)
        if words and all(words):
            written = self._by_picture(self._narrowed(selection, words), self._min_score)
            gain = word_ranking.gain(len(words), len(words))
            matching = fusion.merged(fusion.raised(written, gain), matching)
        if self._meaning.has_words:
            known = None if least == -inf else least
            matching = self._text.fused(matching, selection, self._meaning.sentence, known)
        return matching, others

    def _narrowed(
        self, selection: Selection, required: tuple[Group, ...], refused: Group = ()
    ) -> Selection:
        if not (required or refused):
            return selection
        wanted = selection.wanted
        required, refused = wanted.required + required, wanted.refused + refused
        return Selection(self._db, replace(wanted, required=required, refused=refused))

    def _by_picture(self, selection: Selection, min_score: float | None) -> Iterator[Ranked]:
        """Retrieved and refined once for each filter, however often it is asked for."""
        key = selection.wanted, min_score
        if key not in self._retrieved:
            hits = self._scan.ranked(selection)
            if min_score is not None:
                hits = takewhile(lambda hit: hit.score >= min_score, hits)
            refined = self._refiner.ranked(hits)
            self._retrieved[key] = with_handicaps(refined, self._scan.frame_counts)
        self._retrieved[key], ranking = tee(self._retrieved[key])
        return ranking


def _marked(ranking: Iterator[Ranked], match: bool | None, fits: bool | None) -> Iterator[Ranked]:
    return (
        Ranked(each.photo_id, each.score, each.relevance, each.region, match, fits)
        for each in ranking
    )
