"""From an encoder's source to the fastest way of running it on this machine."""

import functools
import logging
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

from indexer.encoders.batching import Batching
from indexer.encoders.checkpoint import Checkpoint
from indexer.encoders.gemini import GeminiEncoder
from indexer.encoders.hub import downloaded
from indexer.encoders.protocol import Encoder
from indexer.encoders.sources import DEFAULT, GEMINI, TRAINED, Source, read_trained
from indexer.encoders.torch import isolated, require_torch
from indexer.encoders.torch.isolated import IsolatedEncoder
from indexer.encoders.wrappers import ADAPTER, Adapted, Shortened
from indexer.errors import LikenessError, UnavailableError, missing_extra
from indexer.system.processes import ChildDiedError, ChildProcess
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


def exported_encoder(source: Source, cache: Path) -> Encoder | None:
    """The encoder for queries, if it runs from its own export and this machine has made that."""
    manifest = None if source.remote else _manifest(source, cache)
    return load_encoder(source, cache) if manifest and "unsupported" not in manifest else None


@functools.cache
def gives_regions(source: Source) -> bool:
    """Without loading or downloading the encoder. One whose files are missing may."""
    if source.remote or source == DEFAULT:
        return not source.remote
    files = Path(source.directory) if source.directory else downloaded(source.name, source.revision)
    try:
        if files and (files / TRAINED).exists():
            about = read_trained(files)
            return about["kind"] != "small" and gives_regions(_base_of(files, about))
        return not files or (
            not (files / "modules.json").exists() and Checkpoint(files).has_regions
        )
    except LikenessError:
        return False


def _load(source: Source, cache: Path, workers: int | None, device: str | None) -> Encoder:
    if source.remote:
        return GeminiEncoder(source.name.removeprefix(GEMINI))
    manifest = _manifest(source, cache)
    if not device and manifest and "unsupported" not in manifest:
        return _exported(source, cache, manifest, workers)
    files = source.files()
    if (files / TRAINED).exists():
        return _trained(files, cache, workers, gpu=bool(device))
    if (files / "modules.json").exists():
        if not find_spec("sentence_transformers"):
            raise missing_extra("sentence-transformers", f"The encoder {source.name}")
        return IsolatedEncoder(isolated.SENTENCE_TRANSFORMER, files)
    if device:
        try:
            require_torch("A GPU")
            return Batching(IsolatedEncoder(isolated.HALF, files, device))
        except LikenessError as error:
            log.warning("The GPU cannot be used, so the processor will embed. (%s)", error)
    manifest = manifest or _export(source, cache)
    if "unsupported" not in manifest:
        return _exported(source, cache, manifest, workers)
    require_torch(f"The encoder {source.name} ({manifest['unsupported']})")
    return IsolatedEncoder(isolated.REFERENCE, files)


def _trained(files: Path, cache: Path, workers: int | None, gpu: bool) -> Encoder:
    about = read_trained(files)
    if about["kind"] == "small":
        require_torch("An encoder that was trained from nothing")
        return IsolatedEncoder(isolated.SMALL, files)
    residual = load_file(files / ADAPTER)["residual"]
    base = load_encoder(_base_of(files, about), cache, workers, gpu)
    return Adapted(base, residual, about["scale"], about["shortens"])


def _base_of(files: Path, about: dict[str, Any]) -> Source:
    base = about["base"]
    directory = str(files / BASE) if (files / BASE).is_dir() else None
    source = Source(base["name"], base["revision"], directory, base["dimensions"])
    if source.remote:
        raise LikenessError(f"{files} names a remote service, which a directory may not choose.")
    return source


def _manifest(source: Source, cache: Path) -> dict[str, Any] | None:
    """Of this machine's export, if it has been made."""
    from indexer.encoders.openvino.runtime import export_directory, manifest_of

    return manifest_of(export_directory(cache, source))


def _exported(
    source: Source, cache: Path, manifest: dict[str, Any], workers: int | None
) -> Encoder:
    from indexer.encoders.openvino.runtime import OpenVinoEncoder, export_directory

    return OpenVinoEncoder(export_directory(cache, source), manifest, workers)


def _export(source: Source, cache: Path) -> dict[str, Any]:
    """In a child process, which gives all of its memory back."""
    from filelock import FileLock

    from indexer.encoders.openvino.export import export
    from indexer.encoders.openvino.runtime import export_directory, manifest_of

    directory = export_directory(cache, source)
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{directory}.lock"):
        if manifest := manifest_of(directory):
            return manifest
        log.info("Tuning the model for this processor. This happens once, and takes a minute.")
        try:
            with closing(ChildProcess()) as child:
                manifest = child.run(export, source.files(), directory)
        except (OSError, MemoryError, ChildDiedError) as error:
            reason = str(error) or "it ran out of memory, or was killed"
            raise UnavailableError(
                f"Could not write the tuned model to {directory} ({reason}). The default one needs "
                "1 GB of free disk and, once, 1.5 GB of memory."
            ) from None
    if formats := manifest.get("formats"):
        log.info(
            "Photos will be embedded in %s, sentences in %s.", formats["indexing"], formats["text"]
        )
    return manifest
