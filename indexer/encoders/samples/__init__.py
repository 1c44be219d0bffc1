"""Inputs on which a faster way of running a model is calibrated, and checked against the plain."""

from pathlib import Path

from indexer.encoders.protocol import Pixels, Vectors
from indexer.media.preparation import prepare
from indexer.media.preprocessing import Fit

_SAMPLES = Path(__file__).parent
_MEAN_COSINE = 0.998
_WORST_COSINE = 0.99


def sample_pictures(purpose: str, fit: Fit) -> list[Pixels]:
    files = sorted(_SAMPLES.glob(f"{purpose}-*.jpg"))
    return [prepare(str(file), fit).pixels for file in files]


def sample_texts(purpose: str) -> list[str]:
    return (_SAMPLES / f"{purpose}.txt").read_text(encoding="utf-8").splitlines()


def agrees(found: Vectors, expected: Vectors) -> bool:
    cosines = (found * expected).sum(axis=1)
    return bool(cosines.mean() >= _MEAN_COSINE and cosines.min() >= _WORST_COSINE)
