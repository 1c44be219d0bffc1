"""The part of a path that its owner chose: from the name of the library's folder on."""

import os

from sqlalchemy import Connection, select

from indexer.catalog.database import state_of
from indexer.catalog.schema import folders
from indexer.catalog.terms import words_in
from indexer.media.sidecars import Hints, folder_hints


class ChosenPaths:
    def __init__(self, db: Connection) -> None:
        self._folders = sorted(db.scalars(select(folders.c.path)), key=len)
        home = state_of(db).home or ""
        self._uploads = os.path.join(home, "originals", "")
        self._pictures = os.path.join(home, "items", "")
        self._words: dict[str, list[str]] = {}

    def words(self, path: str) -> list[str]:
        if path.startswith(self._pictures):
            return []
        directory, name = os.path.split(path)
        if directory not in self._words:
            chosen = self._chosen(directory)
            self._words[directory] = words_in(directory if chosen is None else chosen)
        return self._words[directory] + words_in(name)

    def hints(self, path: str, stored: Hints | None) -> Hints:
        """A file's hints, with its directories'. Those depend on the folders, so are not stored."""
        return {**(stored or {}), **folder_hints(self._chosen(os.path.dirname(path)) or "")}

    def _chosen(self, directory: str) -> str | None:
        """None outside all folders."""
        directory = os.path.join(directory, "")
        if directory.startswith((self._uploads, self._pictures)):
            return ""
        for folder in self._folders:
            if directory.startswith(os.path.join(folder, "")):
                return directory[len(os.path.dirname(folder)) :]
        return None
