"""A library of many imported photos, which have dates but no files, and some no size."""

import csv
import hashlib
import json
from datetime import datetime, timedelta

import numpy as np

from indexer.encoders.sources import DEFAULT
from tests.support.running import command

_SIZES = [(400, 300), (300, 400), (900, 300), ("", ""), (600, 400)]


def imported_archive(directory, count, hours_apart=7):
    """`0.jpg` is the newest, from the first moment of 2024. Gives the library's directory."""
    vectors = np.random.default_rng(0).standard_normal((count, 768), np.float32)
    np.save(directory / "vectors.npy", vectors)
    (directory / "encoder.json").write_text(json.dumps({"encoder": DEFAULT.name}))
    with (directory / "photos.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "path", "width", "height", "taken_at"])
        for n in range(count):
            photo_id = hashlib.sha256(b"%d" % n).hexdigest()
            taken = datetime(2024, 1, 1) - timedelta(seconds=round(3600 * hours_apart * n))
            table.writerow([photo_id, f"{n}.jpg", *_SIZES[n % 5], taken.isoformat()])
    done = command(directory / "library", "import", directory)
    assert done.returncode == 0, done.stderr
    return directory / "library"
