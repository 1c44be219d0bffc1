"""Runs an evaluation's queries through the search that users get."""

from collections.abc import Sequence
from contextlib import suppress

from indexer.catalog.selection import Selection
from indexer.encoders.protocol import Encoder
from indexer.encoders.wrappers import CachedEncoder
from indexer.errors import UnknownWordsError
from indexer.jobs.progress import ProgressCallback
from indexer.library import Library
from service.evaluation.figures import Mode, Ranking
from service.evaluation.judgements import Topic
from service.evaluation.photo_pool import Pool
from service.search.query_vectors import Query, sentence_query
from service.search.rankings import rank
from service.search.sentence_queries import sentences_of, staged_query, understand
from service.search.understanding.interpretation import Interpretation

_DEEPEST = 5000  # A first right answer beyond this would add under 0.0002 to its reciprocal rank.
_EMBEDDED_TOGETHER = 64


class Searcher:
    """Understands each query once, so that every encoder is asked the same."""

    def __init__(self, library: Library, pool: Pool, mode: Mode, literal: Sequence[str]) -> None:
        self.mode = mode
        self._library, self._pool = library, pool
        with library.catalog.read() as db:
            self.meanings = [
                understand(db, topic.text, pool.filter, literal)
                if mode == "staged"
                else Interpretation(topic.text)
                for topic in pool.topics
            ]

    def rankings(
        self, encoder: Encoder, depth: int, on_progress: ProgressCallback
    ) -> list[Ranking]:
        """To this depth, and on to the first right answer for the reciprocal rank."""
        rankings: list[Ranking] = []
        encoder = CachedEncoder(encoder)
        for topic, meaning in zip(self._pool.topics, self.meanings, strict=True):
            if len(rankings) % _EMBEDDED_TOGETHER == 0:
                coming = self.meanings[len(rankings) : len(rankings) + _EMBEDDED_TOGETHER]
                with suppress(UnknownWordsError):
                    encoder.embed_texts([text for each in coming for text in sentences_of(each)])
            try:
                rankings.append(self._ranking(self._query(encoder, meaning), topic, depth))
            except UnknownWordsError:
                rankings.append({})  # Such a search finds nothing, which counts as zero.
            on_progress(len(rankings), len(self.meanings))
        return rankings

    def _query(self, encoder: Encoder, meaning: Interpretation) -> Query:
        if self.mode == "plain":
            return sentence_query(encoder, meaning.sentence)
        return staged_query(encoder, meaning)

    def _ranking(self, query: Query, topic: Topic, depth: int) -> Ranking:
        ranking: Ranking = {}
        found = not topic.grades
        with self._library.catalog.read() as db:
            for photo in rank(self._library, db, query, Selection(db, self._pool.filter)).photos:
                ranking[photo.photo_id] = photo.score or 0
                found |= photo.photo_id in topic.grades
                if len(ranking) >= (depth if found else _DEEPEST):
                    break
        return ranking
