"""Gemini Embedding, through Google's client. The one encoder that sends photos off the machine."""

import io
import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from indexer.encoders.protocol import Encoder, Pixels, Vectors, unit
from indexer.errors import LikenessError, UnavailableError, missing_extra
from indexer.media.preprocessing import Fit

log = logging.getLogger(__name__)

_MOST_IN_A_BATCH = 100
_MOST_PICTURES = 6
_TIMEOUT_MS = 60_000


class GeminiEncoder(Encoder):
    fit = Fit("within", 768)
    dimensions = 3072
    scale = 50.0
    shortens = True

    def __init__(self, model: str) -> None:
        try:
            from google import genai
        except ImportError:
            raise missing_extra("gemini") from None
        if not (key := os.environ.get("GEMINI_API_KEY") or os.environ.get("GOOGLE_API_KEY")):
            raise LikenessError("Gemini needs an API key. Set GEMINI_API_KEY.")
        log.warning("This encoder sends photos (without their tags) and queries to Google.")
        self._model = model
        self.space = f"gemini:{model}"
        # With retry options, the client backs off and tries again on 408, 429 and 5xx.
        options: Any = {"timeout": _TIMEOUT_MS, "retry_options": {"attempts": 6}}
        self._client: Any = genai.Client(api_key=key, vertexai=False, http_options=options)

    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        return self._embed([[_part(picture)] for picture in pictures], _MOST_PICTURES)

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return self._embed([[{"text": text.lower()}] for text in texts], _MOST_IN_A_BATCH)

    def embed_together(self, text: str, picture: Pixels) -> Vectors:
        vector: Vectors = self._embed([[{"text": text.lower()}, _part(picture)]], 1)[0]
        return vector

    def close(self) -> None:
        self._client.close()

    def _embed(self, inputs: list[list[dict[str, Any]]], at_once: int) -> Vectors:
        """The parts of one content fuse into one vector, so each input is a content of its own."""
        from google.genai import errors, types

        rows = []
        for start in range(0, len(inputs), at_once):
            contents = [
                types.Content.model_validate({"parts": parts})
                for parts in inputs[start : start + at_once]
            ]
            try:
                answer = self._client.models.embed_content(model=self._model, contents=contents)
            except Exception as error:  # Google's own, and its HTTP library's.
                if isinstance(error, errors.ClientError) and error.code not in (408, 429):
                    raise LikenessError(
                        f"Gemini refused the request: {error.message} Check GEMINI_API_KEY and "
                        f"the model's name, {self._model}."
                    ) from None
                raise UnavailableError(
                    f"Gemini did not answer ({error}). Check the network and your quota, and try "
                    "again: what was embedded is kept."
                ) from None
            rows += [embedding.values for embedding in answer.embeddings]
        if len(rows) != len(inputs) or any(len(row) != self.dimensions for row in rows):
            raise LikenessError(f"{self._model} does not answer as Gemini Embedding 2 does.")
        return unit(np.array(rows, np.float32))


def _part(picture: Pixels) -> dict[str, Any]:
    jpeg = io.BytesIO()
    Image.fromarray(picture).save(jpeg, "JPEG", quality=90)
    return {"inline_data": {"mime_type": "image/jpeg", "data": jpeg.getvalue()}}
