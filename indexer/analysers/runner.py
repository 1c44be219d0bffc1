"""Runs analysers on their pending photos: retries, defers, gives up, and reports progress."""

import logging
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

from indexer.analysers.interface import Analyser, Subject
from indexer.analysers.registry import ANALYSERS
from indexer.analysers.results import enqueue_outdated, outdated_analysers, store_readings
from indexer.catalog import analysis_queue
from indexer.catalog.database import state_of
from indexer.catalog.entries import rebuild_entries
from indexer.catalog.photos import photos_by_id
from indexer.catalog.vectors import replace_vectors
from indexer.compute.backend import Backend, open_backend
from indexer.errors import (
    ConsentMissingError,
    DecoderFailedError,
    LikenessError,
    NotFoundError,
    UnavailableError,
    UndecodableError,
)
from indexer.jobs.job_queue import forgive_crashes
from indexer.jobs.progress import JobProgress
from indexer.library import Library

log = logging.getLogger(__name__)

_ATTEMPTS = 3
_MOST_LISTED = 20_000


def pending_counts(library: Library) -> dict[str, int]:
    """Photos still to do, by analyser."""
    with library.catalog.read() as db:
        outdated = state_of(db).space and outdated_analysers(db)
    if outdated:
        with library.catalog.write(bulk=True, bookkeeping=True) as db:
            enqueue_outdated(db)
    with library.catalog.read() as db:
        counts = {each: analysis_queue.count_pending(db, each.name) for each in ANALYSERS}
    return {each.name: n if n and each.enabled(library) else 0 for each, n in counts.items()}


def analysers_for_indexing() -> list[str]:
    return [analyser.name for analyser in ANALYSERS if not analyser.on_demand]


def run_analysers(
    library: Library,
    progress: JobProgress,
    names: Collection[str] | None = None,
    should_stop: Callable[[], bool] = bool,
) -> int:
    """Until no photo is pending for these analysers (by default, all), or `should_stop`.

    Returns how many photos now look different, and were embedded again.
    """
    embedded = 0
    chosen = [each for each in ANALYSERS if names is None or each.name in names]
    with ExitStack() as resources, ThreadPoolExecutor(2 * library.workers) as threads:
        backend = _lazy_backend(library, progress, resources)
        unfinished: Analyser[Any] | None = None
        done: list[str] = []
        while not should_stop():
            # Counting reads the whole queue, so it is done only when the estimate has run out.
            if progress.done >= progress.total:
                counts = pending_counts(library)
                progress.expect(sum(counts[each.name] for each in chosen))
            analyser, attempts = _next_batch(library, chosen)
            if unfinished and analyser is not unfinished:
                unfinished.finish(library, progress, done if len(done) < _MOST_LISTED else None)
                unfinished = None
            elif analyser and not unfinished:
                analyser.begin(library, progress)
                unfinished, done = analyser, []
            elif analyser:
                done += attempts if len(done) < _MOST_LISTED else ()
                embedded += _run_batch(library, analyser, attempts, backend, threads, progress)
            else:
                progress.total = progress.done
                break
    return embedded


def _next_batch(
    library: Library, analysers: Sequence[Analyser[Any]]
) -> tuple[Analyser[Any] | None, dict[str, int]]:
    """A photo that has been started before goes alone, so that it is the only one to blame."""
    for analyser in analysers:
        with library.catalog.read() as db:
            attempts = analysis_queue.next_pending(db, analyser.name, analyser.batch)
        if attempts and analyser.enabled(library):
            retried = [(photo_id, count) for photo_id, count in attempts.items() if count]
            return analyser, dict(retried[:1]) or attempts
    return None, {}


def _run_batch(
    library: Library,
    analyser: Analyser[Any],
    attempts: dict[str, int],
    backend: Callable[[], Backend],
    threads: Executor,
    progress: JobProgress,
) -> int:
    """Returns how many photos it embedded again."""
    name = analyser.name
    failures = {
        photo_id: "the process died each time that it was tried"
        for photo_id, count in attempts.items()
        if count >= _ATTEMPTS
    }
    ids = [photo_id for photo_id in attempts if photo_id not in failures]
    with library.catalog.write(bookkeeping=True) as db:
        analysis_queue.count_attempt(db, name, ids)  # Beforehand, in case this process dies.
        space, photos = str(state_of(db).space), photos_by_id(db, ids)
    subjects = [Subject(library, photos[each], backend) for each in ids if each in photos]
    results, deferred = {}, [photo_id for photo_id in ids if photo_id not in photos]
    try:
        for photo_id, result_of in _start(analyser, subjects, threads).items():
            try:
                results[photo_id] = result_of()
            except (NotFoundError, ConsentMissingError, OSError):
                deferred.append(photo_id)
            except Exception as error:
                if isinstance(error, UnavailableError) and not isinstance(
                    error, DecoderFailedError
                ):
                    raise  # The encoder or the catalog, which no photo is to blame for.
                if isinstance(error, UndecodableError) or attempts[photo_id] + 1 >= _ATTEMPTS:
                    failures[photo_id] = str(error) or repr(error)
                    log.debug("%s failed.", name, exc_info=not isinstance(error, LikenessError))
    except BaseException:
        with library.catalog.write(bookkeeping=True) as db:
            analysis_queue.count_attempt(db, name, ids, -1)
        raise
    with library.catalog.write() as db:
        present = photos_by_id(db, list(results), with_hidden=True)  # Some may have gone since.
        analysis_queue.dequeue(db, name, list(results))
        analysis_queue.defer(db, name, deferred)
        analysis_queue.give_up(db, name, failures)
        readings = {
            subject.photo.id: subject.last_reading
            for subject in subjects
            if subject.last_reading and subject.photo.id in present
        }
        changed = [each.photo.id for each in subjects if each.looks_different]
        changed = [photo_id for photo_id in changed if photo_id in readings]
        analyser.store(db, space, {photo_id: results[photo_id] for photo_id in present})
        replace_vectors(db, space, {photo_id: readings[photo_id].vector for photo_id in changed})
        store_readings(db, space, readings, changed)
        rebuild_entries(db, changed)
        forgive_crashes(db, progress.job_id)
    for photo_id in changed:
        library.thumbnails.put(photo_id, readings[photo_id].prepared.thumbnail)
        library.frames.put_frames(photo_id, readings[photo_id].prepared.frames)
        library.sketches.remove(photo_id)
    for photo_id, reason in failures.items():
        log.warning("The %s of photo %s could not be worked out: %s", name, photo_id, reason)
    progress.advance(len(results) + len(deferred) + len(failures))
    return len(changed)


def _start(
    analyser: Analyser[Any], subjects: Sequence[Subject], threads: Executor
) -> Mapping[str, Callable[[], Any]]:
    """An error of the whole batch is each photo's, or one photo could block the queue for ever."""
    try:
        return analyser.analyse_batch(subjects, threads)
    except Exception as error:
        failed = Future[Any]()
        failed.set_exception(error)
        return {subject.photo.id: failed.result for subject in subjects}


def _lazy_backend(
    library: Library, progress: JobProgress, resources: ExitStack
) -> Callable[[], Backend]:
    """Most analysis needs no model, so it is loaded by the first thread that asks."""
    loading, loaded = threading.Lock(), list[Backend]()

    def backend() -> Backend:
        with loading:
            if not loaded:
                try:
                    opened = open_backend(library, None, progress.total)
                except LikenessError as error:
                    raise UnavailableError(str(error)) from None
                loaded.append(resources.enter_context(closing(opened)))
            return loaded[0]

    return backend
