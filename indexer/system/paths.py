"""Paths as users see them."""

import os


def printable(path: str) -> str:
    """A path for JSON or a terminal. Bytes that are not UTF-8 appear as `\\xNN`."""
    return os.fsencode(path).decode(errors="backslashreplace")
