"""A directory of files that were set aside, each under its whole former path, with their list."""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, Field

from indexer.errors import LikenessError
from indexer.system.atomic_write import replacing
from indexer.system.paths import printable

LIST_NAME = "likeness-set-aside.json"
_FORMAT = 1


class LeftFile(BaseModel):
    path: str
    reason: str


class Outcome(BaseModel):
    moved: list[str] = Field([], description="By their paths in the library's folders.")
    left: list[LeftFile] = []

    def leave(self, path: str, why: str | OSError) -> None:
        reason = why if isinstance(why, str) else why.strerror or str(why)
        self.left.append(LeftFile(path=printable(path), reason=printable(reason)))


@dataclass(frozen=True)
class AsideFile:
    """Listed before it moves, with what the file system of its new place might not keep."""

    path: str
    content: str
    mode: int
    owner: list[int]
    times_ns: list[int]
    folder: str
    mount_point: str
    """With `folder`, it shows whether the file's disk is there to take it back."""


@dataclass
class AsideDirectory:
    path: Path
    files: dict[str, AsideFile] = field(default_factory=dict)

    @classmethod
    @contextmanager
    def opened(cls, path: Path) -> Iterator["AsideDirectory"]:
        """For one process at a time: two could each take the other's copy for its own."""
        descriptor = os.open(path, os.O_RDONLY)
        try:
            with suppress(OSError):  # Some network shares cannot lock a directory.
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise LikenessError(
                        f"Another command is moving the files of {printable(str(path))}. "
                        "Wait for it to end."
                    ) from None
            yield cls(path, _read_list(path / LIST_NAME))
        finally:
            os.close(descriptor)

    def place_of(self, path: str) -> Path:
        return self.path / path.lstrip(os.sep)

    def holds(self, path: str) -> bool:
        return os.path.lexists(self.place_of(path))

    def add(self, new: Iterable[AsideFile]) -> None:
        """What the list says of a file that is here already stays as it is."""
        earlier = {path: file for path, file in self.files.items() if self.holds(path)}
        self.files |= {file.path: file for file in new} | earlier
        listed = {"format": _FORMAT, "files": [vars(file) for file in self.files.values()]}
        with replacing(self.path / LIST_NAME) as stream:
            stream.write(json.dumps(listed, indent=1).encode())

    def tidy(self) -> None:
        """Remove the directories that are empty now, and the list once it lists nothing here."""
        places = map(self.place_of, self.files)
        directories = {up for place in places for up in place.parents if self.path in up.parents}
        for directory in sorted(directories, reverse=True):
            with suppress(OSError):
                directory.rmdir()
        if not any((self.path / Path(path).parts[1]).exists() for path in self.files):
            (self.path / LIST_NAME).unlink(missing_ok=True)


def _read_list(file: Path) -> dict[str, AsideFile]:
    try:
        listed = json.loads(file.read_bytes())
        if listed["format"] > _FORMAT:
            raise LikenessError(f"{printable(str(file))} is from a newer Likeness. Upgrade.")
        files = [AsideFile(**entry) for entry in listed["files"]]
        if any(entry.path != os.path.abspath(entry.path) for entry in files):
            raise ValueError
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise LikenessError(
            f"{printable(str(file))} is damaged, so nothing was moved. The files beside it lie "
            "under their former paths, and can be copied back by hand."
        ) from None
    return {entry.path: entry for entry in files}
