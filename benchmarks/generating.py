"""An export of any size whose vectors and facts resemble a real library's.

Photos come in outings of about 20, which share a subject, a day, a folder and a place. A subject is
a mix of two real photos' vectors, and each photo adds noise with the real ones' covariance.
"""

import csv
import hashlib
import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.places import DATA, WORK
from benchmarks.sets import embedded_photos
from indexer.encoders.protocol import unit
from indexer.encoders.sources import DEFAULT
from tests.support.running import answer

# What passes each filter: whole outings for the first two, so they cut across subjects unevenly.
SHARES = {"half": 0.5, "hundredth": 0.01, "rare": 0.0001}
_OUTING = 20
_AT_ONCE = 20_000


def generated_export(count: int) -> Path:
    export = WORK / f"generated-{count}"
    if (export / "encoder.json").exists():
        return export
    export.mkdir(parents=True, exist_ok=True)
    source = np.random.default_rng(count)
    outings = np.cumsum(source.random(count) < 1 / _OUTING)
    _write_vectors(export, outings, source)
    draw = source.random(outings[-1] + 1)[outings]
    groups = np.select([draw < 0.5, draw < 0.51], ["half", "hundredth"], "other")
    groups[source.choice(count, max(1, count // 10_000), replace=False)] = "rare"
    np.save(export / "groups.npy", groups)
    _write_table(export, outings, groups)
    (export / "encoder.json").write_text(json.dumps({"encoder": DEFAULT.name}))
    return export


def generated_library(count: int, name: str = "library") -> Path:
    """The export, imported. It is kept, so give another `name` to one that will be changed."""
    library = WORK / f"{name}-{count}"
    if not library.exists():
        answer(library, "import", generated_export(count))
    return library


def photo_id(row: int) -> str:
    return hashlib.sha256(str(row).encode()).hexdigest()


def read_into_page_cache(library: Path, *others: Path) -> None:
    """Its catalog, its index and other files, as in a library that is in use."""
    for file in [*library.glob("catalog.sqlite"), *library.glob("cache/index/*/*"), *others]:
        with file.open("rb") as stream:
            while stream.read(2**22):
                pass


def _write_vectors(export: Path, outings: np.ndarray, source: np.random.Generator) -> None:
    sets = ("captioned/photos", "classes")
    real = np.concatenate([embedded_photos(DATA / name)[0] for name in sets])
    centre = real.mean(axis=0)
    real = real - centre
    spread = np.linalg.cholesky(np.cov(real.T) + 1e-9 * np.eye(real.shape[1])).T.astype(np.float32)
    pairs = source.integers(0, len(real), (outings[-1] + 1, 2))
    shape = len(outings), real.shape[1]
    matrix = np.lib.format.open_memmap(export / "vectors.npy", "w+", np.float16, shape)
    for start in range(0, len(outings), _AT_ONCE):
        first, second = pairs[outings[start : start + _AT_ONCE]].T
        noise = source.standard_normal((len(first), shape[1]), np.float32) @ spread
        mixed = 0.75 * real[first] + 0.45 * real[second] + 0.48 * noise
        matrix[start : start + _AT_ONCE] = unit(centre + mixed)
    matrix.flush()


def _write_table(export: Path, outings: np.ndarray, groups: np.ndarray) -> None:
    """Each group has its own folder, camera and years, so that each kind of filter can pick it."""
    years = {"half": 2000, "hundredth": 2010, "rare": 2012, "other": 2014}
    with (export / "photos.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow("id path width height format taken_at camera latitude longitude".split())
        for row, (outing, group) in enumerate(zip(outings.tolist(), groups.tolist(), strict=True)):
            taken = datetime(years[group], 1, 1) + timedelta(days=outing % 365, seconds=row % 86400)
            position = (40 + outing % 97 / 10, outing % 89 / 5) if outing % 3 == 0 else ("", "")
            size = (3000, 4000) if row % 3 == 0 else (4000, 3000)
            path = f"/photos/{group}/outing {outing}/IMG_{row % 10_000:04}.jpg"
            table.writerow([photo_id(row), path, *size, "JPEG", taken, f"Maker {group}", *position])
