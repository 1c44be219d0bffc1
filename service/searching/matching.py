"""Where a sentence's matches end. `python -m benchmarks.matching` fits and tests the numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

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

    def judge(self, plainness: float, best: Callable[[], float]) -> Callable[[float], bool]:
        """Whether a score is a match. `best` is called only if it matters."""
        bar, best = self.base + self.slope * plainness, cache(best)
        return lambda score: (
            score >= bar or (score >= bar - self.reach and bar <= best() <= score + self.reach)
        )


CALIBRATIONS = {DEFAULT: Calibration(base=0.077, slope=0.04, reach=0.025)}


def judge_for(
    library: Library, query: Query, best: Callable[[], float]
) -> Callable[[float], bool] | None:
    """None unless the query is one sentence, and the encoder has been calibrated."""
    if not query.is_sentence or (calibration := CALIBRATIONS.get(library.source())) is None:
        return None
    (plainest,) = library.encoder().embed_texts([PLAINEST])
    return calibration.judge(float(plainest @ query.vector), best)
