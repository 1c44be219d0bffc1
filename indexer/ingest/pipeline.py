"""Takes files in: hash, decode, embed, and commit in small batches.

Each file goes through its steps on one thread. Hashing and the model release the interpreter, and
decoding is in other processes, so a few threads for each core keep all cores busy.
"""

import itertools
import os
import threading
import time
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from indexer.catalog.files import FileRecord, store_files
from indexer.catalog.photos import with_facts
from indexer.catalog.vectors import vector_of
from indexer.encoders.sources import Source
from indexer.errors import UndecodableError
from indexer.ingest.backend import Backend, LocalBackend, Reading
from indexer.ingest.change_detection import Pending, stamps_of
from indexer.ingest.contents import read_content, store_contents
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.media.decoder_pool import decoder_version
from indexer.media.formats import is_photo_name, starts_like_a_photo
from indexer.media.sidecars import hints_for
from indexer.storage.item_pictures import THUMBNAIL_ONLY
from indexer.system.fingerprints import stamp_of
from indexer.system.open_files import is_open_for_writing
from indexer.system.paths import printable

_BATCH_SECONDS = 1.0
_BATCH_FILES = 256
_SETTLING_SECONDS = 0.5
STALLED_SECONDS = 120.0
"""A file that is open, but has not been written to for this long, is tried as it is."""


@dataclass(frozen=True)
class _Outcome:
    file: Pending
    record: FileRecord | None = None
    failure: str | None = None


class Pipeline:
    def __init__(
        self, library: Library, source: Source, progress: JobProgress, patient: bool = False
    ) -> None:
        """`patient` gives a file that was written just now a moment to show that it is whole."""
        self._patient = patient
        self.skipped = 0
        self.added = 0
        self.unchanged = 0
        self.embedded = 0
        self._library = library
        self._source = source
        self._progress = progress
        # Files with the same bytes take turns, so that the second finds the first one's work.
        self._by_id = [threading.Lock() for _ in range(4096)]
        self._uncommitted: dict[str, Reading] = {}

    def take(self, files: Iterable[Pending]) -> None:
        files = iter(files)
        if (first := next(files, None)) is None:
            return  # With nothing to do, the model is never loaded.
        backend = self._backend()
        threads = ThreadPoolExecutor(backend.width)
        files = itertools.chain([first], files)
        running: set[Future[_Outcome]] = set()
        batch: list[_Outcome] = []
        try:
            self._library.use_if_none(self._source, backend.space)
            due = time.monotonic() + _BATCH_SECONDS
            while True:
                more = itertools.islice(files, 2 * backend.width - len(running))
                running |= {threads.submit(self._read, file, backend) for file in more}
                if not running:
                    break
                finished, running = wait(running, _BATCH_SECONDS, FIRST_COMPLETED)
                batch += [task.result() for task in finished]
                self._progress.advance(len(finished))
                if batch and (len(batch) >= _BATCH_FILES or time.monotonic() >= due):
                    self._commit(batch, backend.space)
                    batch, due = [], time.monotonic() + _BATCH_SECONDS
            self._commit(batch, backend.space)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            backend.interrupt()
            threads.shutdown()
            backend.close()

    def _backend(self) -> Backend:
        library = self._library
        if library.scheduler:
            from indexer.ingest.dask_backend import DaskBackend

            return DaskBackend(library.scheduler, self._source)
        return LocalBackend.load(
            self._source, library.model_cache, library.workers, self._progress.total
        )

    def _read(self, file: Pending, backend: Backend) -> _Outcome:
        try:
            status = os.stat(file.path)
            if self._patient and 0 <= (age := time.time() - status.st_mtime) < STALLED_SECONDS:
                time.sleep(max(0, _SETTLING_SECONDS - age))  # If it grows, its stamp will tell.
                if is_open_for_writing(file.path):
                    return _Outcome(file)
            record = FileRecord(file.path, stamp_of(status), sidecars=stamps_of(file.sidecars))
            if file.held and self._library.pictures.is_thumbnail(file.path):
                # All that another encoder can be shown of this photo.
                self._uncommitted[file.held] = read_content(
                    self._library, backend, file.path, file.held
                )
                return _Outcome(file, FileRecord(file.path, THUMBNAIL_ONLY, file.held))
            if not (
                file.named
                or is_photo_name(file.path)
                or self._library.originals.holds(file.path)
                or starts_like_a_photo(file.path)
            ):
                return _Outcome(file, replace(record, decoder=decoder_version()))
            photo_id = backend.identify(file.path)
            with self._by_id[int(photo_id[:3], 16)]:
                try:
                    content = self._lacking(file.path, photo_id, backend)
                except UndecodableError as error:
                    record = replace(record, failure=str(error), decoder=decoder_version())
                    return _Outcome(file, record, failure=str(error))
                if stamp_of(os.stat(file.path)) != record.stamp:
                    return _Outcome(file, failure="it changed while it was being read")
                if content:
                    self._uncommitted[photo_id] = content
        except OSError as error:
            return _Outcome(file, failure=f"cannot be read: {error.strerror or error}")
        hints = hints_for(file.path, list(file.sidecars)) or None
        return _Outcome(file, replace(record, photo_id=photo_id, hints=hints))

    def _lacking(self, path: str, photo_id: str, backend: Backend) -> Reading | None:
        if photo_id in self._uncommitted:
            return None
        with self._library.catalog.read() as db:
            whole = (
                with_facts(db, [photo_id]) and vector_of(db, backend.space, photo_id) is not None
            )
        return None if whole else read_content(self._library, backend, path, photo_id)

    def _commit(self, batch: list[_Outcome], space: str) -> None:
        records = [outcome.record for outcome in batch if outcome.record]
        ids = {record.photo_id for record in records if record.photo_id}
        new = {photo_id: self._uncommitted[photo_id] for photo_id in ids & set(self._uncommitted)}
        for photo_id, content in new.items():
            self._library.thumbnails.put(photo_id, content.prepared.thumbnail)
        with self._library.catalog.write() as db:
            store_contents(db, space, new)
            # An upload may have been deleted since it was read. That too happens in a transaction.
            uploaded = self._library.keeps
            store_files(
                db, [it for it in records if not uploaded(it.path) or os.path.exists(it.path)]
            )
        for photo_id in new:
            del self._uncommitted[photo_id]
        self.embedded += sum(it.embedded for it in new.values())
        for outcome in batch:
            if outcome.failure:
                self._progress.failed.append(Failure(printable(outcome.file.path), outcome.failure))
            elif outcome.record is None or outcome.record.photo_id is None:
                self.skipped += 1
            elif outcome.record.photo_id == outcome.file.held:
                self.unchanged += 1
            else:
                self.added += 1
