"""CLIP, SigLIP and SigLIP 2 on transformers, in float32. Faster paths are checked against this.

Import this only in a process that never imports FAISS: on macOS their OpenMP runtimes clash.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from indexer.encoders.checkpoint import Checkpoint
from indexer.encoders.patch_clusters import centred_cosines, regions_of
from indexer.encoders.protocol import Embedding, Encoder, Pixels, Vectors, canonical, unit
from indexer.errors import LikenessError


class ReferenceEncoder(Encoder):
    def __init__(self, model: Path) -> None:
        # Published configs trip warnings about token ids that the models never use.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        checkpoint = Checkpoint(model)
        try:
            self.model = transformers.AutoModel.from_pretrained(model, dtype=torch.float32).eval()
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(model)
            self.processor = transformers.AutoImageProcessor.from_pretrained(model)
        except Exception as error:  # Each kind of missing or damaged file raises its own.
            raise LikenessError(f"Cannot use the model in {model}: {error}") from None
        self.fit, self.space = checkpoint.fit, checkpoint.space()
        self.dimensions, self.has_regions = checkpoint.dimensions, checkpoint.has_regions
        self.scale = float(self.model.logit_scale.detach().exp())

    def picture_inputs(self, pictures: Sequence[Pixels]) -> Any:
        return self.processor(
            images=[np.array(picture) for picture in pictures],
            do_resize=False,
            do_center_crop=False,
            input_data_format="channels_last",
            return_tensors="pt",
        )

    def picture_outputs(self, pictures: Sequence[Pixels]) -> Any:
        return self.model.get_image_features(**self.picture_inputs(pictures).to(self.model.device))

    def picture_features(self, pictures: Sequence[Pixels]) -> torch.Tensor:
        features: torch.Tensor = self.picture_outputs(pictures).pooler_output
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
        return unit(_array(self.picture_features(pictures)))

    @torch.inference_mode()
    def embed_with_regions(self, pictures: Sequence[Pixels]) -> list[Embedding]:
        if not self.has_regions:
            return super().embed_with_regions(pictures)
        outputs, patch = self.picture_outputs(pictures), self.model.config.vision_config.patch_size
        vectors, patches = unit(_array(outputs.pooler_output)), _array(outputs.last_hidden_state)
        embeddings = []
        for pixels, vector, padded in zip(pictures, vectors, patches, strict=True):
            rows, columns = pixels.shape[0] // patch, pixels.shape[1] // patch
            own = padded[: rows * columns]
            regions = regions_of(own, centred_cosines(own), columns, self._region_head)
            embeddings.append(Embedding(vector, regions))
        return embeddings

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        ids = self.token_ids(texts).to(self.model.text_model.final_layer_norm.weight.device)
        return unit(_array(self.model.get_text_features(input_ids=ids).pooler_output))

    def _region_head(self, means: Vectors) -> Vectors:
        """Each mean goes through the pooling head as a picture of one patch."""
        head = self.model.vision_model.head
        return _array(head(torch.from_numpy(means).to(head.probe).unsqueeze(1)))


def _array(tensor: torch.Tensor) -> Vectors:
    return tensor.cpu().float().numpy()
