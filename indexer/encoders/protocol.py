"""What the rest of Likeness knows of an encoder."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence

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

    @abstractmethod
    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors: ...

    @abstractmethod
    def embed_texts(self, texts: Sequence[str]) -> Vectors: ...

    def embed_together(self, text: str, picture: Pixels) -> Vectors:
        """One vector for both. Two separate towers can only add theirs."""
        (seen,), (said,) = self.embed_pictures([picture]), self.embed_texts([text])
        return unit(said + PICTURE_BESIDE_TEXT * seen)

    def is_intact(self) -> bool:
        """False if the cache that it runs from was cleared, so that it must be loaded again."""
        return True

    def close(self) -> None:  # noqa: B027
        """Release processes and connections, if there are any."""


TRAITS = ("space", "dimensions", "fit", "scale", "shortens", "batch")


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def canonical(text: str) -> str:
    """A sentence in the form that models are trained on; not every tokenizer sees to it."""
    return " ".join(unicodedata.normalize("NFC", text).lower().split())
