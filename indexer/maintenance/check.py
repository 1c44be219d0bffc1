"""Verifies a library, and rebuilds its caches where needed."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field

import numpy as np

from indexer.catalog.analysis_queue import resume
from indexer.catalog.database import chunks, state_of
from indexer.catalog.engines import is_postgresql
from indexer.catalog.entries import rebuild_entries
from indexer.catalog.files import all_photo_paths
from indexer.catalog.photos import photos_by_id
from indexer.catalog.vectors import count_lacking, last_key, refresh_live, vectors_in
from indexer.encoders.loading import load_encoder
from indexer.errors import LikenessError, NotFoundError
from indexer.ingest.cleanup import remove_orphans
from indexer.jobs.progress import JobProgress
from indexer.library import Library
from indexer.system.fingerprints import photo_id_of
from indexer.system.paths import printable


@dataclass
class Findings:
    photos: int = 0
    thumbnails_rebuilt: int = 0
    problems: list[str] = field(default_factory=list)
    """What cannot be rebuilt. With none, the library is whole."""


def check(library: Library, progress: JobProgress) -> Findings:
    with library.catalog.read() as db:
        report = (
            []
            if is_postgresql(db)
            else db.exec_driver_sql("PRAGMA integrity_check").scalars().all()
        )
        if damage := [line for line in report if line != "ok"]:
            return Findings(problems=[f"The catalog is damaged ({damage[0]}). Restore a backup."])
        paths = all_photo_paths(db)
    ids = sorted(set(paths.values()))
    findings = Findings(len(ids), problems=_check_vectors(library))
    uploads = list(filter(library.store.owns, paths))
    progress.expect(len(ids) + len(uploads))
    for path in uploads:
        if not os.path.isfile(path) or not (
            library.store.is_thumbnail(path) or photo_id_of(path) == paths[path]
        ):
            findings.problems.append(
                f"The upload {printable(path)} is missing or damaged. Restore it."
            )
        progress.advance()
    with ThreadPoolExecutor(library.workers) as threads:
        for chunk in chunks(ids, 256):
            with library.catalog.write() as db:
                refresh_live(db, chunk)
                rebuild_entries(db, chunk)
                online = [photo.id for photo in photos_by_id(db, chunk).values() if photo.online]
            findings.thumbnails_rebuilt += sum(
                threads.map(lambda photo_id: _rebuilt(library, photo_id), online)
            )
            progress.advance(len(chunk))
    remove_orphans(library)
    with library.catalog.write() as db:
        resume(db, "failed")  # Analysers get another try at the photos that they gave up.
    if not findings.problems:
        library.rebuild_index()
    return findings


def _check_vectors(library: Library) -> list[str]:
    with library.catalog.read() as db:
        if (space := state_of(db).space) is None:
            return []
        try:  # Loading it also rebuilds its export.
            with closing(load_encoder(library.source(), library.model_cache)) as encoder:
                problems = [] if encoder.space == space else ["The encoder's files have changed."]
        except LikenessError as error:
            return [str(error)]
        try:
            parts = (
                vectors_in(db, space, range(start, start + 8192))
                for start in range(0, last_key(db) + 1, 8192)
            )
            whole = all(
                stored.shape[1] == encoder.dimensions
                and np.allclose(np.linalg.norm(stored.astype(np.float32), axis=1), 1, atol=0.01)
                for keys, stored in parts
                if len(keys)
            )
        except ValueError:
            whole = False
        if not whole:
            problems.append("Some vectors in the catalog are damaged. Restore a backup.")
        if lacking := count_lacking(db, space):
            problems.append(f"{lacking:,} photos have no vector. Run `likeness index`.")
    return problems


def _rebuilt(library: Library, photo_id: str) -> bool:
    if not (library.thumbnails.get(photo_id) or library.store.thumbnail_path(photo_id).exists()):
        with suppress(NotFoundError):  # Its file changed after the last scan, which is no damage.
            return bool(library.thumbnail(photo_id))
    return False
