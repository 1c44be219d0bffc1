"""How a picture is brought to the size that an encoder takes."""

from dataclasses import dataclass
from math import ceil
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from indexer.media.picture import Picture


@dataclass(frozen=True)
class Fit:
    way: Literal["squash", "crop", "patches", "within"] = "squash"
    """To a square; to its middle square; to a whole number of patches; or in its own shape."""

    side: int = 224
    """Of the square. For patches, of the square that has as many."""

    resample: int = Image.Resampling.BILINEAR.value
    shortest: int = 0
    """Before a crop, the length of the shorter side."""

    patch: int = 0

    def apply(self, picture: Picture) -> NDArray[np.uint8]:
        if self.way == "within":
            return np.asarray(picture.within(self.side))
        size = self._patches(picture.size) if self.way == "patches" else (self.side, self.side)
        box = self._middle(picture.size) if self.way == "crop" else (0, 0, 1, 1)
        return np.asarray(picture.resized(size, Image.Resampling(self.resample), box))

    def _middle(self, size: tuple[int, int]) -> tuple[float, float, float, float]:
        """What transformers keeps when it resizes and then crops, as fractions of the picture."""
        width, height = (max(self.side, int(self.shortest * side / min(size))) for side in size)
        x, y = (width - self.side) // 2, (height - self.side) // 2
        return x / width, y / height, (x + self.side) / width, (y + self.side) / height

    def _patches(self, size: tuple[int, int]) -> tuple[int, int]:
        """The largest grid of the picture's own shape that has no more patches than allowed."""
        most = (self.side // self.patch) ** 2
        grids = [(n, ceil(n * size[1] / size[0])) for n in range(1, most + 1)]
        grids += [(ceil(n * size[0] / size[1]), n) for n in range(1, most + 1)]
        thinnest = (most, 1) if size[0] > size[1] else (1, most)
        allowed = (grid for grid in grids if grid[0] * grid[1] <= most)
        across, down = max(allowed, key=sum, default=thinnest)
        return across * self.patch, down * self.patch
