"""Making what was written outlast a power failure."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def flush(path: Path) -> None:
    """A file's bytes, or a directory's names."""
    is_directory = path.is_dir()
    if is_directory and os.name != "posix":
        return  # Only POSIX can open a directory.
    descriptor = os.open(path, os.O_RDONLY if is_directory else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path, flushed: bool = True) -> Iterator[BinaryIO]:
    """Others see the old file or the whole new one; if `flushed`, also after a power failure."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{secrets.token_hex(4)}")
    try:
        with partial.open("wb") as file:
            yield file
        if flushed:
            flush(partial)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)
