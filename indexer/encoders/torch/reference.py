"""CLIP, SigLIP and SigLIP 2 on transformers, in float32. Faster paths are checked against this.

Import this only in a process that never imports FAISS: on macOS their OpenMP runtimes clash.
"""

from collections.abc import Sequence
from dataclasses import astuple
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from indexer.encoders.protocol import Encoder, Pixels, Vectors, canonical, unit
from indexer.encoders.space_id import space_of
from indexer.errors import LikenessError
from indexer.media.preprocessing import Fit

_FAMILIES = ("clip", "siglip", "siglip2")


class ReferenceEncoder(Encoder):
    def __init__(self, model: Path) -> None:
        # Published configs trip warnings about token ids that the models never use.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self.family: str = transformers.AutoConfig.from_pretrained(model).model_type
            if self.family not in _FAMILIES:
                raise ValueError(f"it is a {self.family} model, not CLIP, SigLIP or SigLIP 2")
            self.model = transformers.AutoModel.from_pretrained(model, dtype=torch.float32).eval()
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(model)
            self.processor = transformers.AutoImageProcessor.from_pretrained(model)
        except Exception as error:  # Each kind of missing or damaged file raises its own.
            raise LikenessError(f"Cannot use the model in {model}: {error}") from None
        config = self.model.config
        self.fit = _fit_of(self.processor, self.family)
        self.dimensions = getattr(config, "projection_dim", config.vision_config.hidden_size)
        self.scale = float(self.model.logit_scale.detach().exp())
        self.mean, self.deviation = list(self.processor.image_mean), list(self.processor.image_std)
        weights = {k: v for k, v in self.model.state_dict().items() if k.startswith("vis")}
        self.space = space_of(weights, astuple(self.fit), self.mean, self.deviation)

    def picture_inputs(self, pictures: Sequence[Pixels]) -> Any:
        return self.processor(
            images=[np.array(picture) for picture in pictures],
            do_resize=False,
            do_center_crop=False,
            input_data_format="channels_last",
            return_tensors="pt",
        )

    def picture_features(self, pictures: Sequence[Pixels]) -> torch.Tensor:
        inputs = self.picture_inputs(pictures).to(self.model.device)
        features: torch.Tensor = self.model.get_image_features(**inputs).pooler_output
        return features

    def token_ids(self, texts: Sequence[str]) -> torch.Tensor:
        # SigLIP attends to its padding, so it gets the full length and no attention mask.
        ids: torch.Tensor = self.tokenizer(
            [canonical(text) for text in texts],
            padding="max_length",
            padding_side="right",
            max_length=self.model.config.text_config.max_position_embeddings,
            truncation=True,
            split_special_tokens=True,
            return_tensors="pt",
        ).input_ids
        return ids

    @torch.inference_mode()
    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return unit(self.picture_features(pictures).cpu().numpy())

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        ids = self.token_ids(texts).to(self.model.text_model.final_layer_norm.weight.device)
        return unit(self.model.get_text_features(input_ids=ids).pooler_output.cpu().numpy())


def _fit_of(processor: Any, family: str) -> Fit:
    resample = int(processor.resample)
    if family == "siglip2":  # The NaFlex models. The others of SigLIP 2 have SigLIP's layout.
        side = isqrt(processor.max_num_patches) * processor.patch_size
        return Fit("patches", side, resample, patch=processor.patch_size)
    if shortest := processor.size.get("shortest_edge"):
        return Fit("crop", processor.crop_size["height"], resample, shortest)
    return Fit("squash", processor.size["height"], resample)
