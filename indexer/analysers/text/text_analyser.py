"""Reads the text in each photo, if the library has been told to."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
from sqlalchemy import ColumnElement, Connection, select

from indexer.analysers.interface import Analyser, Subject
from indexer.analysers.text import read_text
from indexer.catalog.database import set_state
from indexer.catalog.parts import Parts
from indexer.catalog.schema import library as library_table
from indexer.catalog.schema import photos
from indexer.catalog.text_index import TEXT, forget_texts, store_texts
from indexer.library import Library
from indexer.system.resources import processes_that_fit

_DECODERS = 2  # As many as a library has.
_READER_MEMORY = 800 * 2**20  # After camera photos, screenshots and receipts.


class TextAnalyser(Analyser[Parts]):
    name = TEXT
    version = 1
    batch = 16  # An upload waits for the batch, and a page of text takes half a second.

    @property
    def _readers(self) -> int:
        return processes_that_fit(_DECODERS, _READER_MEMORY)

    def enabled(self, library: Library) -> bool:
        return bool(_choice(library))

    def wants(self) -> ColumnElement[bool]:
        return super().wants() & photos.c.duration.is_(None)

    def analyse(self, subject: Subject) -> Parts:
        library, photo = subject.library, subject.photo
        only_thumbnail = all(map(library.store.is_thumbnail, photo.paths))
        path = photo.paths[0] if only_thumbnail else subject.path()
        lines = library.decoders.run(read_text, path, max(1, library.workers // self._readers))
        boxes = np.array([box for _, box in lines])
        return Parts(boxes=boxes, texts=tuple(text for text, _ in lines))

    def analyse_batch(
        self, subjects: Sequence[Subject], threads: Executor
    ) -> Mapping[str, Callable[[], Parts]]:
        """Screenshots and scans first: they are slow, and at the end would leave a core idle."""
        in_order = sorted(subjects, key=lambda subject: bool(subject.photo.facts.camera))
        if self._readers == 1:  # One at a time, so that the same decoder takes them all.
            return {each.photo.id: partial(self.analyse, each) for each in in_order}
        return super().analyse_batch(in_order, threads)

    def store(self, db: Connection, space: str, results: Mapping[str, Parts]) -> None:
        store_texts(db, results)

    def forget(self, db: Connection, photo_ids: Sequence[str]) -> None:
        forget_texts(db, photo_ids)


def choose_text_reading(library: Library, wanted: bool | None) -> None:
    """With None the library keeps its choice, and one that has made none reads text."""
    chosen = _choice(library)
    if wanted is None:
        wanted = chosen is not False
    if wanted != chosen:
        with library.catalog.write(bookkeeping=True) as db:
            set_state(db, reads_text=wanted)


def _choice(library: Library) -> bool | None:
    with library.catalog.read() as db:
        chosen: bool | None = db.scalar(select(library_table.c.reads_text))
    return chosen
