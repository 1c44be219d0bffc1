"""Turns a sentence into the text tower's input, without transformers."""

import string
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from indexer.encoders.protocol import Vectors, canonical

TOKEN_TABLE = "tokens.float16"
TOKENIZER = "tokenizer"

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


@dataclass(frozen=True)
class TokenizerConfig:
    """How a model's tokenizer works. The export finds the way that agrees with the reference."""

    way: Literal["pieces", "pieces without punctuation", "json"]
    """SentencePiece where it will do: it loads in a twentieth of the time of SigLIP 2's JSON."""

    length: int
    width: int
    end: int
    padding: int | None
    """None for a model that never looks past the end token."""


class TokenEmbedder:
    """The token table is most of a model and a query needs a few rows, so they stay on disk."""

    def __init__(self, directory: Path, tokenizer_config: TokenizerConfig) -> None:
        self._split = _splitter((directory / TOKENIZER).read_bytes(), tokenizer_config.way)
        self._table = directory / TOKEN_TABLE
        self._config = tokenizer_config

    def ids(self, text: str) -> list[int]:
        length, padding = self._config.length, self._config.padding
        ids = [*self._split(canonical(text))[: length - 1], self._config.end]
        return ids if padding is None else ids + [padding] * (length - len(ids))

    def rows(self, text: str) -> Vectors:
        distinct, places = np.unique(self.ids(text), return_inverse=True)
        rows = np.empty((len(distinct), self._config.width), np.float16)
        with self._table.open("rb", buffering=0) as table:
            for token, row in zip(distinct, rows, strict=True):
                table.seek(int(token) * row.nbytes)
                table.readinto(row.data)
        return rows.astype(np.float32)[places]


def _splitter(definition: bytes, way: str) -> Callable[[str], list[int]]:
    """Gives a text's tokens up to, and not including, the end token."""
    if way == "json":
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_buffer(definition)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        return lambda text: list(tokenizer.encode(text).ids[:-1])

    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_proto=definition)
    if way == "pieces":
        return lambda text: list(pieces.encode(text))
    return lambda text: list(pieces.encode(canonical(text.translate(_NO_PUNCTUATION))))
