"""Encoders made from another: with a tuned text side, with shorter vectors, or with a cache."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from indexer.encoders.protocol import TRAITS, Embedding, Encoder, Pixels, Vectors, unit
from indexer.errors import LikenessError

T = TypeVar("T")

ADAPTER = "adapter.safetensors"

_CACHED_VECTORS = 8192


class Wrapper(Encoder):
    def __init__(self, base: Encoder) -> None:
        self._base = base
        vars(self).update({name: getattr(base, name) for name in TRAITS})

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return self._base.embed_pictures(pictures)

    def embed_with_regions(self, pictures: Sequence[Pixels]) -> list[Embedding]:
        return self._base.embed_with_regions(pictures)

    def is_intact(self) -> bool:
        return self._base.is_intact()

    def load_ahead(self, *, texts: bool, pictures: bool, brief: bool = False) -> None:
        self._base.load_ahead(texts=texts, pictures=pictures, brief=brief)

    def release_idle(self, seconds: float) -> None:
        self._base.release_idle(seconds)

    def close(self) -> None:
        self._base.close()


class Adapted(Wrapper):
    """Adds a learned linear map of each text vector to it. The space stays the same."""

    def __init__(self, base: Encoder, residual: Vectors, scale: float, shortens: bool) -> None:
        super().__init__(base)
        self._residual = residual
        self.scale = scale
        self.shortens |= shortens

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        vectors = self._base.embed_texts(texts)
        # Not a matrix product: its threads would spin on, and slow the next query's model.
        return unit(vectors + np.einsum("ij,tj->ti", self._residual, vectors))


class Shortened(Wrapper):
    def __init__(self, base: Encoder, dimensions: int) -> None:
        super().__init__(base)
        check_shortening(base, dimensions)
        self.dimensions = dimensions
        if dimensions != base.dimensions:
            self.space = f"{base.space}/{dimensions}"

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return self._cut(self._base.embed_pictures(pictures))

    def embed_with_regions(self, pictures: Sequence[Pixels]) -> list[Embedding]:
        return [
            Embedding(
                self._cut(whole.vector),
                whole.regions and replace(whole.regions, vectors=self._cut(whole.regions.vectors)),
            )
            for whole in self._base.embed_with_regions(pictures)
        ]

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return self._cut(self._base.embed_texts(texts))

    def embed_together(self, text: str, picture: Pixels) -> Vectors:
        return self._cut(self._base.embed_together(text, picture))

    def _cut(self, vectors: Vectors) -> Vectors:
        return unit(vectors[..., : self.dimensions])


class CachedEncoder(Wrapper):
    """Embeds a repeated query or label once. The cache is this encoder's alone."""

    def __init__(self, base: Encoder) -> None:
        super().__init__(base)
        self._cache: LRUCache[Hashable, Vectors] = LRUCache(_CACHED_VECTORS)
        self._lock = threading.Lock()

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return self._cached(texts, texts, self._base.embed_texts)

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return self._cached(list(map(_digest, pictures)), pictures, self._base.embed_pictures)

    def embed_together(self, text: str, picture: Pixels) -> Vectors:
        def embed(_: object) -> Vectors:
            return self._base.embed_together(text, picture)[np.newaxis]

        vector: Vectors = self._cached([(text, _digest(picture))], [picture], embed)[0]
        return vector

    def _cached(
        self, keys: Sequence[Hashable], inputs: Sequence[T], embed: Callable[[list[T]], Vectors]
    ) -> Vectors:
        with self._lock:
            found = {key: self._cache[key] for key in keys if key in self._cache}
        if missing := {k: value for k, value in zip(keys, inputs, strict=True) if k not in found}:
            embedded = dict(zip(missing, embed(list(missing.values())), strict=True))
            found |= embedded
            with self._lock:
                self._cache.update(embedded)
        return np.stack([found[key] for key in keys])


def _digest(picture: Pixels) -> Hashable:
    return picture.shape, hashlib.sha256(picture.tobytes()).digest()


def check_shortening(encoder: Encoder, dimensions: int) -> None:
    if dimensions > encoder.dimensions or (
        dimensions < encoder.dimensions and not encoder.shortens
    ):
        why = "no more" if encoder.shortens else "it was not trained to shorten them"
        raise LikenessError(
            f"This encoder's vectors have {encoder.dimensions} numbers, and {why}. "
            "Leave out the dimensions."
        )
