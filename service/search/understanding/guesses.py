"""What a piece of a query has been taken for."""

from dataclasses import dataclass
from typing import Literal

from indexer.catalog.filters import Phrase

Kind = Literal["date", "place", "camera", "person", "word", "code", "phrase", "media", "thing"]


@dataclass(frozen=True)
class Guess:
    kind: Kind
    span: range
    """Its tokens."""

    text: str
    value: str
    phrases: tuple[Phrase, ...] = ()
    """An entry fits if it holds any of these."""

    doubtful: bool = False
    """It may be an everyday word after all, as in `baby in bath`. So the model reads it too."""

    negated: bool = False
    recurs: bool = False
    """A date with no year."""
