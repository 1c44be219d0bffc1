"""Two runs on the same labels, with how sure their difference is."""

import numpy as np

from service.evaluation.figures import Gap, Scores

_RESAMPLES = 5000


def gaps_between(ours: Scores, theirs: Scores) -> dict[str, Gap]:
    """For each metric, by a paired bootstrap over the queries."""
    our_scores, their_scores = (
        np.array([[getattr(query, metric) for metric in ours.mean] for query in run.queries])
        for run in (ours, theirs)
    )
    gaps, random = their_scores - our_scores, np.random.default_rng(0)
    means = [gaps[random.integers(len(gaps), size=len(gaps))].mean(0) for _ in range(_RESAMPLES)]
    lows, highs = np.percentile(means, [2.5, 97.5], axis=0)
    return {
        metric: Gap(other=theirs.mean[metric], difference=gap, low=low, high=high)
        for metric, gap, low, high in zip(ours.mean, gaps.mean(0), lows, highs, strict=True)
    }
