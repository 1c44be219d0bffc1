"""What a run learns from and is measured on: pictures, captions, and which describes which."""

import gzip
import logging
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from indexer.datasets.captioned_files import TEST_SPLITS, Pair, ending_in, read_pairs
from indexer.encoders.protocol import canonical
from indexer.errors import LikenessError, NotFoundError
from indexer.ingest.directory_listing import photo_files_under
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from indexer.training.recipes import Recipe
from indexer.training.training_record import TrainingRecord
from indexer.training.training_set import Pictures

log = logging.getLogger(__name__)

FASHION_CLASSES = [
    *"t-shirt trouser pullover dress coat sandal shirt sneaker bag".split(),
    "ankle boot",
]
FASHION_SIDE = 28

_LEAST_TO_HOLD_OUT_FROM = 20
_MOST_HELD_OUT = 3000
_LONGEST_CLASS_NAME = 3


@dataclass(frozen=True)
class Examples:
    pictures: Pictures
    captions: list[str]
    training: Tensor
    """Rows of a picture's number and a caption's; so are the next two."""

    validation: Tensor
    test: Tensor
    """The data set's own test split, if it has one."""

    templates: tuple[str, ...]
    unused: frozenset[str]
    """The ids of labelled files that a limit or a left-out caption kept out of every split."""

    def record(self) -> TrainingRecord:
        ids = self.pictures.ids
        trained_on = frozenset(ids[number] for number in self.training[:, 0].tolist())
        return TrainingRecord(trained_on, self.unused.union(ids) - trained_on)

    @cached_property
    def sentences(self) -> list[str]:
        """Each caption in each template, in the order that `sentence` counts them."""
        return [
            template.replace("{}", caption)
            for caption in self.captions
            for template in self.templates
        ]

    def sentence(self, captions: Tensor, template: Tensor | int = 0) -> Tensor:
        return captions * len(self.templates) + template

    def describes(self, pictures: Tensor, captions: Tensor) -> Tensor:
        """For each of these pictures and each of these captions, whether they are a pair."""
        codes = pictures[:, None] * len(self.captions) + captions
        places = torch.searchsorted(self._codes, codes).clamp(max=len(self._codes) - 1)
        return self._codes[places] == codes

    @cached_property
    def _codes(self) -> Tensor:
        pairs = torch.cat([self.training, self.validation, self.test])
        return (pairs[:, 0] * len(self.captions) + pairs[:, 1]).sort().values


def is_fashion(source: Path) -> bool:
    return any(_fashion_file(source, "train-images-idx3-ubyte"))


def load_examples(
    library: Library, source: Path, recipe: Recipe, limit: int | None, leave_out: Collection[str]
) -> Examples:
    """`limit` caps the training pictures, validation included, and the test pictures."""
    sources, captions, pairs, test = (
        _read_fashion(source) if is_fashion(source) else _read_files(library, source)
    )
    random = np.random.default_rng(recipe.seed)
    if unknown := set(map(canonical, leave_out)) - set(captions):
        raise LikenessError(f"No picture has the caption {unknown.pop()!r}, so none is left out.")
    chosen = random.permutation(np.unique(pairs[:, 0]))[:limit]
    held = min(_MOST_HELD_OUT, round(len(chosen) * recipe.validation))
    if held and len(chosen) < _LEAST_TO_HOLD_OUT_FROM:
        log.info("With so few photos none is held out, so the figures are of the training photos.")
        held = 0
    left_out = pairs[
        np.isin(pairs[:, 1], [captions.index(canonical(caption)) for caption in leave_out]), 0
    ]
    parts = [
        pairs[np.isin(pairs[:, 0], np.setdiff1d(chosen[held:], left_out))],
        pairs[np.isin(pairs[:, 0], chosen[:held])],
        test[:limit],
    ]
    if len(np.unique(parts[0][:, 1])) < 2:
        raise LikenessError(
            f"Training needs at least two different captions. Add some to {source}."
        )
    used = np.unique(np.concatenate(parts)[:, 0])
    training, validation, testing = (
        torch.from_numpy(np.column_stack([np.searchsorted(used, part[:, 0]), part[:, 1]]))
        for part in parts
    )
    short = all(len(caption.split()) <= _LONGEST_CLASS_NAME for caption in captions)
    are_classes = short and len(pairs) >= 2 * len(captions)
    pictures = Pictures(library, [sources[number] for number in used])
    templates = recipe.templates if are_classes else ("{}",)
    labelled = frozenset(file[0] for file in sources if isinstance(file, tuple))
    unused = labelled.difference(pictures.ids)
    return Examples(pictures, captions, training, validation, testing, templates, unused)


def _read_files(library: Library, source: Path) -> tuple[Sequence[Any], list[str], Any, Any]:
    """Files with the same bytes are one picture, so that none is on both sides of the split."""
    numbers: dict[str, int] = {}
    sources: list[tuple[str, str]] = []
    captions: dict[str, int] = {}
    training, test = set[tuple[int, int]](), set[tuple[int, int]]()
    pairs = [_followed(library, pair) for pair in read_pairs(source) if pair.relevance > 0]
    for pair, path in _located(pairs, source):
        if (photo_id := photo_id_of(path)) not in numbers:
            numbers[photo_id] = len(sources)
            sources.append((photo_id, path))
        caption = captions.setdefault(canonical(pair.caption), len(captions))
        (test if pair.split in TEST_SPLITS else training).add((numbers[photo_id], caption))
    tested = {picture for picture, _ in test}
    training = {row for row in training if row[0] not in tested}
    training_rows, test_rows = (
        np.array(sorted(rows), int).reshape(-1, 2) for rows in (training, test)
    )
    return sources, list(captions), training_rows, test_rows


def _followed(library: Library, pair: Pair) -> Pair:
    """With the photo's present file, if its row has its id and the file has moved."""
    if pair.photo_id and not pair.file.is_file():
        with suppress(NotFoundError):
            return replace(pair, file=Path(library.original(pair.photo_id)))
    return pair


def _located(pairs: list[Pair], source: Path) -> list[tuple[Pair, str]]:
    """A file that is not where its row says may be in a folder beside the table."""
    by_name = defaultdict(list)
    if not all(pair.file.is_file() for pair in pairs):
        for path in photo_files_under(str(source.resolve().parent)):
            by_name[os.path.basename(path)].append(path)
    located = []
    for pair in pairs:
        paths = [str(pair.file)] if pair.file.is_file() else ending_in(pair, by_name)
        if len(paths) != 1:
            why = f"could be {paths[0]} or {paths[-1]}" if paths else "is not there"
            raise LikenessError(f"{source}: {pair.label} {why}. Correct its path.")
        located.append((pair, paths[0]))
    return located


def _read_fashion(source: Path) -> tuple[Sequence[Any], list[str], Any, Any]:
    def read(name: str, header: int) -> Any:
        files = _fashion_file(source, name)
        if not files:
            raise LikenessError(f"{source} lacks Fashion-MNIST's file {name}.gz.")
        data = files[0].read_bytes()
        return np.frombuffer(gzip.decompress(data) if files[0].suffix else data, np.uint8)[header:]

    splits = ("train", "t10k")
    try:
        images = np.concatenate([read(f"{split}-images-idx3-ubyte", 16) for split in splits])
        labels = [read(f"{split}-labels-idx1-ubyte", 8) for split in splits]
        pairs = np.column_stack([np.arange(sum(map(len, labels))), np.concatenate(labels)])
        pictures = list(images.reshape(len(pairs), FASHION_SIDE, FASHION_SIDE))
    except (EOFError, ValueError):
        raise LikenessError(f"The data set in {source} is damaged. Download it again.") from None
    return pictures, FASHION_CLASSES, pairs[: len(labels[0])], pairs[len(labels[0]) :]


def _fashion_file(source: Path, name: str) -> list[Path]:
    """As Debian and torchvision lay it out, packed or not."""
    places = (source, source / "raw", source / "FashionMNIST" / "raw")
    return [
        file for place in places for file in (place / f"{name}.gz", place / name) if file.is_file()
    ]
