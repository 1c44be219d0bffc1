"""A rescan of unchanged files, beyond start-up, beside a bare walk that stats them."""

import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.generating import photo_id
from benchmarks.places import LIKENESS, WORK
from benchmarks.timing import seconds
from indexer.catalog.database import chunks
from indexer.catalog.files import FileRecord, store_files
from indexer.catalog.photos import store_photos
from indexer.catalog.vectors import store_vectors
from indexer.encoders.sources import DEFAULT
from indexer.ingest.watched_folders import add_folders
from indexer.library import Library
from indexer.media.embedded_facts import Facts
from indexer.system.fingerprints import stamp_of
from service.settings import Settings

FILES_A_DIRECTORY = 100


def settled_library(count: int) -> tuple[Path, Path]:
    """A catalog as a scan would have left it. The files are empty: a rescan must not read them."""
    folder, directory = WORK / f"files-{count}", WORK / f"rescan-{count}"
    if directory.exists():
        return folder, directory
    folder.mkdir(parents=True)
    with Library(directory, Settings().cache) as library:
        library.use(DEFAULT, space := library.encoder().space)
        add_folders(library, [folder])
        for rows in chunks(range(count), 10_000):
            records = []
            for row in rows:
                file = folder / f"{row // 10_000}/{row // FILES_A_DIRECTORY}/IMG_{row}.JPG"
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
                records.append(FileRecord(str(file), stamp_of(file.stat()), photo_id(row)))
            ids, facts = list(map(photo_id, rows)), Facts("JPEG", 4, 3, None, None, None, None)
            with library.catalog.write(bulk=True) as db:
                store_vectors(db, space, dict.fromkeys(ids, np.ones(768, np.float32)))
                store_photos(
                    db, {photo_id: (photo_id[:32], photo_id[:32], facts) for photo_id in ids}
                )
                store_files(db, records)
    return folder, directory


def bare_walk(folder: Path) -> float:
    start = time.perf_counter()
    for directory, _, names in os.walk(folder):
        for name in names:
            os.stat(os.path.join(directory, name))
    return time.perf_counter() - start


def main() -> None:
    _, empty = settled_library(0)
    for count in map(int, sys.argv[1:] or [10_000, 100_000]):
        folder, library = settled_library(count)
        rounds = [
            (
                *(
                    seconds(LIKENESS, "index", "--library", directory)
                    for directory in (library, empty)
                ),
                bare_walk(folder),
            )
            for _ in range(8)
        ]
        whole, start_up, bare = map(statistics.median, zip(*rounds[1:], strict=True))
        ours = whole - start_up
        print(
            f"{count:,} files: {ours:.2f} s beyond start-up; walk {bare:.2f} s; {ours / bare:.1f}x"
        )


if __name__ == "__main__":
    main()
