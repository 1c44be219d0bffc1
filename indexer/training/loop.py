"""The training loop. Each step's randomness comes from the seed and the step's number alone, so a
run that was interrupted ends with the same weights as one that was not.
"""

import logging
import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from indexer.encoders.torch.devices import best_device
from indexer.errors import LikenessError
from indexer.jobs.progress import ProgressCallback
from indexer.system.atomic_write import replacing
from indexer.training import losses
from indexer.training.examples import Examples
from indexer.training.recipes import Recipe
from indexer.training.towers import Towers

log = logging.getLogger(__name__)

CHECKPOINT = "checkpoint.safetensors"

_CHECKPOINT_SECONDS = 10
_MINED_FROM = 2048
_WARM_UP = 0.2
_LARGEST_SCALE = 200


class Learner(nn.Module):
    """The towers, the loss's own parameters, and the record of the run so far."""

    history: Tensor
    """The loss and its floor, for each step."""

    def __init__(self, towers: Towers, examples: Examples, recipe: Recipe) -> None:
        super().__init__()
        self.towers, self._examples, self._recipe = towers, examples, recipe
        scale = 1 / recipe.temperature if recipe.temperature else towers.start_scale
        learned = recipe.learn_temperature
        self.log_scale = nn.Parameter(torch.tensor(math.log(scale)), requires_grad=learned)
        self.bias = nn.Parameter(torch.tensor(-10.0), requires_grad=recipe.loss == "sigmoid")
        self.register_buffer("history", torch.full((recipe.steps, 2), torch.nan))
        self._training_captions = examples.training[:, 1].unique()

    @property
    def scale(self) -> Tensor:
        return self.log_scale.exp().clamp(max=_LARGEST_SCALE)

    def forward(self, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """A batch's loss, and its floor."""
        recipe, (numbers, captions) = self._recipe, pairs.T
        pictures = self.towers.of_pictures(numbers)
        if recipe.hard_negatives:
            captions = torch.cat([captions, self._hard_negatives(numbers, pictures)])
        same = self._examples.describes(numbers, captions).to(pictures.device)
        positive = same if recipe.false_negatives else losses.diagonal(same)

        def loss(s: Tensor) -> Tensor:
            if recipe.loss == "sigmoid":
                return losses.sigmoid_loss(s, positive, self.scale, self.bias)
            return losses.info_nce(s, positive, 1 / self.scale)

        lengths = [*recipe.matryoshka, self.towers.dimensions]
        has_floor = recipe.loss == "infonce" and not recipe.false_negatives
        total = losses.matryoshka(loss, pictures, self._text_features(captions), lengths)
        return total, losses.floor(same) * has_floor

    def _text_features(self, captions: Tensor) -> Tensor:
        # Where positives add up, the easiest wording in a batch would do all the learning.
        shape = (1,) if self._recipe.false_negatives else captions.shape
        templates = torch.randint(len(self._examples.templates), shape)
        return self.towers.of_sentences(self._examples.sentence(captions, templates))

    @torch.no_grad()
    def _hard_negatives(self, numbers: Tensor, pictures: Tensor) -> Tensor:
        bank = self._training_captions[torch.randperm(len(self._training_captions))[:_MINED_FROM]]
        s = losses.cosines(pictures, self._text_features(bank)).cpu()
        right = self._examples.describes(numbers, bank)
        mined: Tensor = bank[losses.hard_negatives(s, right, self._recipe.hard_negatives)]
        return mined


def fit(
    towers: Towers,
    examples: Examples,
    recipe: Recipe,
    checkpoint: Path,
    run: str,
    on_progress: ProgressCallback,
) -> Learner:
    """Train, going on from the checkpoint if it is of the run with this fingerprint."""
    learner = Learner(towers, examples, recipe).to(best_device()).train()
    own = {"params": [learner.log_scale, learner.bias], "lr": 10 * recipe.rate, "weight_decay": 0}
    optimiser = torch.optim.AdamW(
        [*towers.groups(recipe.rate), own], weight_decay=recipe.weight_decay
    )
    rates = [group["lr"] for group in optimiser.param_groups]
    start = _resume(learner, optimiser, checkpoint, run)
    due = time.monotonic() + _CHECKPOINT_SECONDS
    for step, batch in enumerate(_batches(examples.training, recipe)):
        if step < start:
            continue
        torch.manual_seed(recipe.seed * 1_000_003 + step)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * (
                _one_cycle((step + 0.5) / recipe.steps) if recipe.one_cycle else 1
            )
        loss, floor = learner(batch)
        if not loss.isfinite():
            raise LikenessError(f"Training diverged at step {step}. Try a lower --rate.")
        optimiser.zero_grad()
        (loss + recipe.penalty * towers.penalty()).backward()
        optimiser.step()
        learner.history[step] = torch.stack([loss.detach(), floor])
        if time.monotonic() > due:
            _save(learner, optimiser, checkpoint, run)
            due = time.monotonic() + _CHECKPOINT_SECONDS
        on_progress(step + 1, recipe.steps)
    return learner.eval()


def _batches(pairs: Tensor, recipe: Recipe) -> Iterator[Tensor]:
    size, random = min(recipe.batch, len(pairs)), np.random.default_rng(recipe.seed)
    waiting = torch.empty(0, dtype=torch.long)
    for _ in range(recipe.steps):
        if len(waiting) < size:
            waiting = torch.from_numpy(random.permutation(len(pairs)))
        yield pairs[waiting[:size]]
        waiting = waiting[size:]


def _one_cycle(progress: float) -> float:
    return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))


def _save(learner: Learner, optimiser: torch.optim.Optimizer, path: Path, run: str) -> None:
    frozen = {name for name, tensor in learner.named_parameters() if not tensor.requires_grad}
    tensors = {name: tensor for name, tensor in learner.state_dict().items() if name not in frozen}
    for number, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{number}/{name}": tensor for name, tensor in state.items()}
    on_processor = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as file:
        file.write(save(on_processor, {"run": run}))


def _resume(learner: Learner, optimiser: torch.optim.Optimizer, path: Path, run: str) -> int:
    """The number of steps already taken."""
    try:
        with safe_open(path, "pt") as file:
            same_run = file.metadata()["run"] == run
    except (FileNotFoundError, SafetensorError):
        return 0
    if not same_run:
        log.info("The checkpoint in %s is of other data or settings. Starting again.", path.parent)
        return 0
    tensors, saved = load_file(path), optimiser.state_dict()
    for key in [key for key in tensors if key.startswith("optimiser/")]:
        _, number, name = key.split("/")
        saved["state"].setdefault(int(number), {})[name] = tensors.pop(key)
    optimiser.load_state_dict(saved)
    learner.load_state_dict(tensors, strict=False)
    taken = int(learner.history[:, 0].isfinite().sum())
    log.info("Resuming at step %d.", taken)
    return taken
