"""Encoders that run on torch, which needs the `torch` extra and a process without FAISS."""

import os
from importlib.util import find_spec

from indexer.errors import missing_extra

# On a GPU, transformers would otherwise fetch kernels from the hub and run them.
os.environ["USE_HUB_KERNELS"] = "NO"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def require_torch(what: str) -> None:
    """Says how to install the extra, if `what` cannot run for lack of it. Imports nothing."""
    if not all(map(find_spec, ("torch", "torchvision", "transformers"))):
        raise missing_extra("torch", what)
