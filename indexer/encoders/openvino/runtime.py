"""Runs an exported model. Imports neither torch nor transformers."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import openvino as ov

from indexer.encoders.openvino.tokenizer import TokenEmbedder, TokenizerConfig
from indexer.encoders.openvino.tower import Tower
from indexer.encoders.protocol import Encoder, Pixels, Vectors
from indexer.encoders.sources import Source
from indexer.media.preprocessing import Fit

# Raise this when the graph or the export's files change, so that machines export again.
_EXPORT_VERSION = 3

MANIFEST = "manifest.json"
TORCH = "torch"  # In place of a format, where OpenVINO gave no right answer.


def export_directory(cache: Path, source: Source) -> Path:
    """Where a model's export lives. Another CPU or runtime gets its own, with its own check."""
    processor = ov.Core().get_property("CPU", "FULL_DEVICE_NAME")
    key = repr((_EXPORT_VERSION, source.revision, ov.get_version(), processor, number_formats()))
    name = "directory" if source.directory else source.name.rpartition("/")[2]
    return cache / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def number_formats() -> list[str]:
    """The formats narrower than float32 that this CPU has fast matrix products for."""
    core = ov.Core()
    if core.get_property("CPU", "DEVICE_ARCHITECTURE") != "intel64":
        return []
    has_bfloat16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return ["int8", "grouped int8", *["bfloat16"] * has_bfloat16]


def graph_file(directory: Path, tower: str, number_format: str) -> Path:
    return directory / f"{tower}-{number_format.replace(' ', '-')}.blob"


def manifest_of(directory: Path) -> dict[str, Any] | None:
    """None unless an export is there, with each file at the size it was written."""
    with suppress(OSError, ValueError):
        manifest: dict[str, Any] = json.loads((directory / MANIFEST).read_bytes())
        if all((directory / it).stat().st_size == size for it, size in manifest["sizes"].items()):
            return manifest
    return None


class OpenVinoEncoder(Encoder):
    def __init__(self, directory: Path, manifest: dict[str, Any], workers: int | None) -> None:
        self._directory = directory
        self.space, self.scale = manifest["space"], manifest["scale"]
        self.dimensions, self.fit = manifest["dimensions"], Fit(**manifest["fit"])
        formats = manifest["formats"]
        picture, text = formats["indexing" if workers else "picture"], formats["text"]
        self._tokens = TokenEmbedder(directory, TokenizerConfig(**manifest["tokenizer"]))
        self._picture = Tower(graph_file(directory, "picture", picture), picture, workers)
        self._text = Tower(graph_file(directory, "text", text), text, None, widens=True)

    def is_intact(self) -> bool:
        return manifest_of(self._directory) is not None

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return self._picture.embed(pictures)

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return self._text.embed([self._tokens.rows(text) for text in texts])
