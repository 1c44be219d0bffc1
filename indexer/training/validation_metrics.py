"""How well towers match pictures that they were not trained on with their captions."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from indexer.training.examples import Examples
from indexer.training.towers import Towers

_DEEPEST = 100


@dataclass(frozen=True)
class SplitScores:
    pictures: Tensor
    captions: Tensor
    """Their numbers; the rows and the columns of what follows."""

    picture_vectors: Tensor
    caption_vectors: Tensor
    right: Tensor

    @property
    def cosines(self) -> Tensor:
        return self.picture_vectors @ self.caption_vectors.T

    @property
    def correct(self) -> Tensor:
        """For each picture, whether its nearest caption describes it."""
        return self.right.gather(1, self.cosines.argmax(1, keepdim=True))[:, 0].float()

    @property
    def depth(self) -> int:
        """100, or the most results that could all be right for every caption."""
        return min(_DEEPEST, int(self.right.sum(0).min()))

    @property
    def precision(self) -> Tensor:
        """For each caption, at `depth`."""
        return self.right.gather(0, self.cosines.topk(self.depth, 0).indices).float().mean(0)

    def by_caption(self, values: Tensor) -> Tensor:
        """The mean of the pictures' values, or rows of them, for each caption."""
        return (self.right / self.right.sum(0)).T @ values

    def figures(self) -> dict[str, float]:
        return {
            "accuracy": float(self.correct.mean()),
            f"precision@{self.depth}": float(self.precision.mean()),
        }


@torch.no_grad()
def measure(towers: Towers, examples: Examples, pairs: Tensor) -> SplitScores:
    towers.eval()
    pictures, captions = pairs[:, 0].unique(), pairs[:, 1].unique()
    features = torch.cat([towers.of_pictures(part).cpu() for part in pictures.split(64)])
    texts = towers.of_sentences(examples.sentence(captions)).cpu()
    right = examples.describes(pictures, captions)
    return SplitScores(pictures, captions, normalize(features), normalize(texts), right)
