"""Runs an exported model."""

import functools
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset13 as op

from indexer.encoders.openvino.tokenizer import TokenEmbedder, TokenizerConfig
from indexer.encoders.openvino.tower import Tower, compiled, number_formats
from indexer.encoders.patch_clusters import regions_of
from indexer.encoders.protocol import Embedding, Encoder, Pixels, Vectors, unit
from indexer.encoders.sources import Source
from indexer.media.preprocessing import Fit

# Raise this when the graph or the export's files change, so that machines export again.
_EXPORT_VERSION = 7

MANIFEST = "manifest.json"


def export_directory(cache: Path, source: Source) -> Path:
    """Where a model's export lives. Another CPU or runtime gets its own, with its own check."""
    key = json.dumps([_EXPORT_VERSION, source.revision, *_machine()])
    name = "directory" if source.directory else source.name.rpartition("/")[2]
    return cache / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"


@functools.cache
def _machine() -> list[str]:
    """A compiled graph loads only on the instruction set that it was compiled for, and virtual
    machines give one name to CPUs that differ in theirs."""
    machine = [ov.get_version(), ov.Core().get_property("CPU", "FULL_DEVICE_NAME")]
    x = op.parameter([1], np.float32)
    with suppress(RuntimeError):  # Older versions of OpenVINO do not have this property.
        machine.append(compiled(ov.Model([x], [x]), "float32").get_property("RUNTIME_REQUIREMENTS"))
    return machine + number_formats()


def graph_file(directory: Path, tower: str, number_format: str) -> Path:
    return directory / f"{tower}-{number_format.replace(' ', '-')}.blob"


def manifest_of(directory: Path) -> dict[str, Any] | None:
    """None unless an export is there, with each file at the size it was written."""
    with suppress(OSError, ValueError):
        manifest: dict[str, Any] = json.loads((directory / MANIFEST).read_bytes())
        sizes = manifest["sizes"].items()
        if all((directory / name).stat().st_size == size for name, size in sizes):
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
        self._patch: int = manifest["patch"]
        self.has_regions = "regions" in formats
        if self.has_regions:
            head = formats["regions"]
            self._region_head = Tower(graph_file(directory, "regions", head), head, workers)

    def is_intact(self) -> bool:
        return manifest_of(self._directory) is not None

    def load_ahead(self, *, texts: bool, pictures: bool, brief: bool = False) -> None:
        if texts:
            self._text.load_ahead(mapped=brief)
        if pictures:
            self._picture.load_ahead(mapped=brief)

    def release_idle(self, seconds: float) -> None:
        self._text.release_idle(seconds, stay_loaded=True)
        self._picture.release_idle(seconds)
        if self.has_regions:
            self._region_head.release_idle(seconds)

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return self._picture.embed(pictures)

    def embed_with_regions(self, pictures: Sequence[Pixels]) -> list[Embedding]:
        if not self.has_regions:
            return super().embed_with_regions(pictures)
        embeddings = []
        for pixels, outputs in zip(pictures, self._picture.run(pictures), strict=True):
            (vector, patches, cosines), columns = outputs, pixels.shape[1] // self._patch
            regions = regions_of(patches, cosines, columns, self._pool_regions)
            embeddings.append(Embedding(unit(vector.ravel()), regions))
        return embeddings

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return self._text.embed([self._tokens.rows(text) for text in texts])

    def _pool_regions(self, means: Vectors) -> Vectors:
        ((vectors,),) = self._region_head.run([means])
        return vectors
