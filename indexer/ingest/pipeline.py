"""The one loop that takes files in: hash, decode, embed, and commit in small batches.

Each file goes through its steps on one thread. Hashing and the model release the interpreter, and
decoding is in other processes, so a few threads for each core keep all cores busy. What becomes
of a file once it is read is up to the caller's destination.
"""

import itertools
import os
import threading
import time
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection

from indexer.analysers.results import store_readings
from indexer.catalog.database import state_of
from indexer.catalog.files import FileRecord
from indexer.catalog.photos import look_alikes, with_facts
from indexer.catalog.vectors import refresh_live, store_vectors, vector_of
from indexer.compute.backend import Backend, Reading, open_backend
from indexer.encoders.protocol import Vectors
from indexer.encoders.sources import Source
from indexer.errors import (
    ConsentMissingError,
    DecoderFailedError,
    UnavailableError,
    UndecodableError,
)
from indexer.ingest.cleanup import remove_orphans
from indexer.ingest.earlier_pixel_ids import EarlierPixelIds
from indexer.jobs.job_queue import forgive_crashes
from indexer.jobs.progress import JobProgress
from indexer.library import Library
from indexer.media.decoder_pool import decoder_version
from indexer.media.formats import is_photo_name, starts_like_a_photo
from indexer.media.sidecars import hints_for
from indexer.storage.owned_files import THUMBNAIL_ONLY
from indexer.system.fingerprints import stamp_of
from indexer.system.open_files import is_open_for_writing

_BATCH_SECONDS = 1.0
_BATCH_FILES = 256
_SETTLING_SECONDS = 0.5
STALLED_SECONDS = 120.0
"""A file that is open, but has not been written to for this long, is tried as it is."""


@dataclass(frozen=True)
class IncomingFile:
    path: str
    held: str | None = None
    """The photo that it held at the last scan."""
    sidecars: Mapping[str, str] = field(default_factory=dict)
    """Their stamps, by path."""
    named: bool = False
    """Whether the user gave it as a picture, so that it is tried whatever its name."""
    may_grow: bool = False
    """Whether to give a file that was written just now a moment to show that it is whole."""
    photo_id: str | None = None
    """If it is known already, so that the file need not be hashed."""
    needs_thumbnail: bool = False
    """Whether to decode it even if the library has its photo."""
    context: Any = None
    """For the destination."""


@dataclass(frozen=True)
class Outcome:
    file: IncomingFile
    record: FileRecord | None = None
    """What to remember of the file. None if nothing was learned."""
    failure: str | None = None
    error: Exception | None = None
    """The decoder's, if the failure is one."""
    reading: Reading | None = None

    @property
    def photo_id(self) -> str | None:
        return self.record.photo_id if self.record and not self.failure else None

    @property
    def rejected(self) -> bool:
        """Whether the bytes hold no picture. Any other failure may pass, and is tried again."""
        return isinstance(self.error, UndecodableError)


Destination = Callable[[Connection, Sequence[Outcome]], None]
"""Stores a batch's files or items, in the transaction that stores their photos."""


class Pipeline:
    def __init__(
        self, library: Library, backend: Backend, destination: Destination | None, own: bool = True
    ) -> None:
        """With no destination, only vectors are kept. `own`: the encoder is the library's."""
        self.embedded = 0
        self._library = library
        self._backend = backend
        self._destination = destination
        self._own = own
        # Files with the same bytes take turns, so that the second finds the first one's work.
        self._locks = [threading.Lock() for _ in range(256)]
        self._uncommitted: dict[str, Reading] = {}
        self._earlier_ids = EarlierPixelIds(library, backend.space)

    def run(self, files: Iterable[IncomingFile], progress: JobProgress) -> Generator[Outcome]:
        """Gives each file's outcome once it is committed."""
        files, width = iter(files), self._backend.width
        threads = ThreadPoolExecutor(width)
        running: set[Future[Outcome]] = set()
        batch: list[Outcome] = []
        try:
            due = time.monotonic() + _BATCH_SECONDS
            while True:
                more = itertools.islice(files, 2 * width - len(running))
                running |= {threads.submit(self.read, file) for file in more}
                if not running:
                    break
                finished, running = wait(running, _BATCH_SECONDS, FIRST_COMPLETED)
                batch += [task.result() for task in finished]
                progress.advance(len(finished))
                if batch and (len(batch) >= _BATCH_FILES or time.monotonic() >= due):
                    yield from self.commit(batch, progress.job_id)
                    batch, due = [], time.monotonic() + _BATCH_SECONDS
            yield from self.commit(batch, progress.job_id)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            if running:
                self._backend.interrupt()
            threads.shutdown()

    def read(self, file: IncomingFile) -> Outcome:
        """All the work that needs no transaction."""
        try:
            status = os.stat(file.path)
            if file.may_grow and 0 <= (age := time.time() - status.st_mtime) < STALLED_SECONDS:
                time.sleep(max(0, _SETTLING_SECONDS - age))  # If it grows, its stamp will tell.
                if is_open_for_writing(file.path):
                    return Outcome(file)
            record = FileRecord(file.path, stamp_of(status), sidecars=stamps_of(file.sidecars))
            if file.held and self._library.store.is_thumbnail(file.path):
                # All that another encoder can be shown of this photo.
                return self._read_photo(file, FileRecord(file.path, THUMBNAIL_ONLY), file.held)
            if not (
                file.named
                or is_photo_name(file.path)
                or self._library.store.is_upload(file.path)
                or starts_like_a_photo(file.path)
            ):
                return Outcome(file, replace(record, decoder=decoder_version()))
            return self._read_photo(
                file, record, file.photo_id or self._backend.identify(file.path)
            )
        except OSError as error:
            return Outcome(file, failure=f"cannot be read: {error.strerror or error}")

    def commit(self, batch: Sequence[Outcome], job_id: int = 0) -> list[Outcome]:
        if not batch:
            return []
        library, space = self._library, self._backend.space
        ids = {outcome.photo_id for outcome in batch if outcome.photo_id}
        readings = {each: self._uncommitted[each] for each in ids if each in self._uncommitted}
        gone: set[str] = set()
        for photo_id, reading in readings.items() if self._destination else ():
            library.thumbnails.put(photo_id, reading.prepared.thumbnail)
            library.frames.put_frames(photo_id, reading.prepared.frames)
        with library.catalog.write() as db:
            if self._own and state_of(db).space != space:
                raise UnavailableError("The library has just changed its encoder. Try again.")
            store_vectors(db, space, {each: reading.vector for each, reading in readings.items()})
            known = with_facts(db, list(ids))
            if self._destination:
                store_readings(db, space, readings, readings.keys() - known)
                gone = ids - known - readings.keys()  # Deleted since they were found to be there.
                self._destination(db, [each for each in batch if each.photo_id not in gone])
            else:
                refresh_live(db, list(readings))
                store_readings(
                    db, space, {each: readings[each] for each in known & {*readings}}, ()
                )
            if readings:
                forgive_crashes(db, job_id)
        for photo_id, reading in readings.items():
            del self._uncommitted[photo_id]
            self.embedded += reading.embedded
        if self._destination:
            remove_orphans(library, list(readings))  # Their write may have been overtaken.
        again = [self.read(outcome.file) for outcome in batch if outcome.photo_id in gone]
        return [each for each in batch if each.photo_id not in gone] + self.commit(again, job_id)

    def _read_photo(self, file: IncomingFile, record: FileRecord, photo_id: str) -> Outcome:
        with self._locks[int(photo_id[:2], 16)]:
            try:
                reading = self._uncommitted.get(photo_id) or self._missing_work(file, photo_id)
                reading = reading and self._earlier_ids.applied_to(reading, file.path)
            except ConsentMissingError as error:
                return Outcome(file, failure=str(error))
            except (UndecodableError, DecoderFailedError) as error:
                # Only a verdict on the bytes is final, and then only until the decoders change.
                final = decoder_version() if isinstance(error, UndecodableError) else None
                failed = replace(record, failure=str(error), decoder=final)
                return Outcome(file, None if file.held == photo_id else failed, str(error), error)
            if record.stamp not in (THUMBNAIL_ONLY, stamp_of(os.stat(file.path))):
                return Outcome(file, failure="it changed while it was being read")
            if reading:
                self._uncommitted[photo_id] = reading
        hints = hints_for(file.path, list(file.sidecars)) or None
        return Outcome(file, replace(record, photo_id=photo_id, hints=hints), reading=reading)

    def _missing_work(self, file: IncomingFile, photo_id: str) -> Reading | None:
        """Runs the model only if neither the photo nor one that looks the same has a vector."""
        with self._library.catalog.read() as db:
            vector = vector_of(db, self._backend.space, photo_id)
            has_facts = vector is not None and (not self._destination or with_facts(db, [photo_id]))
        if vector is None:
            return self._backend.read(file.path, self._vector_of_look_alike)
        if has_facts and not file.needs_thumbnail:
            return None
        prepared = self._backend.prepare(file.path)
        if prepared.frames and not has_facts:  # A video that had gone has lost its moments.
            return self._backend.read(file.path, lambda _: None, prepared)
        return Reading(prepared, vector, embedded=False)

    def _vector_of_look_alike(self, look_id: str) -> Vectors | None:
        with self._library.catalog.read() as db:
            found = (vector_of(db, self._backend.space, each) for each in look_alikes(db, look_id))
            return next((vector for vector in found if vector is not None), None)


def ingest(
    library: Library,
    files: Iterable[IncomingFile],
    destination: Destination | None,
    progress: JobProgress,
    other: Source | None = None,
    on_outcome: Callable[[Outcome], object] = bool,
    local: bool = False,
) -> int:
    """Run files through a pipeline with the library's encoder or an `other`, on the library's
    cluster unless `local`. Returns how many the model ran on."""
    files = iter(files)
    if (first := next(files, None)) is None:
        return 0  # With nothing to do, the model is never loaded.
    with closing(open_backend(library, other, progress.total, local)) as backend:
        pipeline = Pipeline(library, backend, destination, own=other is None)
        with closing(pipeline.run(itertools.chain([first], files), progress)) as outcomes:
            for outcome in outcomes:
                on_outcome(outcome)
        return pipeline.embedded


def stamps_of(sidecars: Mapping[str, str]) -> str | None:
    return " ".join(sidecars.values()) or None
