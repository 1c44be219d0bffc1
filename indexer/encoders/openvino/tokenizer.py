"""Turns a sentence into the text tower's input, without transformers."""

import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from indexer.encoders.checkpoint import Checkpoint
from indexer.encoders.protocol import Vectors, canonical
from indexer.encoders.weights import UnsupportedModelError

TOKEN_TABLE = "tokens.float16"
TOKENIZER = "tokenizer"

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)

_Way = Literal["pieces", "pieces without punctuation", "json"]

# By transformers' tokenizer classes: the way, its file, and the default end and padding tokens.
_SENTENCEPIECE: dict[str, tuple[_Way, str, str, str]] = {
    "SiglipTokenizer": ("pieces without punctuation", "spiece.model", "</s>", "</s>"),
    "GemmaTokenizer": ("pieces", "tokenizer.model", "<eos>", "<pad>"),
    "Siglip2Tokenizer": ("pieces", "tokenizer.model", "<eos>", "<pad>"),
}


@dataclass(frozen=True)
class TokenizerConfig:
    way: _Way
    """SentencePiece where it will do: it loads in a twentieth of the time of SigLIP 2's JSON."""

    length: int
    width: int
    end: int
    padding: int | None
    """None for a model that never looks past the end token."""


class TokenEmbedder:
    """The token table is most of a model and a query needs a few rows, so they stay on disk."""

    def __init__(self, directory: Path, tokenizer_config: TokenizerConfig) -> None:
        self._definition = directory / TOKENIZER
        self._table = directory / TOKEN_TABLE
        self._config = tokenizer_config

    @cached_property
    def _split(self) -> Callable[[str], list[int]]:
        """Loaded for the first sentence, because indexing has none."""
        return _splitter(self._definition.read_bytes(), self._config.way)

    def ids(self, text: str) -> list[int]:
        length, padding = self._config.length, self._config.padding
        ids = [*self._split(canonical(text))[: length - 1], self._config.end]
        return ids if padding is None else ids + [padding] * (length - len(ids))

    def rows(self, text: str) -> Vectors:
        ids = self.ids(text)
        place_of = {token: place for place, token in enumerate(set(ids))}
        rows = np.empty((len(place_of), self._config.width), np.float16)
        with self._table.open("rb", buffering=0) as table:
            for token, row in zip(place_of, rows, strict=True):
                table.seek(token * row.nbytes)
                table.readinto(row.data)
        return rows.astype(np.float32)[[place_of[token] for token in ids]]


def export_tokenizer(checkpoint: Checkpoint, directory: Path) -> TokenizerConfig:
    """Writes the files that `TokenEmbedder` reads."""
    settings = checkpoint.settings("special_tokens_map.json")
    settings |= checkpoint.settings("tokenizer_config.json")
    kind = settings.get("tokenizer_class", f"{checkpoint.family.title()}Tokenizer")
    way, file, end, padding = _SENTENCEPIECE.get(
        kind.removesuffix("Fast"), ("json", "tokenizer.json", "<|endoftext|>", "<pad>")
    )
    if settings.get("add_bos_token") or not (checkpoint.directory / file).exists():
        way, file = "json", "tokenizer.json"
    if not (checkpoint.directory / file).exists():
        raise UnsupportedModelError("it has no tokenizer.json")
    definition = (checkpoint.directory / file).read_bytes()
    tokens = [settings.get("eos_token", end), settings.get("pad_token", padding)]
    end, padding = (token["content"] if isinstance(token, dict) else token for token in tokens)
    end_id, padding_id = _end_and_padding(definition, way, end, padding)
    if padding_id is None and checkpoint.family != "clip":
        raise UnsupportedModelError("its tokenizer has no padding token")
    (directory / TOKENIZER).write_bytes(definition)
    with (directory / TOKEN_TABLE).open("wb") as table:
        stored = checkpoint.weights.stored["text_model.embeddings.token_embedding.weight"]
        for values in stored.chunks():
            table.write(values.astype(np.float16).data)
    text = checkpoint.text
    padding_id = None if checkpoint.family == "clip" else padding_id
    return TokenizerConfig(way, text.max_position_embeddings, text.hidden_size, end_id, padding_id)


def _end_and_padding(
    definition: bytes, way: _Way, end: str, padding: str
) -> tuple[int, int | None]:
    if way != "json":
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_proto=definition)
        return pieces.piece_to_id(end), pieces.piece_to_id(padding)

    tokenizer = _json_tokenizer(definition)
    if tokenizer.encode("a").ids[-1] != tokenizer.token_to_id(end):
        raise UnsupportedModelError("its tokenizer.json does not end a sentence with its end token")
    return tokenizer.token_to_id(end), tokenizer.token_to_id(padding)


def _json_tokenizer(definition: bytes) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_buffer(definition)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


def _splitter(definition: bytes, way: str) -> Callable[[str], list[int]]:
    """Gives a text's tokens up to, and not including, the end token."""
    if way == "json":
        tokenizer = _json_tokenizer(definition)
        return lambda text: list(tokenizer.encode(text).ids[:-1])

    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_proto=definition)
    if way == "pieces":
        return lambda text: list(pieces.encode(text))
    return lambda text: list(pieces.encode(canonical(text.translate(_NO_PUNCTUATION))))
