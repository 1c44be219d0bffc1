"""Ranking metrics, as trec_eval defines them."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from statistics import fmean


def score_ranking(
    ranking: Sequence[str], grades: Mapping[str, float], depths: Iterable[int]
) -> dict[str, float]:
    """Precision, recall and nDCG at each depth, and the reciprocal rank. Grade 0 is wrong."""
    gains = [grades.get(photo, 0) for photo in ranking]
    ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
    scores = {}
    for k in depths:
        hits = sum(gain > 0 for gain in gains[:k])
        scores[f"precision@{k}"] = hits / k
        scores[f"recall@{k}"] = hits / len(ideal) if ideal else 0.0
        scores[f"ndcg@{k}"] = _discounted(gains[:k]) / _discounted(ideal[:k]) if ideal else 0.0
    scores["mrr"] = next((1 / rank for rank, gain in enumerate(gains, 1) if gain > 0), 0.0)
    return scores


def judged_shares(
    ranking: Sequence[str], judged: Container[str], depths: Iterable[int]
) -> dict[int, float]:
    """At each depth, the share of the results that are known to be right or wrong."""
    known = [photo in judged for photo in ranking]
    return {k: fmean(known[:k]) if known else 1.0 for k in depths}


def _discounted(gains: Sequence[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
