"""Two runs on the same labels, with how sure their difference is."""

import numpy as np
from pydantic import BaseModel, Field

from service.evaluation.scoring import Evaluation

_RESAMPLES = 5000


class Gap(BaseModel):
    other: float
    difference: float = Field(description="The other's mean less this library's.")
    low: float = Field(description="Of the 95% confidence interval.")
    high: float


class Compared(Evaluation):
    compared_with: str
    comparison: dict[str, Gap]


def compare(ours: Evaluation, theirs: Evaluation, name: str) -> Compared:
    """A paired bootstrap over the queries."""
    ahead, behind = (
        np.array([[getattr(query, metric) for metric in ours.mean] for query in it.queries])
        for it in (theirs, ours)
    )
    gaps, random = ahead - behind, np.random.default_rng(0)
    means = [gaps[random.integers(len(gaps), size=len(gaps))].mean(0) for _ in range(_RESAMPLES)]
    lows, highs = np.percentile(means, [2.5, 97.5], axis=0)
    comparison = {
        metric: Gap(other=theirs.mean[metric], difference=gap, low=low, high=high)
        for metric, gap, low, high in zip(ours.mean, gaps.mean(0), lows, highs, strict=True)
    }
    return Compared(mean=ours.mean, queries=ours.queries, compared_with=name, comparison=comparison)
