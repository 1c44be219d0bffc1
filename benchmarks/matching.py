"""Where the matches end: fits the default encoder's bar on half of the data, reports on the rest.

`queries/things.csv` is model-written, and model-labelled as showing in neither photo set.
"""

import zlib

import numpy as np

from benchmarks.places import WORK
from indexer.encoders.loading import load_encoder
from indexer.encoders.protocol import Vectors
from indexer.encoders.sources import DEFAULT
from service.settings import Settings


def embedded(name: str, texts: list[str]) -> Vectors:
    kept = WORK / f"texts-{name}-{zlib.crc32(repr(texts).encode())}.npy"
    if not kept.exists():
        np.save(kept, load_encoder(DEFAULT, Settings().cache).embed_texts(texts))
    vectors: Vectors = np.load(kept)
    return vectors
