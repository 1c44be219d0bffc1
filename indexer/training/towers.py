"""What can be trained: both towers from nothing, or a little of a pretrained encoder."""

import shutil
from abc import ABC, abstractmethod
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.functional import normalize
from torchvision.transforms import v2

from indexer.encoders.loading import BASE
from indexer.encoders.protocol import Encoder
from indexer.encoders.sources import Source, resolve, write_trained
from indexer.encoders.torch.reference import ReferenceEncoder
from indexer.encoders.torch.small import Shape, SmallModel, words_of
from indexer.encoders.wrappers import ADAPTER
from indexer.jobs.progress import ProgressCallback
from indexer.media.preprocessing import Fit
from indexer.training.examples import Examples
from indexer.training.recipes import Recipe

_TUNED_BLOCKS = 2
_PICTURE_RATE = 0.05  # Of the adapter's rate: pretrained weights need only a nudge.


class Towers(nn.Module, ABC):
    """Features of a training set's pictures and sentences, by their numbers."""

    dimensions: int
    start_scale = 1 / 0.07

    @abstractmethod
    def of_pictures(self, numbers: Tensor) -> Tensor: ...

    @abstractmethod
    def of_sentences(self, numbers: Tensor) -> Tensor: ...

    @abstractmethod
    def save(self, directory: Path, scale: float, shortens: bool) -> None: ...

    def groups(self, rate: float) -> list[dict[str, Any]]:
        """The optimiser's parameter groups."""
        return [
            {"params": [weight for weight in self.parameters() if weight.requires_grad], "lr": rate}
        ]

    def penalty(self) -> Tensor | float:
        """How far training has moved from the pretrained encoder, for the penalty."""
        return 0.0


class FromScratch(Towers):
    def __init__(
        self, examples: Examples, recipe: Recipe, reference: bool, on_progress: ProgressCallback
    ) -> None:
        super().__init__()
        pixels = examples.pictures.all_pixels(Fit("squash", recipe.side), on_progress)
        self._pixels = torch.from_numpy(pixels).permute(0, 3, 1, 2)
        # The reference experiment knows every class's name, even that of one it never sees.
        trained_captions = (
            torch.arange(len(examples.captions)) if reference else examples.training[:, 1].unique()
        )
        sentences = examples.sentence(
            trained_captions[:, None], torch.arange(len(examples.templates))
        )
        words = {word for n in sentences.ravel() for word in words_of(examples.sentences[n])}
        channels = 1 if (pixels[..., :2] == pixels[..., 1:]).all() else 3
        self.dimensions = recipe.dimensions
        self.model = SmallModel(
            Shape(sorted(words), recipe.side, channels, self.dimensions, reference)
        )
        self._word_ids = self.model.word_ids(examples.sentences)
        mirror = 0.5 * words.isdisjoint({"left", "right"})
        steps = [
            v2.RandomHorizontalFlip(mirror),
            v2.RandomCrop(recipe.side, 1, padding_mode="edge"),
        ]
        self._augment = v2.Compose(steps) if recipe.augment else None

    def of_pictures(self, numbers: Tensor) -> Tensor:
        pixels = self._pixels[numbers]
        if self.training and self._augment:  # A transform treats all that it is given alike.
            pixels = torch.cat([self._augment(part) for part in pixels.chunk(4)])
        return self.model.picture_features(pixels.to(self.model.words.weight.device))

    def of_sentences(self, numbers: Tensor) -> Tensor:
        return self.model.text_features(self._word_ids[numbers].to(self.model.words.weight.device))

    def save(self, directory: Path, scale: float, shortens: bool) -> None:
        self.model.save(directory, scale, shortens)


class TextSide(Towers):
    """Learns `t + R t` for each text vector `t`. Pictures keep their vectors, and their space."""

    def __init__(
        self, examples: Examples, base: Encoder, source: Source, on_progress: ProgressCallback
    ) -> None:
        super().__init__()
        self._source = source
        self.dimensions, self.start_scale = base.dimensions, base.scale
        self._pictures = torch.from_numpy(examples.pictures.vectors(base, on_progress))
        texts = []
        for start in range(0, len(examples.sentences), 32):
            texts.append(torch.from_numpy(base.embed_texts(examples.sentences[start : start + 32])))
            on_progress(start + len(texts[-1]), len(examples.sentences))
        self._texts = torch.cat(texts)
        self.residual = nn.Parameter(torch.zeros(base.dimensions, base.dimensions))

    def of_pictures(self, numbers: Tensor) -> Tensor:
        return self._pictures[numbers].to(self.residual.device)

    def of_sentences(self, numbers: Tensor) -> Tensor:
        distinct, places = numbers.unique(return_inverse=True)
        texts = self._texts[distinct].to(self.residual.device)
        adapted: Tensor = (texts + texts @ self.residual.T)[places]
        return adapted

    def penalty(self) -> Tensor:
        return self.residual.square().sum()

    def save(self, directory: Path, scale: float, shortens: bool) -> None:
        save_file({"residual": self.residual.detach().cpu()}, directory / ADAPTER)
        shutil.rmtree(directory / BASE, ignore_errors=True)
        base = asdict(self._save_base(directory / BASE))
        del base["directory"]
        write_trained(directory, "adapted", scale=scale, shortens=shortens, base=base)

    def _save_base(self, directory: Path) -> Source:
        return self._source.copied_to(directory)


class BothSides(TextSide):
    """Also tunes the picture tower's last blocks and head, which makes a new space."""

    def __init__(
        self, examples: Examples, base: Encoder, source: Source, on_progress: ProgressCallback
    ) -> None:
        super().__init__(examples, base, source, on_progress)
        self._files = examples.pictures
        self._reference = ReferenceEncoder(source.files())
        self.model = self._reference.model.requires_grad_(False)
        tower = self.model.vision_model
        last = [tower.post_layernorm, *tower.encoder.layers[-_TUNED_BLOCKS:]]
        for part in [*last, getattr(tower, "head", None) or self.model.visual_projection]:
            part.requires_grad_(True)

    def of_pictures(self, numbers: Tensor) -> Tensor:
        pixels = self._files.pixels(numbers.tolist(), self._reference.fit)
        return normalize(self._reference.picture_features(pixels), dim=1)

    def groups(self, rate: float) -> list[dict[str, Any]]:
        tuned = [weight for weight in self.model.parameters() if weight.requires_grad]
        return [
            {"params": [self.residual], "lr": rate},
            {"params": tuned, "lr": rate * _PICTURE_RATE},
        ]

    def _save_base(self, directory: Path) -> Source:
        for part in (self.model, self._reference.tokenizer, self._reference.processor):
            part.save_pretrained(directory)
        for pieces in self._source.files().glob("*.model"):
            shutil.copyfile(pieces, directory / pieces.name)
        return replace(self._source, revision=resolve(str(directory)).revision)
