"""Where an encoder comes from: the hub, a directory or a service. A library remembers one."""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from indexer.encoders.hub import (
    BEST_ENCODER,
    BEST_REVISION,
    DEFAULT_ENCODER,
    DEFAULT_REVISION,
    FAST_ENCODER,
    fetch,
    revision_of,
)
from indexer.errors import LikenessError
from indexer.system.atomic_write import flush, replacing

GEMINI = "gemini:"
TRAINED = "likeness.json"
TRAINED_FORMAT = 1

_ALIASES = {"fast": FAST_ENCODER, "default": DEFAULT_ENCODER, "best": BEST_ENCODER}
_MARKERS = (TRAINED, "modules.json", "config.json")
_NOT_THE_MODEL = ("report.html", "metrics.json", "checkpoint.safetensors", ".*")


@dataclass(frozen=True)
class Source:
    name: str
    """As the user gave it."""

    revision: str | None = None
    """A hub commit, or a digest of a directory's files."""

    directory: str | None = None
    dimensions: int | None = None
    """The length that its vectors are cut to, if they are."""

    @property
    def remote(self) -> bool:
        return self.name.startswith(GEMINI)

    def files(self) -> Path:
        return Path(self.directory) if self.directory else fetch(self.name, self.revision)

    def copied_to(self, directory: Path) -> "Source":
        """With its own copy of the files, if they are the user's to change."""
        if self.directory is None:
            return self
        if not directory.exists():
            partial = directory.with_name(f".{directory.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            for file in _model_files(Path(self.directory)):
                copy = partial / file.relative_to(self.directory)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
                flush(copy)
            partial.rename(directory)
        return replace(self, directory=str(directory))


DEFAULT = Source(DEFAULT_ENCODER, DEFAULT_REVISION)
BEST = Source(BEST_ENCODER, BEST_REVISION)
# Where matches end was measured on exactly these weights.
_PINNED = {source.name: source for source in (DEFAULT, BEST)}


def resolve(name: str, dimensions: int | None = None) -> Source:
    """Pin what the user named. A hub model is downloaded, unless its revision is fixed here."""
    path = Path(name).expanduser()
    if name.startswith(GEMINI):
        source = Source(name)
    elif name in _PINNED:
        source = _PINNED[name]
    elif path.is_dir():
        source = _directory(path.resolve())
    elif name.startswith(("/", ".", "~")) or path.exists():
        raise LikenessError(f"{name} is not a directory. Name a model's directory.")
    else:
        name = _ALIASES.get(name, name)
        source = _PINNED.get(name) or Source(name, revision_of(name))
    return replace(source, dimensions=dimensions)


def read_trained(directory: Path) -> dict[str, Any]:
    """What `likeness train` wrote about its model."""
    try:
        about: dict[str, Any] = json.loads((directory / TRAINED).read_bytes())
        newer = about["format"] > TRAINED_FORMAT
    except (ValueError, KeyError, TypeError):
        raise LikenessError(f"{directory / TRAINED} is damaged. Train the model again.") from None
    if newer:
        raise LikenessError(f"{directory} was trained by a newer Likeness. Upgrade to use it.")
    return about


def write_trained(directory: Path, kind: str, **about: object) -> None:
    """Call it last: it is what marks the directory as a model."""
    text = json.dumps(
        {"format": TRAINED_FORMAT, "kind": kind, **about}, indent=2, ensure_ascii=False
    )
    with replacing(directory / TRAINED) as file:
        file.write(text.encode())


def _directory(path: Path) -> Source:
    if not any((path / marker).exists() for marker in _MARKERS):
        raise LikenessError(
            f"{path} holds no encoder. Name a downloaded model, or the --out of a finished "
            "`likeness train`."
        )
    digest = hashlib.sha256()
    for file in _model_files(path):
        with file.open("rb") as stream:
            digest.update(os.fsencode(file.relative_to(path)))
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return Source(str(path), digest.hexdigest()[:16], str(path))


def _model_files(directory: Path) -> list[Path]:
    return sorted(
        file
        for file in directory.rglob("*")
        if file.is_file()
        and not any(
            Path(part).match(pattern)
            for part in file.relative_to(directory).parts
            for pattern in _NOT_THE_MODEL
        )
    )
