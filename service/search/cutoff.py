"""Where a sentence's matches end. `python -m benchmarks.matching` fits and tests the numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from indexer.encoders.sources import DEFAULT
from indexer.library import Library
from service.search.query_vectors import Query
from service.search.refinement import Refiner

PLAINEST = "a photo"

# Among fewer photos, the best wrong one scores less, so the best one needs less to be believed.
_CALIBRATED_ON = 500
_A_TENTH_AS_MANY = 0.015


@dataclass(frozen=True)
class Calibration:
    base: float
    slope: float
    """A plain query scores higher with everything, so the bar rises with its cosine to PLAINEST."""
    reach: float
    """A broad word scores low even where it is right. So once one photo clears the bar, those this
    close to the best one match too."""

    def bar(self, plainness: Any) -> Any:
        return self.base + self.slope * plainness

    def least(self, plainness: Any, best: Any, photos: int) -> Any:
        """The lowest score that is a match. Takes numbers or arrays."""
        bar = self.bar(plainness)
        fewer = np.clip(np.log10(_CALIBRATED_ON / max(1, photos)), 0, 1.2)
        lowered = np.clip(best - self.reach, bar - self.reach, bar)
        return np.where(best >= bar - _A_TENTH_AS_MANY * fewer, lowered, bar)


CALIBRATIONS = {DEFAULT: Calibration(base=0.096, slope=0.02, reach=0.03)}


def judge_for(
    library: Library, query: Query, best: Callable[[], float], photos: int
) -> Callable[[float], bool] | None:
    """None unless the query is one sentence, and the encoder has been calibrated."""
    if not query.sentence_by or (calibration := CALIBRATIONS.get(library.source())) is None:
        return None
    (plainest,) = query.sentence_by.embed_texts([PLAINEST])
    plainness, best = float(plainest @ query.vector), cache(best)
    bar = calibration.bar(plainness)

    def is_match(score: float) -> bool:
        if not bar - calibration.reach <= score < bar:  # Finding the best takes a second ranking.
            return bool(score >= bar)
        return bool(score >= calibration.least(plainness, best(), photos))

    return is_match


def match_threshold(
    library: Library, refiner: Refiner, best: float, photos: Callable[[], int]
) -> float | None:
    """The least relevance of a match. None unless the encoder has been calibrated."""
    if (calibration := CALIBRATIONS.get(library.source())) is None:
        return None
    (plainest,) = refiner.encoder.embed_texts([PLAINEST])
    return float(calibration.least(float(plainest @ refiner.vector), best, photos()))
