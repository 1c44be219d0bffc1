"""Writes files so that a crash or a power failure leaves the old content or the whole new one."""

import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform == "darwin":
    import fcntl


def flush(path: Path) -> None:
    """Force a file's bytes, or a directory's names, onto the disk."""
    is_directory = path.is_dir()
    if is_directory and os.name != "posix":
        return  # Only POSIX can open a directory.
    descriptor = os.open(path, os.O_RDONLY if is_directory else os.O_RDWR)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # There, fsync leaves the data in the drive's own cache.
            with suppress(OSError):  # Network file systems refuse this, and fsync is all they have.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def flush_directories(files: Iterable[Path], top: Path) -> None:
    """Make new names durable: flush each directory from these files up to `top`, once."""
    for directory in {up for file in files for up in file.parents if up.is_relative_to(top)}:
        flush(directory)


@contextmanager
def replacing(path: Path, flushed: bool = True, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Others see the old file or the whole new one; if `flushed`, also after a power failure."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        if flushed:
            flush(partial)
        os.replace(partial, path)
        if flushed:
            flush(path.parent)
    finally:
        partial.unlink(missing_ok=True)
