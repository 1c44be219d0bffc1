"""Encoders made from another: with a tuned text side, with shorter vectors, or with a memory."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import numpy as np

from indexer.encoders.protocol import TRAITS, Encoder, Pixels, Vectors, unit
from indexer.errors import LikenessError

T = TypeVar("T")

ADAPTER = "adapter.safetensors"

_REMEMBERED = 8192


class Wrapper(Encoder):
    def __init__(self, base: Encoder) -> None:
        self._base = base
        vars(self).update({name: getattr(base, name) for name in TRAITS})

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return self._base.embed_pictures(pictures)

    def is_intact(self) -> bool:
        return self._base.is_intact()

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
        return unit(self._base.embed_pictures(pictures)[:, : self.dimensions])

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return unit(self._base.embed_texts(texts)[:, : self.dimensions])

    def embed_together(self, text: str, picture: Pixels) -> Vectors:
        return unit(self._base.embed_together(text, picture)[: self.dimensions])


class CachedEncoder(Wrapper):
    """Embeds a repeated query or label once. The memory is this encoder's alone."""

    def __init__(self, base: Encoder) -> None:
        super().__init__(base)
        self._known: OrderedDict[Hashable, Vectors] = OrderedDict()
        self._lock = threading.Lock()

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return self._recall(texts, texts, self._base.embed_texts)

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return self._recall(list(map(_digest, pictures)), pictures, self._base.embed_pictures)

    def embed_together(self, text: str, picture: Pixels) -> Vectors:
        def embed(_: object) -> Vectors:
            return self._base.embed_together(text, picture)[np.newaxis]

        vector: Vectors = self._recall([(text, _digest(picture))], [picture], embed)[0]
        return vector

    def _recall(
        self, names: Sequence[Hashable], inputs: Sequence[T], embed: Callable[[list[T]], Vectors]
    ) -> Vectors:
        with self._lock:
            found = {name: self._known[name] for name in names if name in self._known}
        if new := {name: it for name, it in zip(names, inputs, strict=True) if name not in found}:
            found.update(zip(new, embed(list(new.values())), strict=True))
        with self._lock:
            for name, vector in found.items():
                self._known[name] = vector
                self._known.move_to_end(name)
            while len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return np.stack([found[name] for name in names])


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
