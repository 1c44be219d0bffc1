"""Where a sentence's matches end. `python -m benchmarks.matching` fits and tests the numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from indexer.encoders.sources import DEFAULT
from indexer.library import Library
from service.searching.queries import Query

PLAINEST = "a photo"


@dataclass(frozen=True)
class Calibration:
    base: float
    slope: float
    """A plain query scores higher with everything, so the bar rises with its cosine to PLAINEST."""
    reach: float
    """A broad word scores low even where it is right. So once one photo clears the bar, those this
    close to the best one match too."""

    def least(self, plainness: Any, best: Any) -> Any:
        """The lowest score that is a match. Takes numbers or arrays."""
        bar = self.base + self.slope * plainness
        return np.where(best < bar, bar, np.minimum(bar, best - self.reach))


CALIBRATIONS = {DEFAULT: Calibration(base=0.096, slope=0.02, reach=0.03)}


def judge_for(
    library: Library, query: Query, best: Callable[[], float]
) -> Callable[[float], bool] | None:
    """None unless the query is one sentence, and the encoder has been calibrated."""
    if not query.is_sentence or (calibration := CALIBRATIONS.get(library.source())) is None:
        return None
    (plainest,) = library.encoder().embed_texts([PLAINEST])
    plainness, best = float(plainest @ query.vector), cache(best)
    bar = float(calibration.least(plainness, 1))
    # Finding the best score takes a second ranking, so it is asked for only where it decides.
    return lambda score: (
        score >= bar
        or (
            score >= bar - calibration.reach and bool(score >= calibration.least(plainness, best()))
        )
    )
