"""Comparing paths, and showing them to users."""

import os
from collections.abc import Iterable
from pathlib import PurePath


def printable(path: str) -> str:
    """A path for JSON or a terminal. Bytes that are not UTF-8 appear as `\\xNN`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_inside(path: str, directories: Iterable[str]) -> bool:
    """Whether it is one of these directories, or lies in one at any depth."""
    return any(map(PurePath(path).is_relative_to, directories))
