"""Labelling a large library with 100 labels, and finding swapped labels in `classes`."""

import argparse
import csv
import json
import random
import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.generating import photo_id
from benchmarks.places import DATA, LIKENESS
from benchmarks.sets import captions, library_of
from benchmarks.timing import seconds
from indexer.encoders.sources import DEFAULT
from tests.support.running import answer


def imported_library(directory: Path, count: int) -> Path:
    """Its vectors are random, since labelling takes as long whatever they are."""
    (export := directory / f"export-{count}").mkdir()
    vectors = np.random.default_rng(0).standard_normal((count, 768), np.float32)
    np.save(export / "vectors.npy", vectors.astype(np.float16))
    rows = (f"{photo_id(row)},/photos/{row // 100}/IMG_{row}.jpg\n" for row in range(count))
    (export / "photos.csv").write_text("".join(["id,path\n", *rows]))
    (export / "encoder.json").write_text(json.dumps({"encoder": DEFAULT.name}))
    answer(library := directory / f"library-{count}", "import", export)
    return library


def time_labelling(scratch: Path, count: int) -> None:
    """A library of one photo gives the time to start and to embed the labels."""
    line = [LIKENESS, "classify", "--csv", *(f"--label={text}" for text in captions()[:100])]
    libraries = [imported_library(scratch, size) for size in (count, 1)]
    rounds = [[seconds(*line, "--library", library) for library in libraries] for _ in range(3)]
    whole, fixed = map(statistics.median, zip(*rounds, strict=True))
    print(f"{count:,} photos, 100 labels: {whole:.1f} s, {whole - fixed:.1f} s beyond the labels")


def find_swapped(scratch: Path, library: Path, seed: int, as_codes: bool) -> None:
    files = sorted(DATA.resolve().glob("classes/*/*"))
    classes, chance = sorted({file.parent.name for file in files}), random.Random(seed)
    labels = {str(file): file.parent.name for file in files}
    swapped = chance.sample(list(labels), round(0.05 * len(labels)))
    for path in swapped:
        labels[path] = chance.choice([name for name in classes if name != labels[path]])
    if as_codes:
        labels = {path: f"sku-{classes.index(name)}" for path, name in labels.items()}
    with (table := scratch / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("file", "caption"), *labels.items()])
    suspects = answer(library, "evaluate", table, "--suspects")["suspects"]
    found = {suspect["path"] for suspect in suspects[: 2 * len(swapped)]}.intersection(swapped)
    print(
        f"labels as {'codes' if as_codes else 'names'}, seed {seed}: {len(found)} of "
        f"{len(swapped)} swapped labels found, among {len(suspects)} suspects"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "suspects"])
    parser.add_argument("--photos", type=int, default=100_000)
    parser.add_argument("--library", type=Path, help="One that has indexed `classes` already.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        if options.what == "speed":
            time_labelling(Path(directory), options.photos)
        else:
            classes_library = options.library or library_of(DATA / "classes")
            for as_codes in (False, True):
                for seed in (101, 102, 103):
                    find_swapped(Path(directory), classes_library, seed, as_codes)
