"""Embeds photos with an encoder that need not be the library's, for training and comparing.

The library goes on answering with its own. The vectors are kept under their space, so no later
run embeds them again.
"""

from collections.abc import Collection, Mapping

from indexer.catalog.photos import photos_by_id
from indexer.catalog.vectors import without_vector
from indexer.compute.backend import Backend
from indexer.encoders.sources import Source
from indexer.ingest.pipeline import IncomingFile, Outcome, Pipeline, ingest
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.system.paths import printable


def embed_files(
    library: Library, backend: Backend, paths: Mapping[str, str], progress: JobProgress
) -> None:
    """Files by their photos' ids, which need not be in the library. Failures go to `progress`."""
    with library.catalog.read() as db:
        lacking = without_vector(db, backend.space, list(paths))
    progress.expect(len(lacking))
    files = (IncomingFile(paths[each], named=True, photo_id=each) for each in lacking)
    for outcome in Pipeline(library, backend, None, own=False).run(files, progress):
        _note_failure(outcome, progress)


def embed_photos(
    library: Library, source: Source, space: str, photo_ids: Collection[str], progress: JobProgress
) -> int:
    """Those of the library's photos that the source's space lacks. Returns how many it embedded."""
    with library.catalog.read() as db:
        photos = photos_by_id(db, without_vector(db, space, list(photo_ids)), with_hidden=True)
    files = []
    for photo in photos.values():
        path = min(photo.paths, key=lambda path: (path in photo.offline, library.store.owns(path)))
        files.append(IncomingFile(path, photo.id, named=True))
    library.check_remote_allowed([file.path for file in files], source)
    progress.expect(len(files))
    return ingest(
        library, files, None, progress, source, lambda done: _note_failure(done, progress)
    )


def _note_failure(outcome: Outcome, progress: JobProgress) -> None:
    if outcome.failure:
        progress.failed.append(Failure(printable(outcome.file.path), outcome.failure))
