"""Published models: which revision we use, and how its files get onto the machine."""

import json
import logging
import os
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open

from indexer.encoders.weights import PICKLED, SAFETENSORS
from indexer.errors import LikenessError, UnavailableError

log = logging.getLogger(__name__)

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Read when the hub client is imported.

DEFAULT_ENCODER = "google/siglip2-base-patch16-224"
DEFAULT_REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
BEST_ENCODER = "google/siglip2-large-patch16-256"
BEST_REVISION = "787800c8990e6f058423089178e718139608408c"
FAST_ENCODER = "google/siglip2-base-patch32-256"

# Gigabytes to download, and of disk together with the tuned model.
_GIGABYTES = {DEFAULT_ENCODER: (1.5, 2.5), FAST_ENCODER: (1.5, 2.5), BEST_ENCODER: (3.6, 5)}
_REFUSALS = (401, 403)
_SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHTS = [SAFETENSORS, PICKLED]  # The first of these that a model has.


def downloaded(name: str, revision: str | None) -> Path | None:
    """What this machine has of a model, without the network."""
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        return Path(
            snapshot_download(
                name, revision=revision, local_files_only=True, allow_patterns=_SETTINGS
            )
        )
    return None


def revision_of(name: str) -> str:
    """The one that this machine has, or else the newest, which is then downloaded."""
    with suppress(OSError, ValueError):  # Checking the files would take a second; `fetch` will.
        if (cached := downloaded(name, None)) and _has_weights(cached):
            return cached.name
    return fetch(name, None).name


def fetch(name: str, revision: str | None) -> Path:
    """A model's directory, named for its revision. Uses the network only if it must."""
    from huggingface_hub import errors, snapshot_download

    with suppress(OSError):
        cached = downloaded(name, revision)
        for damaged in list(filter(_is_damaged, cached.rglob("*") if cached else [])):
            damaged.resolve().unlink(missing_ok=True)
            damaged.unlink(missing_ok=True)
            cached = None
        if cached and _has_weights(cached):
            return cached
    download, disk = _GIGABYTES.get(name, (None, None))
    log.info("Downloading %s%s. This happens once.", name, f" ({download} GB)" if download else "")
    try:
        # The weights come last, so that having them means having everything.
        model = Path(snapshot_download(name, revision=revision, allow_patterns=_SETTINGS))
        for pattern in _WEIGHTS:
            lacking = [path for path in _weight_folders(model) if not _holds_weights(model / path)]
            patterns = [(path / pattern).as_posix() for path in lacking]
            if patterns:
                snapshot_download(name, revision=revision, allow_patterns=patterns)
            if _has_weights(model):
                return model
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise LikenessError(
            f"{name} is neither a directory nor a model that huggingface.co lets you download. "
            "Check its spelling."
        ) from None
    except Exception as error:  # The client raises its own, its HTTP library's and the system's.
        raise UnavailableError(_why_not_downloaded(name, disk, error.__cause__ or error)) from None
    raise LikenessError(f"{name} has no weights in a format that we read. Choose another encoder.")


def _why_not_downloaded(name: str, gigabytes: float | None, error: BaseException) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in _REFUSALS:
        return (
            f"Could not download the model {name}: huggingface.co, or a proxy on the way to it, "
            f"refused (HTTP {status}). Choose another encoder, or download this one elsewhere and "
            "give its directory to --encoder. If the model needs a login, set HF_TOKEN."
        )
    return (
        f"Could not download the model {name} from huggingface.co. The first run needs the network "
        f"and {f'{gigabytes} GB of' if gigabytes else 'enough'} free disk; check both and run the "
        f"command again. ({error})"
    )


def _is_damaged(file: Path) -> bool:
    """The hub's client trusts its cache, even a file that was cut short."""
    try:
        if file.suffix == ".json":
            json.loads(file.read_bytes())
        elif file.suffix == ".safetensors":
            with safe_open(file, "numpy"):
                pass
    except (OSError, ValueError, SafetensorError):
        return True
    return False


def _weight_folders(model: Path) -> list[Path]:
    """A sentence-transformers model keeps weights with each module that has any."""
    if not (model / "modules.json").exists():
        return [Path()]
    modules = json.loads((model / "modules.json").read_bytes())
    layers = [module for module in modules[1:] if module["type"].endswith(("Dense", "LayerNorm"))]
    return [Path(module["path"]) for module in (modules[0], *layers)]


def _has_weights(model: Path) -> bool:
    return all(_holds_weights(model / path) for path in _weight_folders(model))


def _holds_weights(model: Path) -> bool:
    shards = list(model.glob("model-*-of-*.safetensors"))
    if shards:
        return len(shards) == int(shards[0].stem.rpartition("-")[2])
    return any(any(model.glob(pattern)) for pattern in _WEIGHTS)
