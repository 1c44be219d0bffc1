"""The settings of a CLIP, SigLIP or SigLIP 2 model, read from its files without transformers.

Published files leave out each setting that has its default, so the defaults are repeated here.
"""

import json
import math
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from PIL import Image

from indexer.encoders.space_id import dual_encoder_space
from indexer.encoders.weights import Weights
from indexer.errors import LikenessError
from indexer.media.preprocessing import Fit


@dataclass(frozen=True)
class TowerConfig:
    """Under the names that config.json uses. The defaults are SigLIP's."""

    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    hidden_act: str = "gelu_pytorch_tanh"
    layer_norm_eps: float = 1e-6
    patch_size: int = 16
    max_position_embeddings: int = 64


_CLIP_PICTURE = TowerConfig(hidden_act="quick_gelu", layer_norm_eps=1e-5, patch_size=32)
_CLIP_TEXT = replace(
    _CLIP_PICTURE, hidden_size=512, num_attention_heads=8, max_position_embeddings=77
)
_HALVES = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
_PREPROCESSING: dict[str, dict[str, Any]] = {
    "clip": {
        "resample": Image.Resampling.BICUBIC,
        "size": 224,
        "crop_size": 224,
        "image_mean": [0.48145466, 0.4578275, 0.40821073],
        "image_std": [0.26862954, 0.26130258, 0.27577711],
    },
    "siglip": {"resample": Image.Resampling.BICUBIC, "size": 224, **_HALVES},
    # The NaFlex models. The others of SigLIP 2 have SigLIP's layout.
    "siglip2": {
        "resample": Image.Resampling.BILINEAR,
        "patch_size": 16,
        "max_num_patches": 256,
        **_HALVES,
    },
}


class Checkpoint:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        try:
            config = json.loads((directory / "config.json").read_bytes())
            self.family: str = config.get("model_type")
            if self.family not in _PREPROCESSING:
                raise ValueError(f"it is a {self.family} model, not CLIP, SigLIP or SigLIP 2")
            is_clip = self.family == "clip"
            self.picture = _tower(config, "vision", _CLIP_PICTURE if is_clip else TowerConfig())
            self.text = _tower(config, "text", _CLIP_TEXT if is_clip else TowerConfig())
            preprocessing = _PREPROCESSING[self.family] | self._preprocessing()
            self.fit = _fit_of(preprocessing, self.family)
            self.mean = list(preprocessing["image_mean"])
            self.deviation = list(preprocessing["image_std"])
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise LikenessError(f"Cannot use the model in {directory}: {error}") from None
        self.weights = Weights.of_model(directory)
        if "logit_scale" not in self.weights:
            raise LikenessError(
                f"Cannot use the model in {directory}: it has no weights for both pictures and "
                "text, in model.safetensors or pytorch_model.bin."
            )
        self.scale = math.exp(self.weights["logit_scale"].item())
        self.dimensions = (
            self.weights.stored["visual_projection.weight"].shape[0]
            if is_clip
            else self.picture.hidden_size
        )
        # CLIP's patches never meet its text, and a crop's boxes would not be the picture's.
        self.has_regions = not is_clip and self.fit.way != "crop"

    def space(self) -> str:
        return dual_encoder_space(self.weights, self.fit, self.mean, self.deviation)

    def settings(self, name: str) -> dict[str, Any]:
        """What one of its JSON files sets, if it has that file."""
        file = self.directory / name
        settings = json.loads(file.read_bytes()) if file.exists() else {}
        return {key: value for key, value in settings.items() if value is not None}

    def _preprocessing(self) -> dict[str, Any]:
        nested = self.settings("processor_config.json").get("image_processor")
        if not (settings := nested or self.settings("preprocessor_config.json")):
            raise ValueError("it has no preprocessor_config.json")
        return dict(settings)


def _tower(config: dict[str, Any], side: str, defaults: TowerConfig) -> TowerConfig:
    given = config.get(f"{side}_config_dict") or config.get(f"{side}_config") or {}
    names = [field.name for field in fields(TowerConfig) if given.get(field.name) is not None]
    return replace(defaults, **{name: given[name] for name in names})


def _fit_of(preprocessing: dict[str, Any], family: str) -> Fit:
    resample = int(preprocessing["resample"])
    if family == "siglip2":
        patch = preprocessing["patch_size"]
        side = math.isqrt(preprocessing["max_num_patches"]) * patch
        return Fit("patches", side, resample, patch=patch)
    size = preprocessing["size"]
    if isinstance(size, int):  # Older files give one number, which is the shorter side.
        size = {"shortest_edge" if family == "clip" else "height": size}
    if shortest := size.get("shortest_edge"):
        crop = preprocessing["crop_size"]
        return Fit("crop", crop if isinstance(crop, int) else crop["height"], resample, shortest)
    return Fit("squash", size["height"], resample)
