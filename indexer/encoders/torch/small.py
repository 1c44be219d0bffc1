"""The small dual encoder that `likeness train` makes from nothing: a CNN and a bag of words."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from indexer.encoders.protocol import Encoder, Pixels, Vectors, canonical, unit
from indexer.encoders.sources import read_trained, write_trained
from indexer.encoders.space_id import small_encoder_space
from indexer.errors import UnknownWordsError
from indexer.media.preprocessing import Fit

_WEIGHTS = "model.safetensors"
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u9fff]+(?:-[^\W_]+)*")


def words_of(text: str) -> list[str]:
    """Chinese and Japanese are split into characters."""
    return _WORD.findall(canonical(text))


@dataclass(frozen=True)
class Shape:
    vocabulary: list[str]
    side: int
    channels: int
    """1 if all training pictures were grey, else 3."""

    dimensions: int
    reference: bool
    """The reference experiment's two plain convolutions, in place of four normalised ones."""


class SmallModel(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self._ids = {word: number for number, word in enumerate(shape.vocabulary, 1)}
        self.pictures = _reference_tower(shape) if shape.reference else _tower(shape)
        self.words = nn.EmbeddingBag(len(self._ids) + 1, shape.dimensions, padding_idx=0)
        self.text_projection = nn.Linear(shape.dimensions, shape.dimensions)

    def picture_features(self, pixels: Tensor) -> Tensor:
        """From 8-bit pictures, as pictures by 3 by rows by columns."""
        x = pixels.float() / 127.5 - 1
        x = x.mean(1, keepdim=True) if self.shape.channels == 1 else x
        features: Tensor = self.pictures(x.contiguous(memory_format=torch.channels_last))
        return features

    def text_features(self, ids: Tensor) -> Tensor:
        features: Tensor = self.text_projection(self.words(ids))
        return features

    def word_ids(self, texts: Sequence[str]) -> Tensor:
        """Padded with zeros. Unknown words are left out, and a plural counts as its singular."""
        rows = [list(filter(None, map(self._id_of, words_of(text)))) or [0] for text in texts]
        return nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)

    def save(self, directory: Path, scale: float, shortens: bool) -> None:
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        save_file(weights, directory / _WEIGHTS)
        write_trained(directory, "small", scale=scale, shortens=shortens, shape=asdict(self.shape))

    def _id_of(self, word: str) -> int | None:
        forms = (word, word.removesuffix("s"), word.removesuffix("es"))
        return next((self._ids[form] for form in forms if form in self._ids), None)


class SmallEncoder(Encoder):
    def __init__(self, directory: Path) -> None:
        torch.set_num_threads(1)  # One small picture is not worth waking more.
        about = read_trained(directory)
        shape = Shape(**about["shape"])
        self._model = SmallModel(shape).eval()
        self._model.load_state_dict(load_file(directory / _WEIGHTS))
        self.fit = Fit("squash", shape.side)
        self.dimensions, self.scale, self.shortens = (
            shape.dimensions,
            about["scale"],
            about["shortens"],
        )
        self.space = small_encoder_space(directory, shape.side)

    @torch.inference_mode()
    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        pixels = torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2)
        return unit(self._model.picture_features(pixels).numpy())

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        ids = self._model.word_ids(texts)
        for text, row in zip(texts, ids, strict=True):
            if not row.any():
                known = sorted(self._model.shape.vocabulary, key=len, reverse=True)[:8]
                raise UnknownWordsError(
                    f"This encoder knows none of the words in {text[:80]!r}. Use words from its "
                    f"training captions, such as: {', '.join(known)}."
                )
        return unit(self._model.text_features(ids).numpy())


def _tower(shape: Shape) -> nn.Module:
    def block(inputs: int, outputs: int, pool: bool = False) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        # Pooling first leaves a quarter of the values to normalise.
        return [convolution, *[nn.MaxPool2d(2)] * pool, nn.BatchNorm2d(outputs), nn.ReLU(True)]

    return nn.Sequential(
        *block(shape.channels, 32, pool=True),
        *block(32, 48),
        *block(48, 64, pool=True),
        *block(64, 96),
        nn.Flatten(),
        nn.Dropout(0.25),
        nn.Linear(96 * (shape.side // 4) ** 2, 192, bias=False),
        nn.BatchNorm1d(192),
        nn.ReLU(True),
        nn.Linear(192, shape.dimensions),
    )


def _reference_tower(shape: Shape) -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(shape.channels, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        nn.Flatten(),
        nn.Linear(32 * (shape.side // 4) ** 2, shape.dimensions),
    )
