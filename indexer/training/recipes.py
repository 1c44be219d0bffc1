"""The settings of a training run."""

from dataclasses import dataclass
from typing import Literal

TEMPLATES = (
    "a photo of a {}",
    "a picture of a {}",
    "an image showing a {}",
    "a {} on a plain background",
    "{}",
)


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch: int
    rate: float
    temperature: float | None = 0.07
    """Where it starts. None takes the pretrained encoder's."""

    learn_temperature: bool = True
    loss: Literal["infonce", "sigmoid"] = "infonce"
    false_negatives: bool = True
    """Whether any caption that describes a picture counts as right for it."""

    hard_negatives: int = 0
    matryoshka: tuple[int, ...] = ()
    one_cycle: bool = True
    weight_decay: float = 0.0
    penalty: float = 0.0
    """On the squares of the text adapter's weights."""

    augment: bool = False
    templates: tuple[str, ...] = TEMPLATES
    """The sentences that a class's name is put into."""

    seed: int = 0
    validation: float = 0.1
    side: int = 32
    dimensions: int = 64


FROM_SCRATCH = Recipe(steps=3600, batch=128, rate=4e-3, weight_decay=0.05, augment=True)
TEXT_SIDE = Recipe(steps=400, batch=256, rate=5e-4, temperature=None, penalty=0.02)
BOTH_SIDES = Recipe(steps=200, batch=32, rate=3e-4, temperature=None, penalty=0.02)
REFERENCE = Recipe(
    steps=400,
    batch=128,
    rate=3e-3,
    temperature=0.1,
    learn_temperature=False,
    false_negatives=False,
    one_cycle=False,
    templates=TEMPLATES[:4],
    validation=0,
    dimensions=32,
)
