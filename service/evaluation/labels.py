"""Turns a table or folder of captioned files into queries about the library's photos."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from indexer.catalog.files import all_photo_paths
from indexer.catalog.items import photos_by_key
from indexer.datasets.captioned_files import Pair, ending_in
from indexer.encoders.protocol import canonical
from indexer.errors import LikenessError
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from service.evaluation.scoring import LabelledQuery, not_in_library


def queries_from(library: Library, pairs: Sequence[Pair]) -> list[LabelledQuery]:
    """Pairs with one text, in any letter case, are one query."""
    with library.catalog.read() as db:
        finder = _Finder(all_photo_paths(db), photos_by_key(db, [it.written for it in pairs]))
    texts: dict[str, str] = {}
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    absent = []
    for pair in pairs:
        text = texts.setdefault(canonical(pair.caption), pair.caption)
        known = grades[text]
        if pair.relevance == 0:
            continue
        if photo_id := finder.find(pair):
            known[photo_id] = max(pair.relevance, known.get(photo_id, 0))
        else:
            absent.append(pair.label)
    if absent:
        raise not_in_library(absent)
    return [LabelledQuery(text=text, relevant=[], grades=it) for text, it in grades.items()]


class _Finder:
    def __init__(self, photos: dict[str, str], by_key: dict[str, str]) -> None:
        self._by_key = by_key
        self._photos = photos
        self._ids = set(photos.values())
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in photos:
            self._by_name[os.path.basename(path)].append(path)

    def find(self, pair: Pair) -> str | None:
        """By id, path or key; else by the bytes; else by the end of a path in the library."""
        if pair.written in self._ids:
            return pair.written
        if photo_id := self._photos.get(os.path.realpath(pair.file)) or self._by_key.get(
            pair.written
        ):
            return photo_id
        with suppress(OSError):
            photo_id = photo_id_of(str(pair.file))
            return photo_id if photo_id in self._ids else None
        paths = ending_in(pair, self._by_name)
        matches = {self._photos[path] for path in paths}
        if len(matches) > 1:
            raise LikenessError(
                f"{pair.label} could be {paths[0]} or {paths[-1]}. Write more of its path."
            )
        return matches.pop() if matches else None
