"""Telling whether a file has changed without reading it, and what it holds by reading it."""

import hashlib
import os
import stat


def stamp_of(status: os.stat_result) -> str:
    """The change time is part of it, because editors can put the modification time back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def size_in(stamp: str) -> int:
    return int(stamp.partition(":")[0])


def modified_in(stamp: str) -> float:
    """In seconds since 1970."""
    return int(stamp.split(":")[1]) / 1e9


def photo_id_of(path: str) -> str:
    if not stat.S_ISREG(os.stat(path).st_mode):  # Opening a pipe would wait for ever.
        raise OSError("it is not an ordinary file")
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_matches(path: str, stamp: str, photo_id: str) -> bool:
    """Whether a file is there and still has the bytes that a scan saw. No stamp, no scan."""
    try:
        return bool(stamp) and (stamp_of(os.stat(path)) == stamp or photo_id_of(path) == photo_id)
    except OSError:
        return False
