"""The table of the reference experiment, which `--preset reference` reproduces."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from indexer.encoders.torch.small import SmallModel
from indexer.training.examples import FASHION_CLASSES
from indexer.training.recipes import TEMPLATES
from indexer.training.validation_metrics import SplitScores

LEFT_OUT = "sneaker"

_ENDS = 20


@torch.no_grad()
def table(
    model: SmallModel,
    history: Tensor,
    before: SplitScores,
    after: SplitScores,
    without: SplitScores,
) -> dict[str, float]:
    """All measured on the test split. `without` is the run that saw no sneakers."""
    loss, floor = history.cpu().T
    by_class, heat = after.by_caption(after.correct), after.by_caption(after.cosines)
    figures = {
        "accuracy before training": before.correct.mean(),
        f"loss, first {_ENDS} steps": loss[:_ENDS].mean(),
        f"loss, last {_ENDS} steps": loss[-_ENDS:].mean(),
        "loss, floor": floor.mean(),
        "accuracy after training": after.correct.mean(),
        f"easiest class ({FASHION_CLASSES[by_class.argmax()]})": by_class.max(),
        f"hardest class ({FASHION_CLASSES[by_class.argmin()]})": by_class.min(),
    }
    for template in TEMPLATES:
        ids = model.word_ids([template.format(name) for name in FASHION_CLASSES])
        texts = normalize(model.text_features(ids.to(history.device))).cpu()
        figures[f"accuracy with '{template}'"] = replace(
            after, caption_vectors=texts
        ).correct.mean()
    sneakers = without.by_caption(without.correct)[FASHION_CLASSES.index(LEFT_OUT)]
    figures |= {
        "cosine of a class with its own description": heat.diagonal().mean(),
        "cosine of a class with the others": heat[~torch.eye(len(heat), dtype=torch.bool)].mean(),
        f"precision@{after.depth}, mean": after.precision.mean(),
        f"precision@{after.depth}, worst class": after.precision.min(),
        "trained without sneakers: accuracy": without.correct.mean(),
        "trained without sneakers: accuracy on sneakers": sneakers,
    }
    return {name: float(value) for name, value in figures.items()}
