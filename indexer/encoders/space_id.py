"""Names a space after what decides a picture's vector."""

import hashlib
from collections.abc import Mapping

import torch


def space_of(weights: Mapping[str, torch.Tensor], *preprocessing: object) -> str:
    digest = hashlib.sha256(repr(preprocessing).encode())
    for name in sorted(weights):
        digest.update(weights[name].detach().float().cpu().contiguous().numpy().tobytes())
    return digest.hexdigest()[:16]


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
