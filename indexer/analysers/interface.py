"""What the runner knows of an analyser."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Generic, TypeVar

from sqlalchemy import ColumnElement, Connection

from indexer.catalog.parts import NO_SPACE, Parts, store_parts
from indexer.catalog.photos import Photo
from indexer.catalog.schema import photos
from indexer.compute.backend import Backend, Reading
from indexer.jobs.progress import JobProgress
from indexer.library import Library
from indexer.media.preparation import Prepared

R = TypeVar("R")


@dataclass
class Subject:
    """A photo to analyse. Its file is decoded, and the model run, at most once."""

    library: Library
    photo: Photo
    backend: Callable[[], Backend]
    last_reading: Reading | None = None
    """Set once the model has run. The runner offers it to every other analyser."""

    looks_different: bool = False
    _prepared: Prepared | None = None

    def path(self) -> str:
        """A file that holds the photo. If none does now, the runner defers the photo."""
        return self.library.original(self.photo.id)

    def prepared(self) -> Prepared:
        self._prepared = self._prepared or self.backend().prepare(self.path())
        return self._prepared

    def reading(self) -> Reading:
        """With the library's encoder."""
        if self.last_reading is None:
            path = self.path()
            self.library.check_remote_allowed([path], self.library.source())
            self.last_reading = self.backend().read(path, lambda _: None, self._prepared)
        return self.last_reading

    def embed_again(self) -> None:
        """For a file that is now decoded to another picture. Its results are all made anew."""
        self.reading()
        self.looks_different = True


class Analyser(ABC, Generic[R]):
    """Works something out about photos. `R` is its result for one photo."""

    name: ClassVar[str]
    version: ClassVar[int]
    """Raise it, and every library analyses its photos again."""

    per_space: ClassVar[bool] = False
    """Whether results depend on the encoder, so that a switch makes photos pending again."""

    on_demand: ClassVar[bool] = False
    """Whether `likeness index` leaves it to a server, or to the command that needs its results."""

    batch: ClassVar[int] = 24
    """Photos to a transaction."""

    def enabled(self, library: Library) -> bool:
        """While it is not, its photos wait, and do not count as pending."""
        return True

    def wants(self) -> ColumnElement[bool]:
        """A condition on the photos table. An imported photo has no pixels until it is found."""
        return photos.c.pixel_id > ""

    def from_reading(self, reading: Reading) -> R | None:
        """The result, if a decode and a model run that were made anyway already give it."""
        return None

    @abstractmethod
    def analyse(self, subject: Subject) -> R:
        """Runs on several threads at once. Raise NotFoundError to defer the photo."""

    def analyse_batch(
        self, subjects: Sequence[Subject], threads: Executor
    ) -> Mapping[str, Callable[[], R]]:
        """By photo id, a call that waits for the result or raises the photo's error."""
        return {
            each.photo.id: threads.submit(partial(self.analyse, each)).result for each in subjects
        }

    @abstractmethod
    def store(self, db: Connection, space: str, results: Mapping[str, R]) -> None:
        """The photos have left the queue by now, in the same transaction."""

    def forget(self, db: Connection, photo_ids: Sequence[str]) -> None:
        """Delete results that are kept anywhere but in parts: the photos are gone or changed."""

    def begin(self, library: Library, progress: JobProgress) -> None:
        """Work that comes before the pending photos."""

    def finish(self, library: Library, progress: JobProgress, done: Sequence[str] | None) -> None:
        """Work that follows once no photo is pending. `done` has those since `begin`, unless they
        were very many."""


class PartsAnalyser(Analyser[Parts]):
    def store(self, db: Connection, space: str, results: Mapping[str, Parts]) -> None:
        store_parts(db, self.name, space if self.per_space else NO_SPACE, results)
