"""What one directory holds, without reading any file."""

import os
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from indexer.catalog.folders import Directory
from indexer.media.formats import has_no_extension, is_photo_name
from indexer.media.program_libraries import is_generated
from indexer.media.sidecars import SIDECAR_EXTENSIONS, name_key, sidecars_among
from indexer.system.fingerprints import stamp_of

# What NAS boxes and operating systems leave among photos. Hidden names are skipped as well.
_CLUTTER = frozenset(
    {
        "@eadir",
        "@recycle",
        "@recently-snapshot",
        "#recycle",
        "#snapshot",
        "$recycle.bin",
        "recycler",
        "system volume information",
        "lost+found",
        "__macosx",
        "network trash folder",
    }
)


@dataclass(frozen=True)
class Rules:
    """What a scan passes over."""

    library: str | None = None
    excludes: Collection[str] = ()
    """Shell patterns, in any letter case, for a name or for the end of a path."""

    def skips(self, path: str, name: str) -> bool:
        if name[0] == "." or name.lower() in _CLUTTER or path == self.library:
            return True
        return bool(self.excludes) and any(
            fnmatchcase(name.lower(), pattern)
            if "/" not in pattern
            else fnmatchcase(path.lower(), f"*/{pattern.strip('/')}")
            for pattern in map(str.lower, self.excludes)
        )

    def skips_on_the_way(self, folder: str, path: str) -> bool:
        """Whether a walk from the folder would never get to the path."""
        while len(path) > len(folder):
            if self.skips(path, os.path.basename(path)) or is_generated(path):
                return True
            path = os.path.dirname(path)
        return False


@dataclass
class Listing:
    identity: Directory
    device: int
    stamps: dict[str, str] = field(default_factory=dict)
    """The stamp of each file that may be a photo, by path."""

    sidecars: dict[str, dict[str, str]] = field(default_factory=dict)
    """For those that have any, each sidecar's stamp by its path."""

    unreadable: dict[str, str] = field(default_factory=dict)
    """Why a photo file could not be looked at, by path."""

    directories: list[str] = field(default_factory=list)
    skipped: int = 0

    @property
    def empty(self) -> bool:
        return not (self.stamps or self.unreadable or self.directories)


_ONLY_CLUTTER = Rules()


def list_directory(path: str, rules: Rules = _ONLY_CLUTTER) -> Listing:
    """Links to files are followed. Links to directories are not, so a walk cannot loop."""
    status = os.stat(path)
    mount = status.st_dev != os.stat(os.path.dirname(path)).st_dev
    listing = Listing(Directory(f"{status.st_dev}:{status.st_ino}", mount), status.st_dev)
    beside = {}
    with os.scandir(path) as entries:
        for entry in entries:
            name = entry.name
            if rules.skips(entry.path, name):
                listing.skipped += 1
            elif entry.is_dir(follow_symlinks=False):
                if is_generated(entry.path):
                    listing.skipped += 1
                else:
                    listing.directories.append(entry.path)
            elif is_photo_name(name) or (
                has_no_extension(name) and entry.is_file(follow_symlinks=False)
            ):
                _add_file(listing, entry)
            else:
                listing.skipped += 1
                if name.lower().endswith(SIDECAR_EXTENSIONS) and os.path.isfile(entry.path):
                    beside[name_key(name)] = entry.path
    for photo in listing.stamps if beside else ():
        if found := sidecars_among(os.path.basename(photo), beside):
            listing.sidecars[photo] = {sidecar: _stamp_if_there(sidecar) for sidecar in found}
    return listing


def photo_files_under(directory: str) -> Iterator[str]:
    """Every file that is named as a photo, in order."""
    stack = [directory]  # Not recursion, which a deep tree would overflow.
    while stack:
        listing = list_directory(stack.pop())
        yield from sorted(filter(is_photo_name, [*listing.stamps, *listing.unreadable]))
        stack += sorted(listing.directories, reverse=True)


def _add_file(listing: Listing, entry: os.DirEntry[str]) -> None:
    try:
        status = entry.stat()
    except OSError as error:
        listing.unreadable[entry.path] = f"cannot be read: {error.strerror}"
        return
    if stat.S_ISREG(status.st_mode):
        listing.stamps[entry.path] = stamp_of(status)
    else:
        listing.skipped += 1


def _stamp_if_there(path: str) -> str:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return ""
