"""From an encoder's source to the fastest way of running it on this machine."""

import logging
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock
from pebble import ProcessExpired
from safetensors.numpy import load_file

from indexer.encoders.batching import Batching
from indexer.encoders.gemini import GeminiEncoder
from indexer.encoders.protocol import Encoder
from indexer.encoders.sources import GEMINI, TRAINED, Source, read_trained
from indexer.encoders.torch import isolated
from indexer.encoders.torch.isolated import IsolatedEncoder
from indexer.encoders.wrappers import ADAPTER, Adapted, Shortened
from indexer.errors import LikenessError, UnavailableError
from indexer.system.processes import close_pool, process_pool
from indexer.system.resources import gpu_device

log = logging.getLogger(__name__)

BASE = "base"
"""Where a tuned model keeps the model under it, unless that one is on the hub."""


def load_encoder(
    source: Source, cache: Path, workers: int | None = None, gpu: bool = False
) -> Encoder:
    """Load an encoder, downloading and tuning it first if this machine has not yet.

    For queries, each picture gets all cores. For indexing, each of `workers` gets one, unless
    `gpu` allows a GPU and there is one.
    """
    encoder = _load(source, cache, workers, gpu_device() if gpu else None)
    try:
        return Shortened(encoder, source.dimensions) if source.dimensions else encoder
    except LikenessError:
        encoder.close()
        raise


def _load(source: Source, cache: Path, workers: int | None, device: str | None) -> Encoder:
    if source.remote:
        return GeminiEncoder(source.name.removeprefix(GEMINI))
    if not device and (exported := _exported(source, cache, workers)):
        return exported
    files = source.files()
    if (files / TRAINED).exists():
        return _trained(files, cache, workers, gpu=bool(device))
    if (files / "modules.json").exists():
        return IsolatedEncoder(isolated.SENTENCE_TRANSFORMER, files)
    if device:
        try:
            return Batching(IsolatedEncoder(isolated.HALF, files, device))
        except LikenessError as error:
            log.warning("The GPU cannot be used (%s), so the processor will embed.", error)
    if find_spec("openvino"):
        _export(source, cache)
    return _exported(source, cache, workers) or IsolatedEncoder(isolated.REFERENCE, files)


def _trained(files: Path, cache: Path, workers: int | None, gpu: bool) -> Encoder:
    about = read_trained(files)
    if about["kind"] == "small":
        return IsolatedEncoder(isolated.SMALL, files)
    base = about["base"]
    directory = str(files / BASE) if (files / BASE).is_dir() else None
    source = Source(base["name"], base["revision"], directory, base["dimensions"])
    if source.remote:
        raise LikenessError(f"{files} names a remote service, which a directory may not choose.")
    residual = load_file(files / ADAPTER)["residual"]
    return Adapted(
        load_encoder(source, cache, workers, gpu), residual, about["scale"], about["shortens"]
    )


def _exported(source: Source, cache: Path, workers: int | None) -> Encoder | None:
    """The tuned path, if this machine has an export that OpenVINO runs rightly."""
    if find_spec("openvino") is None:
        return None
    from indexer.encoders.openvino.runtime import (
        TORCH,
        OpenVinoEncoder,
        export_directory,
        manifest_of,
    )

    directory = export_directory(cache, source)
    manifest = manifest_of(directory)
    if manifest is None or TORCH in manifest["formats"].values():
        return None
    return OpenVinoEncoder(directory, manifest, workers)


def _export(source: Source, cache: Path) -> None:
    from indexer.encoders.openvino.runtime import export_directory, manifest_of

    directory = export_directory(cache, source)
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{directory}.lock"):
        if manifest_of(directory):
            return
        log.info("Tuning the model for this processor. This happens once, and takes a minute.")
        pool = process_pool(1)
        try:
            formats = pool.schedule(_export_with_torch, [source.files(), directory]).result()
        except (OSError, ProcessExpired) as error:
            raise UnavailableError(
                f"Could not write the tuned model to {directory} ({error}). It needs 1 GB of free "
                "disk and, once, 3 GB of memory."
            ) from None
        finally:
            close_pool(pool)
    log.info(
        "Photos will be embedded in %s, sentences in %s.", formats["indexing"], formats["text"]
    )


def _export_with_torch(model: Path, directory: Path) -> dict[str, str]:
    from indexer.encoders.openvino.export import export

    return export(model, directory)
