"""Scores the best photos again by their regions, so that a small thing in a busy scene counts.

A photo's relevance mixes its cosine with that of its best regions, and is on the same scale.
`python -m benchmarks.matching` measures the numbers here.
"""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from indexer.catalog.parts import PackedParts, stacked
from indexer.encoders.protocol import Encoder, Vectors
from indexer.index import region_codes
from indexer.index.query_scan import Hit
from service.search.fusion import Ranked
from service.search.stored_regions import StoredRegions

SHORTLIST = 200
"""So many photos of a ranking are scored by their regions."""

# The shares of the three best regions. One stray region should not make a match alone.
_REGION_SHARES = np.array([1 / 6, 1 / 6, 2 / 3], np.float32)
_ARTICLES = frozenset("a an the ein eine der die das un une le la les el los las".split())
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")

Box = tuple[float, float, float, float]


def region_weight(text: str) -> float:
    """A word or two name a thing, which may be anywhere. A sentence describes the whole picture."""
    words = sum(word not in _ARTICLES for word in _WORD.findall(text.lower()))
    return min(0.6, max(0.2, 0.9 - 0.15 * words))


def typical_region_score(score: Any) -> Any:
    """What photos with this cosine get from their regions, on average. One that has no regions is
    given that, so it is neither favoured nor held back."""
    return 0.01 + 0.9 * score


def region_scores(regions: Sequence[PackedParts], query: Vectors) -> tuple[Vectors, list[int]]:
    """For each photo, the score of its best regions, and the number of the very best."""
    codes, scales, counts = stacked(regions)
    table = np.full((len(regions), max(counts.max(), len(_REGION_SHARES))), -np.inf, np.float32)
    filled = np.arange(table.shape[1]) < counts[:, np.newaxis]
    table[filled] = region_codes.cosines(codes, scales, query)
    best = np.sort(table, axis=1)[:, -len(_REGION_SHARES) :]
    best = np.where(np.isfinite(best), best, best[:, -1:])  # For a photo with fewer regions.
    return (best * _REGION_SHARES).sum(axis=1), table.argmax(axis=1).tolist()


class Refiner:
    """For one sentence. A photo's regions are scored once, however many rankings it is in."""

    def __init__(self, stored: StoredRegions, encoder: Encoder, text: str, vector: Vectors) -> None:
        self._stored, self._vector = stored, vector
        self._weight = region_weight(text) if encoder.has_regions else 0
        self._refined: dict[str, Ranked] = {}
        self.shortlist = SHORTLIST if self._weight else 0

    def refine(self, hits: Sequence[Hit]) -> list[Ranked]:
        """In the order given."""
        new = {hit.photo_id: hit for hit in hits if hit.photo_id not in self._refined}
        if self._weight and (regions := self._stored.of(new)):
            scores, numbers = region_scores(list(regions.values()), self._vector)
            for photo_id, score, number in zip(regions, scores.tolist(), numbers, strict=True):
                box = regions[photo_id].box(number)
                self._refined[photo_id] = self._mixed(new.pop(photo_id), score, box)
        self._refined |= {photo_id: self._estimated(hit) for photo_id, hit in new.items()}
        return [self._refined[hit.photo_id] for hit in hits]

    def ranked(self, hits: Iterable[Hit]) -> Iterator[Ranked]:
        """A ranking by cosine, as one by falling relevance. It is read no further than needed."""
        hits = iter(hits)
        shortlist = self.refine(list(islice(hits, self.shortlist)))
        shortlist.sort(key=_falling_relevance)
        yield from heapq.merge(shortlist, map(self._estimated, hits), key=_falling_relevance)

    def _estimated(self, hit: Hit) -> Ranked:
        return self._mixed(hit, typical_region_score(hit.score), None)

    def _mixed(self, hit: Hit, region_score: float, region: Box | None) -> Ranked:
        relevance = hit.score + self._weight * (region_score - hit.score)
        return Ranked(hit.photo_id, hit.score, relevance, region)


def _falling_relevance(photo: Ranked) -> float:
    return -photo.relevance
