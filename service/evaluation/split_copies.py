"""Finds pictures that are on both sides of a data set's split, which flatter every figure."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product
from typing import Literal, Self

from indexer.analysers.duplicates.candidates import judge_pairs
from indexer.catalog.database import chunks, state_of
from indexer.catalog.duplicate_pairs import pair_of
from indexer.catalog.photos import Photo, photos_by_id
from indexer.catalog.vectors import vector_of
from indexer.datasets.captioned_files import Pair
from indexer.jobs.progress import ProgressCallback
from indexer.library import Library
from indexer.system.paths import printable
from service.evaluation.figures import SplitCopy

UNLABELLED = "outside the labels"

_NEIGHBOURS = 20
_COMPARED = 2  # Of a photo's neighbours in other splits. One copy is enough to name it.
_LEAST_COSINE = 0.7


@dataclass(frozen=True)
class LabelledFile:
    path: str
    photo_id: str
    caption: str
    split: str

    @classmethod
    def of(cls, pair: Pair, photo: Photo) -> Self:
        """The pair's own file if there is one, and otherwise the library's."""
        path = os.path.join(os.path.realpath(pair.file.parent), pair.file.name)
        if path not in photo.paths and not os.path.isfile(path):
            by_key = (item.path for item in photo.items if item.key == pair.written)
            by_ending = (known for known in photo.paths if known.endswith(f"/{pair.written}"))
            path = next(by_key, None) or next(by_ending, photo.paths[0])
        return cls(path, photo.id, pair.caption, pair.split or "labelled")


def copies_across_splits(
    library: Library, files: Sequence[LabelledFile], on_progress: ProgressCallback
) -> list[SplitCopy]:
    """If the labels have only one split, the rest of the library is the other."""
    splits = _Splits(library, files)
    found = []
    for photo_id in splits.labelled:
        for ours, theirs in combinations(splits.of(photo_id).items(), 2):
            found.append(_copy("exact", photo_id, ours, photo_id, theirs))
    done, compared = 0, set[tuple[str, str]]()
    library.expect_lookups(len(splits.labelled))
    for batch in chunks(list(splits.labelled), 64):
        candidates = {}
        for photo_id in batch:
            for other, sides in islice(_neighbours_across(library, splits, photo_id), _COMPARED):
                if (pair := pair_of(photo_id, other)) not in compared:
                    compared.add(pair)
                    candidates[pair] = _copy("copy", photo_id, sides[0], other, sides[1])
        verdicts = judge_pairs(library, candidates)
        found += (candidates[pair] for pair in verdicts if verdicts[pair].kind == "copy")
        on_progress(done := done + len(batch), len(splits.labelled))
    return sorted(found, key=lambda copy: (copy.path, copy.other_path))


_Side = tuple[str, str]
"""A split, and a photo's file in it."""


class _Splits:
    def __init__(self, library: Library, files: Sequence[LabelledFile]) -> None:
        self.labelled: dict[str, dict[str, str]] = defaultdict(dict)
        for file in files:
            self.labelled[file.photo_id].setdefault(file.split, file.path)
        self._library = library
        self._paths = {file.path for file in files}
        self._against_library = len({file.split for file in files}) == 1

    def of(self, photo_id: str) -> dict[str, str]:
        """One file of the photo for each split that has it."""
        labelled = self.labelled.get(photo_id, {})
        if not self._against_library:
            return labelled
        with self._library.catalog.read() as db:
            photo = photos_by_id(db, [photo_id]).get(photo_id)
        paths = photo.paths if photo else []
        others = [path for path in paths if path not in self._paths]
        if labelled and others == paths:
            others = others[1:]  # The labelled file is not indexed, and one of these stands for it.
        return labelled | ({UNLABELLED: others[0]} if others else {})


def _neighbours_across(
    library: Library, splits: _Splits, photo_id: str
) -> Iterator[tuple[str, tuple[_Side, _Side]]]:
    """The nearest photos in another split, best first."""
    with library.catalog.read() as db:
        space = str(state_of(db).space)
        vector = vector_of(db, space, photo_id)
        hits = [] if vector is None else library.nearest(db, space, vector, _NEIGHBOURS)
    for hit in hits:
        if hit.photo_id != photo_id and hit.score >= _LEAST_COSINE:
            sides = product(splits.labelled[photo_id].items(), splits.of(hit.photo_id).items())
            across = ((ours, theirs) for ours, theirs in sides if ours[0] != theirs[0])
            if first := next(across, None):
                yield hit.photo_id, first


def _copy(
    kind: Literal["exact", "copy"], photo_id: str, ours: _Side, other_id: str, theirs: _Side
) -> SplitCopy:
    return SplitCopy(
        kind=kind,
        id=photo_id,
        split=ours[0],
        path=printable(ours[1]),
        other_id=other_id,
        other_split=theirs[0],
        other_path=printable(theirs[1]),
    )
