"""Models such as Qwen3-VL-Embedding, in which one network reads text, a picture or both."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sentence_transformers import SentenceTransformer

from indexer.encoders.protocol import Encoder, Pixels, Vectors, unit
from indexer.encoders.space_id import sentence_transformer_space
from indexer.errors import LikenessError
from indexer.media.preprocessing import Fit


class SentenceTransformerEncoder(Encoder):
    # These models take millions of pixels if offered them, and their time grows to match.
    fit = Fit("within", 512)
    scale = 50.0
    shortens = True

    def __init__(self, model: Path) -> None:
        try:
            self._model: Any = SentenceTransformer(str(model), local_files_only=True)
            if not self._model.supports("image"):
                raise ValueError("it embeds no pictures")
        except Exception as error:  # Each kind of missing or damaged file raises its own.
            raise LikenessError(f"Cannot use the model in {model}: {error}") from None
        if self._model.device.type == "cpu":
            self._model.float()  # Many are published in bfloat16, which most CPUs only emulate.
        self.space = sentence_transformer_space(model, self.fit)
        self.dimensions = self.embed_texts(["a photo"]).shape[1]

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return self._embed([{"image": _image(picture)} for picture in pictures])

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        # A bare string that looks like a picture's path or URL would be opened or fetched.
        return self._embed([{"text": text.lower()} for text in texts])

    def embed_together(self, text: str, picture: Pixels) -> Vectors:
        vector: Vectors = self._embed([{"text": text.lower(), "image": _image(picture)}])[0]
        return vector

    def _embed(self, inputs: list[dict[str, Any]]) -> Vectors:
        vectors = self._model.encode(inputs, batch_size=8, show_progress_bar=False)
        return unit(np.asarray(vectors, np.float32))


def _image(picture: Pixels) -> Image.Image:
    """Qwen's processor refuses a picture that is 200 times as long as it is wide."""
    image = Image.fromarray(picture)
    return image.resize((max(32, image.width), max(32, image.height)))
