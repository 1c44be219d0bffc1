"""The library's groups, with the file to keep and the redundant ones, checked on disk just now."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from indexer.analysers.duplicates.pair_comparison import differences_of
from indexer.analysers.duplicates.verdict import Difference
from indexer.analysers.runner import pending_counts
from indexer.catalog.database import state_of
from indexer.catalog.duplicate_pairs import pair_of, set_dismissed
from indexer.catalog.photos import Photo, photo_ids_with_several_files, photos_by_id
from indexer.catalog.vectors import vector_of
from indexer.errors import LikenessError
from indexer.ingest.watched_folders import folder_at
from indexer.library import Library
from indexer.system.paths import printable
from service.duplicates.groups import Grouping, Star
from service.duplicates.redundancy import DiskFile, adds_nothing, files_on_disk, spare
from service.schemas import Depth, Question, Scored

Kind = Literal["exact", "copy", "similar"]


class ReportScope(Question):
    kind: Kind | None = Field(None, description="Only groups of this kind.")
    folder: str | None = Field(None, description="Consider only the files inside this folder.")
    prefer: str | None = Field(None, description="Keep files inside this folder where possible.")


class ReportPage(ReportScope):
    k: Depth = Field(100, description="How many groups to return.")
    offset: int = Field(0, ge=0, le=10_000_000, description="How many groups to skip.")


class Member(Scored):
    """`score` is the cosine with the photo to keep."""

    differences: list[Difference] = Field([], description="From the photo to keep.")


class RedundantFile(BaseModel):
    path: str
    bytes: int = Field(description="0 for a further name of a file that is already listed.")


class Group(BaseModel):
    kind: Kind
    keep_path: str = Field(description="This file was there, unchanged, when the report was made.")
    redundant_paths: list[str] = Field(description="Deleting all of these loses nothing.")
    redundant_files: list[RedundantFile]
    redundant_bytes: int
    photos: list[Member] = Field(description="The photo to keep comes first.")

    def action_for(self, path: str) -> str:
        if path == self.keep_path:
            return "keep"
        return "redundant" if path in self.redundant_paths else "leave"


class Report(BaseModel):
    groups: list[Group] = Field(description="Exact groups, then copies, then similar photos.")
    next_offset: int | None = Field(description="Where the next page starts, if there is one.")
    pending: int = Field(description="Photos not yet examined. The report is whole at 0.")


def report_page(library: Library, page: ReportPage) -> Report:
    pending = pending_counts(library)["duplicates"]
    end = page.offset + page.k
    groups = list(itertools.islice(all_groups(library, page), page.offset, end + 1))
    more = len(groups) > page.k
    return Report(groups=groups[: page.k], next_offset=end if more else None, pending=pending)


def all_groups(library: Library, scope: ReportScope) -> Iterator[Group]:
    folder, prefer = (it and folder_at(library, it) for it in (scope.folder, scope.prefer))
    return _Reporter(library, folder or None, prefer or None).groups(scope.kind)


def as_csv(groups: Iterable[Group]) -> str:
    """A row for each file. Paths are absolute, so no cell starts as a formula does."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow("group kind action path bytes width height differences id".split())
    for number, group in enumerate(groups, 1):
        sizes = {file.path: file.bytes for file in group.redundant_files}
        for photo in group.photos:
            for path in photo.paths:
                action = group.action_for(path)
                about = photo.width, photo.height, ", ".join(photo.differences), photo.id
                table.writerow([number, group.kind, action, path, sizes.get(path, ""), *about])
    return text.getvalue()


def dismiss(library: Library, one: str, other: str, dismissed: bool = True) -> None:
    """Record, or take back, the user's word that two photos are not duplicates."""
    if one == other:
        raise LikenessError("Those are one photo: its files have the same bytes. Name two photos.")
    pair = pair_of(library.photo(one).pixel_id, library.photo(other).pixel_id)
    with library.catalog.write() as db:
        set_dismissed(db, pair, dismissed)


class _Reporter:
    def __init__(self, library: Library, folder: str | None, prefer: str | None) -> None:
        self._library = library
        self._folder = folder
        self._prefer = prefer
        self._grouping = Grouping(library, folder)

    def groups(self, kind: Kind | None) -> Iterator[Group]:
        if kind in (None, "exact"):
            yield from self._exact(beside_copies=kind is None)
        if kind in (None, "copy"):
            yield from filter(None, (self._group("copy", it) for it in self._grouping.copies()))
        if kind in (None, "similar"):
            yield from filter(None, (self._group("similar", it) for it in self._grouping.similar()))

    def _exact(self, beside_copies: bool) -> Iterator[Group]:
        with self._library.catalog.read() as db:
            ids = photo_ids_with_several_files(db)
        for photo_id in ids:
            with self._library.catalog.read() as db:
                photo = photos_by_id(db, [photo_id]).get(photo_id)
            if photo is None or len(self._files(photo)) < 2:
                continue
            # In one report a file is in one group, so that no file to keep is redundant elsewhere.
            stars = self._grouping.copies_around(photo_id) if beside_copies else []
            if not any(self._shows(star, photo_id) for star in stars):
                yield from filter(None, [self._group("exact", Star(photo, []))])

    def _shows(self, star: Star, photo_id: str) -> bool:
        group = self._group("copy", star)
        return group is not None and any(photo.id == photo_id for photo in group.photos)

    def _group(self, kind: Kind, star: Star) -> Group | None:
        if not (own := self._files(star.head)):
            return None
        kept = own[0]
        redundant = spare(own[1:], kept)
        photos = [self._member(star.head, own, star.head, [])]
        for photo, verdict in star.members:
            if files := self._files(photo):
                differences = differences_of(verdict, photo.facts, star.head.facts)
                photos.append(self._member(photo, files, star.head, differences))
                going = spare(files, kept) if adds_nothing(photo, star.head, verdict) else []
                redundant += going or spare(files[1:], files[0])
        if star.members and len(photos) == 1:
            return None
        listed = [
            RedundantFile(path=printable(path), bytes=0 if number else file.size)
            for file in (redundant if kind != "similar" else [])
            for number, path in enumerate(file.paths)
        ]
        return Group(
            kind=kind,
            keep_path=printable(kept.paths[0]),
            redundant_paths=[file.path for file in listed],
            redundant_files=listed,
            redundant_bytes=sum(file.bytes for file in listed),
            photos=photos,
        )

    def _member(
        self, photo: Photo, files: list[DiskFile], head: Photo, differences: list[Difference]
    ) -> Member:
        paths = [path for file in files for path in file.paths]
        items = [item for item in photo.items if item.path in paths]
        there = replace(photo, paths=paths, offline=set(), items=items)
        with self._library.catalog.read() as db:
            a, b = (vector_of(db, state_of(db).space, it.id) for it in (photo, head))
        score = 0.0 if a is None or b is None else min(1.0, float(a @ b))
        return Member.of(there, score=score, differences=differences)

    def _files(self, photo: Photo) -> list[DiskFile]:
        return files_on_disk(self._library, photo, self._folder, self._prefer)
