"""The library's groups as the API and the command line give them."""

import csv
import io
import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field

from indexer.analysers.duplicates.pair_comparison import differences_of
from indexer.analysers.duplicates.verdict import Difference
from indexer.analysers.runner import pending_counts
from indexer.catalog.database import state_of
from indexer.catalog.duplicate_pairs import count_unexamined_in
from indexer.catalog.files import has_files_under
from indexer.catalog.filters import Filter
from indexer.catalog.folders import all_folders, offline_directories
from indexer.catalog.photos import Photo
from indexer.catalog.scope import WHOLE_LIBRARY, OutOfScopeError, Scope
from indexer.catalog.selection import Selection
from indexer.catalog.vectors import vector_of
from indexer.ingest.watched_folders import folder_at
from indexer.library import Library
from indexer.media.fact_precedence import resolve_facts
from indexer.system.paths import printable
from service.duplicates.decisions import Action, DecidedGroup, DecidedPhoto, Decider, Decision, Kind
from service.schemas import MOST_LISTED, Depth, Question, Scored
from service.search.requests import Conditions
from service.search.scoping import narrowed

_COLUMNS = "group kind action path bytes width height differences id reason taken_at modified_at"


class ReportScope(Question):
    kind: Kind | None = Field(None, description="Only groups of this kind.")
    folder: str | None = Field(None, description="Consider only the files inside this folder.")
    where: Conditions = Field([], description="Consider only the items whose metadata passes.")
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


class GroupFile(RedundantFile):
    id: str = Field(description="Of its photo.")
    action: Action
    reason: str = Field(description="Why it is the one to keep, is redundant, or stays.")
    taken_at: datetime | None = Field(description="By its own tags, sidecars and path.")
    modified_at: datetime = Field(description="The file's own time, on the server's clock.")


class Group(BaseModel):
    """A token sees the kind and the photos. For it, the rest is null or empty."""

    kind: Kind
    keep_path: str | None = Field(description="It was there, unchanged, when the report was made.")
    keep_reason: str | None
    redundant_paths: list[str] = Field(description="Deleting all of these loses nothing.")
    redundant_files: list[RedundantFile]
    redundant_bytes: int
    files: list[GroupFile] = Field(description="Every path, the one to keep first.")
    photos: list[Member] = Field(description="The photo to keep comes first.")


class Report(BaseModel):
    groups: list[Group] = Field(description="Exact groups, then copies, then similar photos.")
    next_offset: int | None = Field(description="Where the next page starts, if there is one.")
    pending: int = Field(description="Photos not yet examined. The report is whole at 0.")
    offline: list[str] = Field(description="Out of reach. Their files' groups are left out.")


def report_page(library: Library, page: ReportPage, scope: Scope = WHOLE_LIBRARY) -> Report:
    pending, asked = pending_counts(library)["duplicates"], _narrowed(library, page, scope)
    if pending and asked != WHOLE_LIBRARY:
        with library.catalog.read() as db:
            pending = count_unexamined_in(db, asked)
    end = page.offset + page.k
    decided = list(itertools.islice(decided_groups(library, page, scope), page.offset, end + 1))
    return Report(
        groups=[_presented(library, group) for group in decided[: page.k]],
        next_offset=end if len(decided) > page.k else None,
        pending=pending,
        offline=[] if scope.restricted else offline_folders(library, page),
    )


def all_groups(
    library: Library, asked: ReportScope, scope: Scope = WHOLE_LIBRARY
) -> Iterator[Group]:
    return (_presented(library, group) for group in decided_groups(library, asked, scope))


def decided_groups(
    library: Library, asked: ReportScope, scope: Scope = WHOLE_LIBRARY
) -> Iterator[DecidedGroup]:
    prefer = _folder(library, asked.prefer, scope)
    groups = Decider(library, _narrowed(library, asked, scope), prefer).groups(asked.kind)
    if not scope.restricted:
        return groups
    # A token may not learn how many files a photo has, but it knows its own items.
    return (group for group in groups if group.photos[1:] or group.photos[0].photo.items[1:])


def offline_folders(library: Library, asked: ReportScope) -> list[str]:
    """By the last scan, or as they are now: a disk may have gone since."""
    within = _folder(library, asked.folder, WHOLE_LIBRARY) or os.sep
    with library.catalog.read() as db:
        offline = offline_directories(db) + [
            folder.path
            for folder in all_folders(db)
            if not folder.online or (_is_bare(folder.path) and has_files_under(db, folder.path))
        ]
        if asked.where:
            scopes = {path: narrowed(db, WHOLE_LIBRARY, path, asked.where) for path in offline}
            offline = [path for path in offline if Selection(db, Filter(scopes[path])).has_photos()]
    return [
        printable(path)
        for path in sorted(set(offline))
        if Path(path).is_relative_to(within) or Path(within).is_relative_to(path)
    ]


def as_csv(groups: Iterable[Group]) -> str:
    """A row for each file. Paths are absolute, so no cell starts as a formula does."""
    text = io.StringIO()
    table = csv.DictWriter(text, _COLUMNS.split())
    table.writeheader()
    for number, group in enumerate(groups, 1):
        photos = {photo.id: photo for photo in group.photos}
        for file in group.files:
            photo = photos[file.id]
            row = {"group": number, "kind": group.kind, "differences": ", ".join(photo.differences)}
            table.writerow(row | file.model_dump() | {"width": photo.width, "height": photo.height})
    return text.getvalue()


def _narrowed(library: Library, asked: ReportScope, scope: Scope) -> Scope:
    folder = _folder(library, asked.folder, scope)
    with library.catalog.read() as db:
        return narrowed(db, scope, folder, asked.where)


def _folder(library: Library, path: str | None, scope: Scope) -> str | None:
    if path and scope.restricted:
        raise OutOfScopeError(
            "This token cannot use `folder` or `prefer`, since it may not see the owner's paths."
        )
    return folder_at(library, path) if path else None


def _is_bare(directory: str) -> bool:
    try:
        with os.scandir(directory) as entries:
            return next(entries, None) is None
    except OSError:
        return True


def _presented(library: Library, group: DecidedGroup) -> Group:
    head = group.photos[0].photo
    decisions = [] if head.restricted else group.decisions
    files = [file for decision in decisions for file in _files_of(decision)]
    redundant = [file for file in files if file.action == "redundant"]
    return Group(
        kind=group.kind,
        keep_path=files[0].path if files else None,
        keep_reason=files[0].reason if files else None,
        redundant_paths=[file.path for file in redundant],
        redundant_files=[RedundantFile(path=file.path, bytes=file.bytes) for file in redundant],
        redundant_bytes=sum(file.bytes for file in redundant),
        files=files,
        photos=[_member(library, member, head) for member in group.photos],
    )


def _files_of(decision: Decision) -> Iterator[GroupFile]:
    file = decision.file
    for number, path in enumerate(file.paths):
        is_link = number > 0 and decision.action == "keep"
        yield GroupFile(
            path=printable(path),
            bytes=0 if number else file.status.st_size,
            id=file.photo.id,
            action="leave" if is_link else decision.action,
            reason="It is another name for the keeper itself." if is_link else decision.reason,
            taken_at=resolve_facts(file.photo.facts, [file.hints[path]]).taken_at,
            modified_at=datetime.fromtimestamp(int(file.status.st_mtime)),
        )


def _member(library: Library, member: DecidedPhoto, head: Photo) -> Member:
    photo, verdict = member.photo, member.verdict
    paths = [path for decision in member.decisions for path in decision.file.paths]
    shown = set(paths)
    items = [item for item in photo.items if item.path in shown]
    listed, unlisted = items[:MOST_LISTED], len(items[MOST_LISTED:])
    with library.catalog.read() as db:
        a, b = (vector_of(db, state_of(db).space, one.id) for one in (photo, head))
    return Member.of(
        replace(photo, paths=paths, offline=set(), items=listed, unlisted_items=unlisted),
        score=0.0 if a is None or b is None else min(1.0, float(a @ b)),
        differences=differences_of(verdict, photo.facts, head) if verdict else [],
    )
