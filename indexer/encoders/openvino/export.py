"""Writes a model's graphs, tokenizer and manifest to the cache, once for each machine."""

import json
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from indexer.encoders.checkpoint import Checkpoint
from indexer.encoders.openvino.graph import PROJECTION, SENSITIVE_PICTURE_LAYERS, Graphs
from indexer.encoders.openvino.runtime import MANIFEST, graph_file
from indexer.encoders.openvino.tokenizer import TokenEmbedder, export_tokenizer
from indexer.encoders.openvino.tower import Tower
from indexer.encoders.openvino.tuning import Tuning
from indexer.encoders.samples import sample_pictures, sample_texts
from indexer.encoders.weights import UnsupportedModelError, Weights
from indexer.errors import LikenessError
from indexer.system.atomic_write import flush

_PURPOSES = ("calibrate", "check")


def export(model: Path, directory: Path) -> dict[str, Any]:
    """Returns the manifest. For a model that the graphs cannot run, it gives only the reason."""
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    try:
        manifest = _write_files(Checkpoint(model), directory)
    except UnsupportedModelError as error:
        manifest = {"unsupported": str(error)}
    except RuntimeError as error:
        manifest = {"unsupported": f"OpenVINO cannot run it: {str(error).strip().splitlines()[-1]}"}
    except KeyError as error:
        raise LikenessError(f"Cannot use the model in {model}: it lacks {error}.") from None
    manifest["sizes"] = {file.name: file.stat().st_size for file in directory.iterdir()}
    for file in directory.iterdir():  # After a power failure, a whole size must mean whole bytes.
        flush(file)
    (directory / MANIFEST).write_text(json.dumps(manifest, indent=2))  # Last: it marks the whole.
    return manifest


def picture_graphs(checkpoint: Checkpoint) -> Graphs:
    weights = _tower_weights(checkpoint, "vision_model.", "visual_projection.weight")
    return Graphs(checkpoint.picture, weights, kept_wide=("head", *SENSITIVE_PICTURE_LAYERS))


def text_graphs(checkpoint: Checkpoint) -> Graphs:
    weights = _tower_weights(checkpoint, "text_model.", "text_projection.weight")
    return Graphs(checkpoint.text, weights)


def _write_files(checkpoint: Checkpoint, directory: Path) -> dict[str, Any]:
    tokenizer_config = export_tokenizer(checkpoint, directory)
    text = _tune_text(checkpoint, TokenEmbedder(directory, tokenizer_config), directory)
    picture = _tune_picture(checkpoint, directory)
    formats = {"indexing": picture[0], "picture": _for_queries(picture), "text": _for_queries(text)}
    if checkpoint.has_regions:
        formats["regions"] = _tune_region_head(checkpoint, directory, picture[0])[0]
    chosen = {
        graph_file(directory, "picture" if use == "indexing" else use, number_format)
        for use, number_format in formats.items()
    }
    for file in set(directory.glob("*.blob")) - chosen:
        file.unlink()
    return {
        "space": checkpoint.space(),
        "dimensions": checkpoint.dimensions,
        "scale": checkpoint.scale,
        "fit": asdict(checkpoint.fit),
        "patch": checkpoint.picture.patch_size,
        "tokenizer": asdict(tokenizer_config),
        "formats": formats,
    }


def _tune_text(checkpoint: Checkpoint, tokens: TokenEmbedder, directory: Path) -> list[str]:
    tuning = Tuning(text_graphs(checkpoint), Graphs.text, partial(graph_file, directory, "text"))
    return tuning.formats(*(list(map(tokens.rows, sample_texts(use))) for use in _PURPOSES))


def _tune_picture(checkpoint: Checkpoint, directory: Path) -> list[str]:
    tuning = Tuning(
        picture_graphs(checkpoint),
        lambda graphs: graphs.picture(checkpoint.fit, checkpoint.mean, checkpoint.deviation),
        partial(graph_file, directory, "picture"),
    )
    return tuning.formats(*(sample_pictures(use, checkpoint.fit) for use in _PURPOSES))


def _tune_region_head(checkpoint: Checkpoint, directory: Path, picture_format: str) -> list[str]:
    """Single patches stand in for regions, which are their means."""
    tower = Tower(graph_file(directory, "picture", picture_format), picture_format, None)
    calibration, check = (
        [patches for _, patches, _ in tower.run(sample_pictures(use, checkpoint.fit))]
        for use in _PURPOSES
    )
    graphs = Graphs(checkpoint.picture, picture_graphs(checkpoint).weights)
    tuning = Tuning(graphs, Graphs.region_head, partial(graph_file, directory, "regions"))
    return tuning.formats(calibration, [np.ascontiguousarray(rows[::6]) for rows in check])


def _tower_weights(checkpoint: Checkpoint, prefix: str, projection: str) -> Weights:
    stored = dict(checkpoint.weights.under(prefix).stored)
    if checkpoint.family == "clip":
        stored[PROJECTION] = checkpoint.weights.stored[projection]
    return Weights(stored)


def _for_queries(best_first: list[str]) -> str:
    """A server holds both towers all day, and wider weights would double its memory."""
    return next((name for name in best_first if "int8" in name), best_first[0])
