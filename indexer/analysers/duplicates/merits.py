"""Ranks the candidates to keep, and can say in one sentence why the winner won."""

from collections.abc import Iterable
from typing import Any

Merits = dict[str, Any]
"""The weightiest first: the sentence for winning by a merit, and the amount of it. More wins."""


def rank_of(merits: Merits) -> tuple[Any, ...]:
    return tuple(merits.values())


def reason_for(winner: Merits, others: Iterable[Merits]) -> str:
    """The merit that decided against the runner-up."""
    runner_up = max(others, key=rank_of)
    deciding = (sentence for sentence, amount in winner.items() if amount != runner_up[sentence])
    return next(deciding, "Nothing tells it from the next best.")
