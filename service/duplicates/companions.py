"""The files beside a photo that belong to it: its sidecars, and a Live Photo's clip."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from indexer.media.formats import is_photo_name, is_video_name
from indexer.media.sidecars import name_key, sidecars_by_key, sidecars_in

CLIP_EXTENSIONS = (".mov", ".mp4")

_BYTES_A_PATH = 300


class DirectoryCompanions:
    """Of one listing of a directory. Raises OSError if it cannot be listed."""

    def __init__(self, directory: str) -> None:
        names = os.listdir(directory)
        self._directory, self._names = directory, "/".join(names)  # A tenth of a list's size.
        self._sidecars = sidecars_by_key(directory, names)
        self._clips: dict[str, list[str]] = defaultdict(list)
        for name in filter(is_clip, names):
            self._clips[os.path.splitext(name_key(name))[0]].append(os.path.join(directory, name))
        self.size = len(self._names) + _BYTES_A_PATH * (2 + len(self._sidecars) + len(self._clips))
        """In bytes, roughly."""

    def of(self, path: str) -> list[str]:
        key = name_key(os.path.basename(path))
        stems = (
            (key, os.path.splitext(key)[0]) if is_photo_name(key) and not is_video_name(key) else ()
        )
        clips = [clip for stem in stems for clip in self._clips.get(stem, [])]
        sidecars = [
            sidecar
            for owner in (path, *clips)
            for sidecar in sidecars_in(os.path.basename(owner), self._sidecars)
        ]
        return list(dict.fromkeys(clips + sidecars))

    @cached_property
    def owners(self) -> dict[str, set[str]]:
        """For each companion, the files it belongs to: a RAW file and its JPEG can share one."""
        owners: dict[str, set[str]] = defaultdict(set)
        paths = {os.path.join(self._directory, name) for name in self._names.split("/") if name}
        for path in sorted(paths.difference(self._sidecars.values()), key=is_clip):
            for companion in [] if path in owners else self.of(path):  # A photo's clip owns none.
                owners[companion].add(path)
        return dict(owners)


def is_clip(path: str) -> bool:
    return path.lower().endswith(CLIP_EXTENSIONS)


def has_twin(companion: str, among: Iterable[str]) -> bool:
    """Whether one of these holds its bytes. A link does not count, as it may lead to this one."""
    try:
        return any(
            other == companion
            or (not os.path.islink(other) and filecmp.cmp(companion, other, shallow=False))
            for other in among
        )
    except OSError:
        return False
