"""Names a space after what decides a picture's vector: its preprocessing and its weights.

Libraries store these ids, so the bytes that are hashed must never change. They come from the
model's files alone, and tests pin the released ids.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from indexer.encoders.weights import Weights
from indexer.media.preprocessing import Fit


def dual_encoder_space(
    weights: Weights, fit: Fit, mean: Sequence[float], deviation: Sequence[float]
) -> str:
    """Of CLIP or SigLIP, whose picture side is `vision_model` and `visual_projection`."""
    preprocessing = f"({_fit_text(fit)}, {json.dumps(list(mean))}, {json.dumps(list(deviation))})"
    return _digest(preprocessing, [weights.under("vis")])


def small_encoder_space(model: Path, side: int) -> str:
    return _digest(f"({side},)", [Weights.of_model(model).under("pictures.")])


def sentence_transformer_space(model: Path, fit: Fit) -> str:
    """One network reads pictures and text, so all of its modules count."""
    modules = json.loads((model / "modules.json").read_bytes())
    weights = [Weights.of_model(model / module["path"]) for module in modules]
    return _digest(f"({_fit_text(fit)},)", weights)


def _fit_text(fit: Fit) -> str:
    return f"('{fit.way}', {fit.side}, {fit.resample}, {fit.shortest}, {fit.patch})"


def _digest(preprocessing: str, modules: Iterable[Weights]) -> str:
    digest = hashlib.sha256(preprocessing.encode())
    for weights in modules:
        for name in sorted(weights):
            if not name.startswith("lm_head."):  # It predicts words, and no vector depends on it.
                for values in weights.stored[name].chunks():
                    digest.update(values.data)
    return digest.hexdigest()[:16]
