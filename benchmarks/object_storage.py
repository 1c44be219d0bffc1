"""Whole-command indexing from an S3 server on loopback, and of the same files from a folder."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from benchmarks.photo_files import SOURCES, distinct_files
from benchmarks.places import LIKENESS
from benchmarks.timing import seconds
from tests.support.running import answer
from tests.support.s3_server import BUCKET, running_s3


def one_round(folder: Path, manifest: Path, environment: dict[str, str], count: int) -> list[float]:
    """Seconds for the folder, for the bucket, and for the bucket again."""
    times = []
    with tempfile.TemporaryDirectory() as libraries:
        for name, words in [("folder", [folder]), *[("s3", ["--manifest", manifest])] * 2]:
            library = Path(libraries, name)
            times.append(seconds(LIKENESS, "index", *words, "--library", library, env=environment))
            if (photos := answer(library, "status")["photos"]) != count:
                raise SystemExit(f"Only {photos} of {count} photos came from the {name}.")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["web"], help=" or ".join(SOURCES))
    parser.add_argument("--files", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    with running_s3() as (client, variables), tempfile.TemporaryDirectory() as scratch:
        for kind in options.kinds:
            folder, rows = distinct_files(kind, options.files), ["key,file"]
            for file in sorted(folder.iterdir()):
                client.put_object(Bucket=BUCKET, Key=f"{kind}/{file.name}", Body=file.read_bytes())
                rows.append(f"{file.stem},s3://{BUCKET}/{kind}/{file.name}")
            (manifest := Path(scratch, "manifest.csv")).write_text("\n".join(rows))
            rounds = [
                one_round(folder, manifest, {**os.environ, **variables}, options.files)
                for _ in range(options.rounds)
            ]
            local, remote, again = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{options.files} {kind} files: folder {local:.1f} s, S3 {remote:.1f} s, "
                f"{local / remote:.0%} of the folder's rate; S3 with nothing new {again:.1f} s"
            )


if __name__ == "__main__":
    main()
