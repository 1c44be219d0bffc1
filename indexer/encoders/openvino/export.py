"""Writes the tuned model, once for each machine. Runs in a child process, because it needs torch.

Each number format that the CPU offers is built, checked against the reference and timed. The
fastest one that passes is kept, and float32 if none does. If that fails too, torch will run.
"""

import json
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import torch
from numpy.typing import NDArray

from indexer.encoders.openvino.graph import PROJECTION, SENSITIVE_PICTURE_LAYERS, Graphs
from indexer.encoders.openvino.layers import Channels
from indexer.encoders.openvino.runtime import MANIFEST, TORCH, graph_file, number_formats
from indexer.encoders.openvino.tokenizer import (
    TOKEN_TABLE,
    TOKENIZER,
    TokenEmbedder,
    TokenizerConfig,
)
from indexer.encoders.openvino.tower import Tower, compiled
from indexer.encoders.protocol import Vectors
from indexer.encoders.samples import agrees, sample_pictures, sample_texts
from indexer.encoders.torch.reference import ReferenceEncoder
from indexer.system.atomic_write import flush
from indexer.system.resources import usable_cores

_TIMED_ROUNDS = 2


@dataclass(frozen=True)
class Trial:
    """Inputs that calibration has not seen, with the reference's vectors for them."""

    inputs: Sequence[NDArray[Any]]
    expected: Vectors
    workers: int | None

    def seconds(self, graph: ov.Model, number_format: str, file: Path) -> float | None:
        """Compiles a graph to a file. The best time from there, or None if it is not right."""
        tower = Tower(file, number_format, self.workers)
        try:
            file.write_bytes(compiled(graph, number_format, self.workers))
            found = tower.embed(self.inputs)
        except RuntimeError:  # OpenVINO has no kernel for this graph on this CPU.
            return None
        if not agrees(found, self.expected):
            return None
        times = []
        for _ in range(_TIMED_ROUNDS):
            start = time.perf_counter()
            tower.embed([*self.inputs[:3]] * (self.workers or 1))
            times.append(time.perf_counter() - start)
        return min(times)


def export(model: Path, directory: Path) -> dict[str, str]:
    """Export a model's files to a directory, and return the format chosen for each use."""
    reference = ReferenceEncoder(model)
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    tokenizer_config = _export_tokens(reference, model, directory)
    text = (
        _export_text(reference, TokenEmbedder(directory, tokenizer_config), directory)
        if tokenizer_config
        else TORCH
    )
    formats = {**_export_picture(reference, directory), "text": text}
    chosen = {
        graph_file(directory, use if use == "text" else "picture", it)
        for use, it in formats.items()
    }
    for file in set(directory.glob("*.blob")) - chosen:
        file.unlink()
    manifest = {
        **{name: getattr(reference, name) for name in ("space", "dimensions", "scale")},
        "fit": asdict(reference.fit),
        "tokenizer": tokenizer_config and asdict(tokenizer_config),
        "formats": formats,
        "sizes": {file.name: file.stat().st_size for file in directory.iterdir()},
    }
    for file in directory.iterdir():  # After a power failure, a whole size must mean whole bytes.
        flush(file)
    (directory / MANIFEST).write_text(json.dumps(manifest, indent=2))  # Last: it marks the whole.
    return formats


def _export_picture(reference: ReferenceEncoder, directory: Path) -> dict[str, str]:
    def build(graphs: Graphs) -> ov.Model:
        return graphs.picture(reference.fit, reference.mean, reference.deviation)

    calibration, check = (sample_pictures(it, reference.fit) for it in ("calibrate", "check"))
    graphs = _calibrate(reference, "vision", lambda: reference.embed_pictures(calibration))
    graphs = replace(graphs, kept_wide=graphs.kept_wide + SENSITIVE_PICTURE_LAYERS)
    trial = Trial(check, reference.embed_pictures(check), usable_cores())
    ranked = _fastest_first(build, graphs, trial, partial(graph_file, directory, "picture"))
    return {"indexing": ranked[0], "picture": _for_queries(ranked)}


def _export_text(reference: ReferenceEncoder, tokens: TokenEmbedder, directory: Path) -> str:
    graphs = _calibrate(reference, "text", lambda: reference.embed_texts(sample_texts("calibrate")))
    check = sample_texts("check")
    trial = Trial([tokens.rows(text) for text in check], reference.embed_texts(check), None)
    files = partial(graph_file, directory, "text")
    return _for_queries(_fastest_first(Graphs.text, graphs, trial, files))


def _export_tokens(
    reference: ReferenceEncoder, model: Path, directory: Path
) -> TokenizerConfig | None:
    """The first way of tokenizing that agrees with the model's own, if any does."""
    tower, tokenizer = reference.model.text_model, reference.tokenizer
    tower.embeddings.token_embedding.weight.detach().half().numpy().tofile(directory / TOKEN_TABLE)
    tokenizer_config = TokenizerConfig(
        "json",
        tower.config.max_position_embeddings,
        tower.config.hidden_size,
        tokenizer.eos_token_id,
        None if reference.family == "clip" else tokenizer.pad_token_id,
    )
    ways = [
        (replace(tokenizer_config, way=way), file.read_bytes())
        for file in model.glob("*.model")
        for way in ("pieces", "pieces without punctuation")
    ]
    if hasattr(tokenizer, "backend_tokenizer"):
        ways.append((tokenizer_config, tokenizer.backend_tokenizer.to_str().encode()))
    texts = [*sample_texts("check"), *sample_texts("calibrate"), "it's 3.5 km - (or so)! " * 40]
    expected = reference.token_ids(texts).tolist()
    for way, definition in ways:
        (directory / TOKENIZER).write_bytes(definition)
        ours = map(TokenEmbedder(directory, way).ids, texts)
        if all(ids == theirs[: len(ids)] for ids, theirs in zip(ours, expected, strict=True)):
            return way
    return None


def _fastest_first(
    build: Callable[[Graphs], ov.Model], graphs: Graphs, trial: Trial, file: Callable[[str], Path]
) -> list[str]:
    for tier in (number_formats(), ["float32"]):
        times = {
            it: trial.seconds(build(replace(graphs, number_format=it)), it, file(it)) for it in tier
        }
        if passed := sorted((took, name) for name, took in times.items() if took is not None):
            return [name for _, name in passed]
    return [TORCH]


def _for_queries(fastest_first: list[str]) -> str:
    """A server holds both towers all day, and wider weights would double its memory."""
    return next((name for name in fastest_first if "int8" in name), fastest_first[0])


def _calibrate(reference: ReferenceEncoder, side: str, run: Callable[[], object]) -> Graphs:
    """A tower's weights, with what each of its linear layers sees during `run`."""
    tower = getattr(reference.model, f"{side}_model")
    names = {
        layer: name for name, layer in tower.named_modules() if isinstance(layer, torch.nn.Linear)
    }
    channels: dict[str, Channels] = {}

    def record(layer: torch.nn.Linear, inputs: tuple[torch.Tensor]) -> None:
        x = inputs[0].flatten(end_dim=-2).numpy()
        channels[names[layer]] = Channels(x.mean(axis=0), x.std(axis=0), np.abs(x).max(axis=0))

    hooks = [layer.register_forward_pre_hook(record) for layer in names]
    run()
    for hook in hooks:
        hook.remove()
    weights = {name: tensor.numpy() for name, tensor in tower.state_dict().items()}
    if reference.family == "clip":
        projection = "visual_projection" if side == "vision" else "text_projection"
        weights[PROJECTION] = getattr(reference.model, projection).weight.detach().numpy()
    return Graphs(tower.config, weights, channels)
