"""The files that hold a photo at this moment, and which of them is the best to keep."""

import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from cachetools import LRUCache, cached

from indexer.analysers.duplicates.merits import Merits, rank_of
from indexer.catalog.chosen_paths import ChosenPaths
from indexer.catalog.files import files_of
from indexer.catalog.folders import all_folders
from indexer.catalog.photos import Photo
from indexer.library import Library
from indexer.media.fact_precedence import ResolvedFacts, resolve_facts
from indexer.media.program_libraries import program_library_of
from indexer.media.sidecars import Hints
from indexer.system.fingerprints import file_matches, stamp_of
from service.duplicates.companions import DirectoryCompanions, is_clip
from service.duplicates.path_words import count_descriptive_words, looks_like_a_copy

_LISTED_BYTES = 64 * 2**20  # Groups come in no order of directories, so all should fit.


@dataclass(frozen=True)
class DiskFile:
    """One file on disk, under all its names."""

    photo: Photo
    paths: list[str]
    """Those in the report's scope. Symbolic links come last."""

    status: os.stat_result
    hints: dict[str, Hints]
    """What the path and sidecars of each of the photo's files say, also of those out of reach."""

    shown_facts: ResolvedFacts
    """The photo's, from all of those."""

    companions: list[str]
    live_clip: bool
    """Whether it is itself the clip of a photo beside it."""

    linked: bool
    """Whether it is known only through symbolic links, or one outside the scope leads to it."""

    uploaded: bool
    """The library's own files are deleted through the API, not by a script."""

    listed: bool
    """Whether an item needs it."""

    program: str | None
    """The other program in whose library it lies."""

    preferred: bool

    @property
    def own_hints(self) -> list[Hints]:
        return [self.hints[path] for path in sorted(self.paths)]

    def photo_facts(self, without: Collection[str]) -> ResolvedFacts:
        """What its photo would be shown with, if these paths were gone."""
        left = [self.hints[path] for path in sorted(self.hints) if path not in without]
        return resolve_facts(self.photo.facts, left)


def may_be_one_file(one: os.stat_result, other: os.stat_result) -> bool:
    """A share that is mounted twice, or a pooled disk beside its member, shows one file on two
    devices and perhaps under two inode numbers. Only its times then give it away."""
    same_place = one.st_ino == other.st_ino or one.st_dev != other.st_dev
    return same_place and stamp_of(one) == stamp_of(other)


class Disk:
    """For one report: it lists a directory once, however many duplicates that holds."""

    def __init__(self, library: Library, prefer: str | None) -> None:
        self._library = library
        self._prefer = prefer
        listings: LRUCache[Any, DirectoryCompanions] = LRUCache(
            _LISTED_BYTES, getsizeof=lambda listing: min(listing.size, _LISTED_BYTES)
        )
        self._companions_in = cached(listings)(DirectoryCompanions)
        with library.catalog.read() as db:
            self._chosen = ChosenPaths(db)
            self._folders = [folder.path for folder in all_folders(db)]

    def files_of(self, photo: Photo, in_scope: Collection[str]) -> list[DiskFile]:
        """Those that still have the bytes that a scan saw, the best one to keep first."""
        with self._library.catalog.read() as db:
            records = files_of(db, photo.id)
        hints = {record.path: self._chosen.hints(record.path, record.hints) for record in records}
        by_stamp: dict[str, list[tuple[os.stat_result, list[str]]]] = defaultdict(list)
        for record in records:
            if file_matches(record.path, record.stamp, photo.id):
                with suppress(OSError):
                    status = os.stat(record.path)
                    names = by_stamp[stamp_of(status)]
                    same = (paths for other, paths in names if may_be_one_file(status, other))
                    if (paths := next(same, None)) is None:
                        names.append((status, paths := []))
                    paths.append(record.path)
        files, in_scope, of_items = [], set(in_scope), {item.path for item in photo.items}
        facts = resolve_facts(photo.facts, [hints[path] for path in sorted(hints)])
        for _, paths in chain.from_iterable(by_stamp.values()):
            if shown := [path for path in paths if path in in_scope]:
                with suppress(OSError):  # It may go at any moment.
                    files.append(self._file(photo, shown, paths, hints, facts, of_items))
        files.sort(key=lambda file: file.paths)
        return sorted(files, key=lambda file: rank_of(self.merits(file)), reverse=True)

    def merits(self, file: DiskFile) -> Merits:
        own_facts = resolve_facts(file.photo.facts, file.own_hints)
        return {
            "It is the file itself, and no link.": not file.linked,
            "It is in your own folders, and no upload.": not file.uploaded,
            "It is outside any other program's library.": file.program is None,
            "It is in the preferred folder.": file.preferred,
            "It is the clip of a Live Photo.": file.live_clip,
            "An item needs it.": file.listed,
            "It has the most sidecars and clips beside it.": len(file.companions),
            "Its path or sidecar gives the photo's facts.": own_facts == file.shown_facts,
            **self._path_merits(file.paths[0]),
        }

    def _path_merits(self, path: str) -> Merits:
        return {
            "Its path says the most about it.": count_descriptive_words(path, self._folders),
            "It is not named as a copy or a backup.": not looks_like_a_copy(path, self._folders),
            "It has the shortest name.": -len(os.path.basename(path)),
            "It lies nearest the top of its folder.": -path.count(os.sep),
        }

    def _file(
        self,
        photo: Photo,
        shown: list[str],
        names: list[str],
        hints: dict[str, Hints],
        shown_facts: ResolvedFacts,
        of_items: set[str],
    ) -> DiskFile:
        def rank(path: str) -> tuple[object, ...]:
            return not os.path.islink(path), self._prefers(path), *rank_of(self._path_merits(path))

        paths = sorted(shown, key=rank, reverse=True)
        beside = (self._companions_in(os.path.dirname(path)).of(path) for path in paths)
        return DiskFile(
            photo=photo,
            paths=paths,
            status=os.stat(paths[0]),
            hints=hints,
            shown_facts=shown_facts,
            companions=list(dict.fromkeys(path for found in beside for path in found)),
            live_clip=any(map(self._belongs_to_a_photo, paths)),
            linked=any(map(os.path.islink, {paths[0], *set(names).difference(shown)})),
            uploaded=any(map(self._library.store.owns, paths)),
            listed=not of_items.isdisjoint(names),
            program=next(filter(None, map(program_library_of, paths)), None),
            preferred=self._prefers(paths[0]),
        )

    def _belongs_to_a_photo(self, path: str) -> bool:
        return is_clip(path) and path in self._companions_in(os.path.dirname(path)).owners

    def _prefers(self, path: str) -> bool:
        return self._prefer is not None and Path(path).is_relative_to(self._prefer)
