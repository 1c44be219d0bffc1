"""Indexing on a Dask scheduler and a worker for each core, beside a local run on those cores."""

import tempfile
from pathlib import Path

from benchmarks.photo_files import distinct_files
from benchmarks.places import LIKENESS
from benchmarks.timing import seconds
from indexer.system.resources import usable_cores
from tests.support.dask_cluster import running_cluster


def main() -> None:
    line = LIKENESS, "index", distinct_files("web", 400)
    with tempfile.TemporaryDirectory() as scratch:
        local = seconds(*line, "--library", f"{scratch}/local")
        with running_cluster(Path(scratch), usable_cores()) as (address, _):
            spread = seconds(*line, "--library", f"{scratch}/spread", "--scheduler", address)
    print(
        f"400 files: local {local:.1f} s; cluster {spread:.1f} s, {local / spread:.0%} of its rate"
    )


if __name__ == "__main__":
    main()
