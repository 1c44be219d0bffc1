"""How quickly a photo's duplicate candidates are found, and how many of the exact ten they hold.

`benchmarks.scale` asks in its libraries. Run alone, this asks among other kinds of vectors.
"""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.generating import generated_export, photo_id
from benchmarks.places import DATA
from benchmarks.sets import embedded_photos
from benchmarks.timing import milliseconds
from indexer.catalog.database import state_of
from indexer.encoders.protocol import Vectors, unit
from indexer.index import SEGMENT_KEYS
from indexer.index.ivf import Ivf
from indexer.index.segments import Segment
from indexer.library import Library

_ASKED = 300
_REACH = 200  # As the analyser asks.


def in_library(library: Library, vectors: Vectors) -> dict[str, float]:
    """`vectors` are those of `benchmarks.generating`, which the library has imported."""
    rows = np.random.default_rng(0).choice(len(vectors), _ASKED, replace=False)
    with library.catalog.read() as db:
        space = str(state_of(db).space)

    def lookups(queries: Vectors) -> tuple[float, list[set[str]]]:
        found = []
        with library.catalog.read() as db:
            times = milliseconds(
                lambda query: found.append(library.nearest(db, space, query, _REACH)), queries
            )
        return statistics.median(times), [{hit.photo_id for hit in hits[:11]} for hits in found]

    scanning, _ = lookups(vectors[rows[:20]])
    start = time.perf_counter()
    library.expect_lookups(len(vectors))
    prepared = time.perf_counter() - start
    lookups(vectors[:: len(vectors) // 1000])  # Until the mapped vectors have been touched.
    took, found = lookups(vectors[rows])
    tens = _exact_tens(vectors, rows).tolist()
    shares = [photo_id(row) in got for ten, got in zip(tens, found, strict=True) for row in ten]
    return {
        "duplicate candidates": took,
        "the same by a scan": scanning,
        "preparing for them, s": prepared,
        "recall, candidates": float(np.mean(shares)),
    }


def on_other_vectors() -> dict[str, float]:
    """Kinds of photo that the generated library lacks, among 100,000 of its own."""
    usual = unit(np.load(generated_export(100_000) / "vectors.npy").astype(np.float32))
    kinds = dict(_other_kinds(usual))
    vectors = np.concatenate([usual, *kinds.values()]).astype(np.float16)
    segments = [Segment() for _ in range(0, len(vectors), SEGMENT_KEYS)]
    for number, segment in enumerate(segments):
        keys = np.arange(len(vectors))[number * SEGMENT_KEYS :][:SEGMENT_KEYS]
        segment.add(keys, vectors[keys])
    wide, random, found = vectors.astype(np.float32), np.random.default_rng(0), {}
    ivfs = {
        "trained on": Ivf.trained(segments, lambda: None),
        "newer": Ivf.trained(segments[: len(usual) // SEGMENT_KEYS], lambda: None),
    }
    start = len(usual)
    for kind, own in kinds.items():
        rows, start = start + random.choice(len(own), 100, replace=False), start + len(own)
        tens = _exact_tens(wide, rows)
        for age, ivf in ivfs.items():
            best = [next(ivf.shortlists(segments, wide[row]))[0][:11] for row in rows]
            held = np.array([np.isin(ten, got) for ten, got in zip(tens, best, strict=True)])
            found[f"{kind}, {age}: of the ten"] = float(held.mean())
            found[f"{kind}, {age}: the nearest"] = float(held[:, 0].mean())
    return found


def _other_kinds(usual: Vectors) -> Iterator[tuple[str, Vectors]]:
    random = np.random.default_rng(1)

    def near(originals: Vectors, cosine: float) -> Vectors:
        """Each moved as one photo differs from another."""
        one, other = usual[random.integers(0, len(usual), (2, len(originals)))]
        return unit(originals + np.float32(np.tan(np.arccos(cosine))) * unit(one - other))

    def some(among: Vectors, count: int) -> Vectors:
        return among[random.choice(len(among), count, replace=False)]

    sets = ("objects/photos", "everyday", "scenes", "copies", "receipts")
    yield "real photos", np.concatenate([embedded_photos(DATA / name)[0] for name in sets])
    yield "exact copies", some(usual, 500)
    yield "near copies, 0.9", near(some(usual, 500), 0.9)
    yield "far copies, 0.7", near(some(usual, 500), 0.7)
    yield "bursts of 50", near(some(usual, 100).repeat(50, axis=0), 0.99)
    # One app's screens, in 200 layouts.
    app = embedded_photos(DATA / "receipts")[0][:1]
    layouts = near(app.repeat(200, axis=0), 0.98)
    yield "a pile of 20,000", (pile := near(layouts.repeat(100, axis=0), 0.995))
    yield "copies in the pile", near(some(pile, 500), 0.999)
    # Outings as before, but in directions that no earlier photo has.
    yield "drifted", usual[:20_000, random.permutation(usual.shape[1])]


def _exact_tens(vectors: Vectors, rows: np.ndarray) -> np.ndarray:
    """For each row, the ten nearest others, best first."""
    tens = []
    for some in np.array_split(rows, 3):
        for row, scores in zip(some, vectors[some] @ vectors.T, strict=True):
            scores[row] = -1
            ten = np.argpartition(-scores, 10)[:10]
            tens.append(ten[np.argsort(-scores[ten])])
    return np.array(tens)


if __name__ == "__main__":
    for name, share in on_other_vectors().items():
        print(f"{name:48}{share:.3f}")
