"""Turns a table or folder of captioned files into queries about the library's photos."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from indexer.catalog.files import all_photo_paths
from indexer.catalog.items import photos_by_key
from indexer.datasets.captioned_files import Pair, ending_in, read_pairs
from indexer.encoders.protocol import canonical
from indexer.errors import LikenessError
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from service.evaluation.judgements import LabelledQuery, Topic, not_in_library, topics_of
from service.evaluation.trec import read_qrels


def read_topics(library: Library, labels: Path, trec_topics: Path | None = None) -> list[Topic]:
    """From a table, a labelled folder or TREC qrels."""
    if trec_topics or labels.suffix == ".qrels":
        named = read_qrels(labels, trec_topics or labels.with_suffix(".topics"))
        return topics_of(library, list(named.values()), list(named))
    return topics_of(library, _queries_from(library, read_pairs(labels)))


def photo_ids_of(library: Library, pairs: Sequence[Pair]) -> list[str | None]:
    """Each pair's photo. Only one that is marked wrong may be missing from the library."""
    with library.catalog.read() as db:
        by_key = photos_by_key(db, [pair.written for pair in pairs])
        finder = _PhotoFinder(all_photo_paths(db), by_key)
    ids = list(map(finder.find, pairs))
    absent = [
        pair.label for pair, found in zip(pairs, ids, strict=True) if pair.relevance and not found
    ]
    if absent:
        raise not_in_library(absent)
    return ids


def _queries_from(library: Library, pairs: Sequence[Pair]) -> list[LabelledQuery]:
    """Pairs with one text, in any letter case, are one query."""
    texts: dict[str, str] = {}
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    for pair, photo_id in zip(pairs, photo_ids_of(library, pairs), strict=True):
        known = grades[texts.setdefault(canonical(pair.caption), pair.caption)]
        if photo_id:
            known[photo_id] = max(pair.relevance, known.get(photo_id, 0))
    return [LabelledQuery(text=text, relevant=[], grades=known) for text, known in grades.items()]


class _PhotoFinder:
    def __init__(self, photos: dict[str, str], by_key: dict[str, str]) -> None:
        self._by_key = by_key
        self._photos = photos
        self._ids = set(photos.values())
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in photos:
            self._by_name[os.path.basename(path)].append(path)

    def find(self, pair: Pair) -> str | None:
        """By path, key or id; else by the bytes; else by the end of a path in the library."""
        if pair.written in self._ids:
            return pair.written
        if photo_id := self._photos.get(os.path.realpath(pair.file)) or self._by_key.get(
            pair.written
        ):
            return photo_id
        if pair.photo_id in self._ids:
            return pair.photo_id
        with suppress(OSError):
            photo_id = photo_id_of(str(pair.file))
            return photo_id if photo_id in self._ids else None
        paths = ending_in(pair, self._by_name)
        matches = {self._photos[path] for path in paths}
        if len(matches) > 1 and pair.relevance:
            raise LikenessError(
                f"{pair.label} could be {paths[0]} or {paths[-1]}. Write more of its path."
            )
        return matches.pop() if len(matches) == 1 else None
