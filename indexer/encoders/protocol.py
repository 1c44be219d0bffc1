"""What the rest of Likeness knows of an encoder."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from indexer.media.preprocessing import Fit

Pixels = NDArray[np.uint8]
"""An upright sRGB picture, as rows by columns by three."""

Vectors = NDArray[np.float32]
"""One vector, or one in each row."""


# Cosines with a picture spread far wider than with a sentence, which at equal weights goes unheard.
# Measured on the default encoder by benchmarks/composing.py.
PICTURE_BESIDE_TEXT = 0.25


@dataclass(frozen=True)
class Regions:
    """Parts of one picture, in the space of its whole vector."""

    vectors: Vectors
    boxes: Vectors
    """For each vector: left, top, width and height, as shares of the upright picture."""


@dataclass(frozen=True)
class Embedding:
    vector: Vectors
    regions: Regions | None = None


class Encoder(ABC):
    """Embeds into one space, as unit vectors. Safe to call from several threads."""

    space: str
    """Names the picture side's weights, preprocessing and length."""

    dimensions: int
    fit: Fit
    scale: float
    """Times a cosine, this gives the logit that the encoder was trained on."""

    shortens = False
    """Whether the start of a vector is a vector too (Matryoshka)."""
    batch = 1
    """How many pictures at once it takes to keep it busy."""
    has_regions = False

    @abstractmethod
    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors: ...

    @abstractmethod
    def embed_texts(self, texts: Sequence[str]) -> Vectors: ...

    def embed_with_regions(self, pictures: Sequence[Pixels]) -> list[Embedding]:
        """The vectors of `embed_pictures`, and any regions that the same run of the model gives."""
        return [Embedding(vector) for vector in self.embed_pictures(pictures)]

    def embed_together(self, text: str, picture: Pixels) -> Vectors:
        """One vector for both. Two separate towers can only add theirs."""
        (of_picture,), (of_text,) = self.embed_pictures([picture]), self.embed_texts([text])
        return unit(of_text + PICTURE_BESIDE_TEXT * of_picture)

    def is_intact(self) -> bool:
        """False if the cache that it runs from was cleared, so that it must be loaded again."""
        return True

    def load_ahead(self, *, texts: bool, pictures: bool, brief: bool = False) -> None:  # noqa: B027
        """Start loading what will be needed, and return at once. A `brief` process ends soon."""

    def release_idle(self, seconds: float) -> None:  # noqa: B027
        """Free what has not been used for so long, unless a search by sentence needs it."""

    def close(self) -> None:  # noqa: B027
        """Release processes and connections, if there are any."""


TRAITS = ("space", "dimensions", "fit", "scale", "shortens", "batch", "has_regions")


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def canonical(text: str) -> str:
    """A sentence in the form that models are trained on; not every tokenizer sees to it."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())
