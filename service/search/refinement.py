"""How relevant a retrieved photo is to a sentence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from indexer.encoders.protocol import Encoder, Vectors
from indexer.index.query_scan import Hit


@dataclass(frozen=True)
class Refined:
    photo_id: str
    score: float
    relevance: float
    region: tuple[float, float, float, float] | None = None


class Refiner:
    """Photos have no regions, so a photo's relevance is its cosine."""

    def __init__(self, db: Connection, encoder: Encoder, text: str, vector: Vectors) -> None:
        self.encoder, self.text, self.vector = encoder, text, vector

    def refine(self, hits: Sequence[Hit]) -> list[Refined]:
        return list(self.ranked(hits))

    def ranked(self, hits: Iterable[Hit]) -> Iterator[Refined]:
        return (Refined(hit.photo_id, hit.score, hit.score) for hit in hits)
