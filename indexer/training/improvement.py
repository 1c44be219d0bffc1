"""Whether training helped, judged on pictures that it did not learn from."""

import math
from collections.abc import Sequence
from typing import Any

_Z_95 = 1.96


def accuracy_gain(before: Sequence[float], after: Sequence[float]) -> dict[str, float]:
    """The change in accuracy with its 95% interval, from each picture's 0 or 1 before and after.

    The interval is Bonett and Price's for paired proportions. A bootstrap would be certain after
    two pictures that both improved.
    """
    changes = [new - old for old, new in zip(before, after, strict=True)]
    count = len(changes) + 2
    won, lost = (changes.count(1) + 1) / count, (changes.count(-1) + 1) / count
    margin = _Z_95 * math.sqrt((won + lost - (won - lost) ** 2) / count)
    return {
        "difference": sum(changes) / len(changes),
        "low": max(-1, won - lost - margin),
        "high": min(1, won - lost + margin),
    }


def verdict(metrics: dict[str, Any]) -> str:
    """`better`, `worse`, `unclear`, or `unmeasured` if no picture was held out."""
    held_out = metrics.get("test") or metrics.get("validation")
    if held_out is None:
        return "unmeasured"
    gain = held_out["accuracy gain"]
    nothing_fell = all(held_out["after"][name] >= old for name, old in held_out["before"].items())
    if gain["low"] > 0 and nothing_fell:
        return "better"
    return "worse" if gain["high"] < 0 else "unclear"


def explained(metrics: dict[str, Any]) -> str:
    """The verdict and its evidence, in words."""
    held_out = metrics.get("test") or metrics.get("validation")
    if held_out is None:
        return "No photo was held out, so these figures cannot show that training helped."
    gain = held_out["accuracy gain"]
    conclusion = {
        "better": "Training helped.",
        "worse": "Training made it worse.",
        "unclear": "That does not show that training helped: label more photos, or hold more out.",
    }
    return (
        f"Accuracy on {held_out['pictures']:,} held-out pictures changed by "
        f"{gain['difference']:+.3f} (95% interval {gain['low']:+.3f} to {gain['high']:+.3f}). "
        f"{conclusion[metrics['verdict']]}"
    )
