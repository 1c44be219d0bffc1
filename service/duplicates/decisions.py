"""For each file of each group, checked on disk just now: keep it, leave it, or it is redundant."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from indexer.analysers.duplicates.groups import Grouping, Star
from indexer.analysers.duplicates.jpeg_quality import quality_of
from indexer.analysers.duplicates.merits import reason_for
from indexer.analysers.duplicates.verdict import Verdict
from indexer.catalog.duplicate_pairs import photo_ids_in
from indexer.catalog.filters import Filter
from indexer.catalog.photos import Photo, photo_ids_with_several_files, photos_by_id
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from indexer.catalog.selection import Selection
from indexer.library import Library
from indexer.system.paths import printable
from service.duplicates.disk_files import Disk, DiskFile
from service.duplicates.redundancy import fact_that_differs, why_copy_stays, why_file_stays

Kind = Literal["exact", "copy", "similar"]
Action = Literal["keep", "redundant", "leave"]

_ONE_BY_ONE = 32  # Up to so many files of one photo are each weighed against all the others.


@dataclass(frozen=True)
class Decision:
    file: DiskFile
    action: Action
    reason: str
    kept: DiskFile | None = None
    """For a redundant file, the one that stays and holds all that it does."""


@dataclass(frozen=True)
class DecidedPhoto:
    photo: Photo
    """As the scope sees it."""

    verdict: Verdict | None
    """How it differs from the photo to keep, unless it is that one."""

    decisions: list[Decision]


@dataclass(frozen=True)
class DecidedGroup:
    kind: Kind
    photos: list[DecidedPhoto]
    """The photo to keep comes first, and the file to keep first in it."""

    @property
    def decisions(self) -> list[Decision]:
        return [decision for photo in self.photos for decision in photo.decisions]


class Decider:
    def __init__(self, library: Library, scope: Scope, prefer: str | None) -> None:
        self._library = library
        self._scope = scope
        self._disk = Disk(library, prefer)
        with library.catalog.read() as db:
            everything = scope == WHOLE_LIBRARY
            self._among = None if everything else photo_ids_in(db, scope)
        self._grouping = Grouping(library, self._among)

    def groups(self, kind: Kind | None) -> Iterator[DecidedGroup]:
        if kind in (None, "exact"):
            yield from self._exact(beside_copies=kind is None)
        if kind in (None, "copy"):
            yield from filter(None, (self._group("copy", star) for star in self._grouping.copies()))
        if kind in (None, "similar"):
            stars = self._grouping.similar()
            yield from filter(None, (self._group("similar", star) for star in stars))

    def _exact(self, beside_copies: bool) -> Iterator[DecidedGroup]:
        with self._library.catalog.read() as db:
            ids = photo_ids_with_several_files(db)
        examined, with_copies = set[str](), set[str]()
        for photo_id in ids:
            if self._among is not None and photo_id not in self._among:
                continue
            with self._library.catalog.read() as db:
                photo = photos_by_id(db, [photo_id]).get(photo_id)
            if photo is None or not (group := self._group("exact", Star(photo, []))):
                continue
            # In one report a file is in one group, so that no file to keep is redundant elsewhere.
            if beside_copies and photo_id not in examined:
                examined |= self._grouping.linked_to(photo_id)
                for star in self._grouping.copies(around=[photo_id]):
                    if copies := self._group("copy", star):
                        with_copies.update(member.photo.id for member in copies.photos)
            if photo_id not in with_copies:
                yield group

    def _group(self, kind: Kind, star: Star) -> DecidedGroup | None:
        pairs: list[tuple[Photo, Verdict | None]] = [(star.head, None), *star.members]
        with self._library.catalog.read() as db:
            seen = Selection(db, Filter(self._scope)).photos([photo.id for photo, _ in pairs])
        reached = [
            (seen[photo.id], verdict, files)
            for photo, verdict in pairs
            if photo.id in seen and (files := self._disk.files_of(photo, seen[photo.id].paths))
        ]
        if not reached or reached[0][0].id != star.head.id:
            return None
        head, _, (kept, *twins) = reached[0]
        if not (reached[1:] if star.members else twins):
            return None
        reason = star.reason or reason_for(self._disk.merits(kept), map(self._disk.merits, twins))
        decide = _leave if kind == "similar" else _decide
        own = [Decision(kept, "keep", reason), *decide(twins, kept, None)]
        others = [
            DecidedPhoto(photo, verdict, decide(files, kept, verdict))
            for photo, verdict, files in reached[1:]
        ]
        return DecidedGroup(kind, [DecidedPhoto(head, None, own), *others])


def _leave(files: list[DiskFile], kept: DiskFile, verdict: Verdict | None) -> list[Decision]:
    if verdict is None:
        reason = "It has the keeper's bytes, and its own group says whether it is redundant."
    elif kept.photo.facts.duration is not None:
        reason = "It shares footage with the keeper, but its sound and the rest may differ."
    elif verdict.same_picture:
        reason = "It is the same picture, changed in part."
    else:
        reason = "It is another shot, and no copy."
    return [Decision(file, "leave", reason) for file in files]


def _decide(files: list[DiskFile], kept: DiskFile, verdict: Verdict | None) -> list[Decision]:
    """On the files of one photo: the keeper's own, or a copy with this verdict."""
    decisions, staying = list[Decision](), list[DiskFile]()
    for file in files:
        objection = (verdict and why_copy_stays(file, kept, verdict)) or why_file_stays(file, kept)
        if not objection:
            decisions.append(Decision(file, "redundant", _how_it_was_made(file, kept), kept))
        elif twin := next((other for other in staying if not why_file_stays(file, other)), None):
            reason = f"It has the same bytes as {printable(twin.paths[0])}, which stays."
            decisions.append(Decision(file, "redundant", reason, twin))
        else:
            decisions.append(Decision(file, "leave", objection))
            staying += [file] if len(staying) < _ONE_BY_ONE else []
    return _keeping_facts(decisions)


def _keeping_facts(decisions: list[Decision]) -> list[Decision]:
    """A photo that keeps any file also keeps the facts that it is shown with."""
    going = [decision.file for decision in decisions if decision.action == "redundant"]
    if not going or sum(len(file.paths) for file in going) == len(going[0].hints):
        return decisions
    gone, before = set[str](), going[0].shown_facts

    def reasons_to_stay(files: list[DiskFile]) -> Iterator[tuple[str, str]]:
        """By path. Of very many files few matter, and halving finds those."""
        if not 1 < len(files) <= _ONE_BY_ONE:
            paths = {path for file in files for path in file.paths}
            if (after := files[0].photo_facts(without=gone | paths)) == before:
                gone.update(paths)
                return
            if len(files) == 1:
                fact = fact_that_differs(before, after)
                yield files[0].paths[0], f"Its path or sidecar gives the photo its {fact}."
                return
        yield from reasons_to_stay(files[: len(files) // 2])
        yield from reasons_to_stay(files[len(files) // 2 :])

    reasons = dict(reasons_to_stay(going))
    return [
        Decision(each.file, "leave", reason)
        if (reason := reasons.get(each.file.paths[0]))
        else each
        for each in decisions
    ]


def _how_it_was_made(copy: DiskFile, kept: DiskFile) -> str:
    ours, theirs = copy.photo.facts, kept.photo.facts
    if copy.photo.id == kept.photo.id:
        return "It has the same bytes as the keeper."
    steps = []
    if (ours.width, ours.height) != (theirs.width, theirs.height):
        steps.append(f"resized to {ours.width} x {ours.height}")
    if quality := quality_of(copy.paths[0]):
        steps.append(f"saved at JPEG quality {quality}")
    else:
        steps.append(f"saved as {ours.format}")
    return f"It is the keeper, {' and '.join(steps)}, and has nothing of its own."
