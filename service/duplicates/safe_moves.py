"""Moves files so that a kill or a full disk at any moment leaves each whole, in one place or both.

A file gets its new name first, as a hard link or as a copy that has been flushed and read back.
Only then does its old name go. Nothing is ever overwritten.
"""

import errno
import hashlib
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from indexer.system.atomic_write import flush
from indexer.system.fingerprints import photo_id_of


def content_of(path: Path) -> str:
    """The SHA-256 of a file, or where a symbolic link points."""
    return f"link to {os.readlink(path)}" if path.is_symlink() else photo_id_of(str(path))


def partial_of(target: Path) -> Path:
    """Always the same name, so that a later run can clear away what a killed one left."""
    return target.with_name(f".{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}.partial")


class Mover:
    """Remembers hard links, so that they are still one file on another file system."""

    def __init__(self) -> None:
        self._copies: dict[tuple[int, int, str], Path] = {}

    def move(
        self,
        files: Sequence[tuple[Path, Path, str]],
        on_copied: Callable[[Path], None] = lambda _: None,
    ) -> None:
        """Each source to its target, if it has that content: all of them, or else none.

        `on_copied` is given a new copy before it gets its name.
        """
        placed, versions = [], []
        try:
            for source, target, content in files:
                versions.append(_version_of(source))
                if content_of(source) != content:
                    raise OSError(f"{source.name} has changed")
                if not _is_there(source, target, content):
                    self._place(source, target, content, on_copied)
                    placed.append((source, target))
                _flush_directory(target.parent)
            if versions != [_version_of(source) for source, _, _ in files]:
                raise OSError("it changed while it was being copied")
        except OSError:
            for source, target in placed:
                if os.path.lexists(source):
                    target.unlink()
            raise
        for source, target, _ in files:
            try:
                source.unlink()
            except OSError:
                if (source, target) in placed and os.path.lexists(source):  # A read-only folder.
                    target.unlink()
                raise

    def _place(
        self, source: Path, target: Path, content: str, on_copied: Callable[[Path], None]
    ) -> None:
        _make_directory(target.parent)
        status = source.lstat()
        inode = status.st_dev, status.st_ino, content  # Some shares give many files one number.
        try:
            os.link(self._copies.get(inode, source), target, follow_symlinks=False)
        except FileExistsError:
            raise
        except OSError:  # Another file system, or one without hard links.
            if source.is_symlink():
                target.symlink_to(os.readlink(source))
            else:
                _copy(source, target, content, on_copied)
            if status.st_nlink > 1:
                self._copies[inode] = target


def _version_of(path: Path) -> tuple[int, int, int]:
    """Without the change time, which a new link moves."""
    status = path.lstat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _is_there(source: Path, target: Path, content: str) -> bool:
    """Whether a run that was killed got as far as the new name. Raises if it is another file's."""
    partial_of(target).unlink(missing_ok=True)
    if not os.path.lexists(target):
        return False
    if (
        source.parent.samefile(target.parent)  # Through a link or a mount: there is only one name.
        or target.name not in os.listdir(target.parent)  # It is another's, in other letter case.
        or target.is_dir()
        or content_of(target) != content
    ):
        raise FileExistsError(errno.EEXIST, f"another file is at {target}")
    return True


def _copy(source: Path, target: Path, content: str, on_copied: Callable[[Path], None]) -> None:
    partial, status = partial_of(target), source.stat()
    try:
        shutil.copyfile(source, partial)
        flush(partial)
        if content_of(partial) != content:
            raise OSError("its copy reads back differently")
        with suppress(OSError):  # Only root may, and some file systems have no owners.
            os.chown(partial, status.st_uid, status.st_gid)
        with suppress(OSError):
            shutil.copystat(source, partial)
        on_copied(partial)
        try:
            os.link(partial, target)
        except OSError:
            if os.path.lexists(target):
                raise
            os.rename(partial, target)  # It would overwrite, so it is only for want of links.
    finally:
        partial.unlink(missing_ok=True)


def _make_directory(directory: Path) -> None:
    missing = [above for above in (directory, *directory.parents) if not above.exists()]
    for new in reversed(missing):
        new.mkdir(exist_ok=True)
        _flush_directory(new.parent)


def _flush_directory(directory: Path) -> None:
    try:
        flush(directory)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Network shares that cannot.
            raise
