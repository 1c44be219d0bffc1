"""The reference's picture tower in half precision, for a GPU. Importing this imports torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from indexer.encoders.protocol import Pixels, unit
from indexer.encoders.samples import agrees, sample_pictures
from indexer.encoders.torch.reference import ReferenceEncoder
from indexer.errors import LikenessError

_BATCH = 128


class GpuEncoder(ReferenceEncoder):
    def __init__(self, model: Path, device: str) -> None:
        """Refuses a device on which it does not give the reference's vectors."""
        super().__init__(model)
        self.batch = _BATCH
        self._device = device
        samples = sample_pictures("check", self.fit)
        expected = unit(super().picture_outputs(samples).pooler_output.detach().numpy())
        try:
            for name, part in self.model.named_children():
                if name.startswith("vis"):  # The text side is most of the weights, and stays.
                    part.to(device, torch.float16)
            self._mean, self._deviation = (
                torch.tensor(values, device=device).view(3, 1, 1)
                for values in (self.processor.image_mean, self.processor.image_std)
            )
            found = self.embed_pictures([*samples] * (1 if device == "cpu" else _BATCH // 4))
        except (RuntimeError, AssertionError) as error:  # A torch without CUDA asserts.
            raise LikenessError(str(error).partition("\n")[0]) from None
        if not agrees(found[: len(samples)], expected):
            raise LikenessError("its half precision does not give the reference's vectors")

    def picture_outputs(self, pictures: Sequence[Pixels]) -> Any:
        if self.fit.way == "patches":  # Each has its own shape, which the processor pads.
            inputs = dict(self.picture_inputs(pictures).to(self._device, torch.float16))
        else:  # As bytes: a quarter as much to send, and the processor is spared the arithmetic.
            pixels = torch.from_numpy(np.stack(pictures)).to(self._device).permute(0, 3, 1, 2)
            inputs = {"pixel_values": ((pixels / 255 - self._mean) / self._deviation).half()}
        return self.model.get_image_features(**inputs)
