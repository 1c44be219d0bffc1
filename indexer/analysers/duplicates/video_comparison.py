"""The verdict on a pair with a video in it. It is never a copy: sound and length go unseen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from indexer.analysers.duplicates.sketch import Sketch, sketch_of
from indexer.analysers.duplicates.verdict import Verdict, judge
from indexer.catalog.database import state_of
from indexer.catalog.videos import moment_times, moments_of
from indexer.encoders.protocol import Vectors
from indexer.index.vector_index import Hit
from indexer.library import Library

_SAME_FRAME = 0.85
_SHARED_FRAMES = 0.6  # Of the video with fewer. A shared title card is not enough.
_CHECKED_PAIRS = 3
_QUERY_FRAMES = 32


@dataclass(frozen=True)
class Footage:
    """A video's sampled frames. Black and faded ones are not among them."""

    vectors: Vectors
    sketch: Callable[[int], Sketch]


def footage_of(library: Library, photo_id: str | None, vector: Vectors, sketch: Sketch) -> Footage:
    """Of a video that is not in the library, only the frame that `vector` and `sketch` are of."""
    with library.catalog.read() as db:
        frames = _frame_vectors(db, photo_id) if photo_id else None
        times = moment_times(db, photo_id) if photo_id else []
    if frames is None:
        return Footage(vector[np.newaxis], lambda _: sketch)

    def sketch_at(number: int) -> Sketch:
        jpeg = library.frame(str(photo_id), times[number])
        return Sketch(sketch_of(jpeg), jpeg)

    return Footage(frames, sketch_at)


def nearest_videos(library: Library, db: Connection, photo_id: str, k: int) -> list[Hit]:
    """By any of its frames, since a trimmed copy may lack the one that stands for it.

    Empty if the photo is no video.
    """
    if (frames := _frame_vectors(db, photo_id)) is None:
        return []
    index = library.index(str(state_of(db).space))
    step = -(-len(frames) // _QUERY_FRAMES)
    hits = index.nearest_videos(db, frames[::step], k)
    best: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, hit.photo_id)):
        best.setdefault(hit.photo_id, hit)
    return list(best.values())[:k]


def _frame_vectors(db: Connection, photo_id: str) -> Vectors | None:
    moments = moments_of(db, photo_id)
    if moments is None or moments.vectors is None or moments.scales is None:
        return None
    vectors: Vectors = moments.vectors * moments.scales[:, np.newaxis]
    return vectors


def judge_videos(first: Footage, second: Footage) -> Verdict:
    """Similar if most of the shorter one is in the other, as a re-encoded or trimmed video is."""
    short, long = sorted((first, second), key=lambda footage: len(footage.vectors))
    cosines = short.vectors @ long.vectors.T
    nearest, best = cosines.argmax(axis=1), cosines.max(axis=1)
    if np.mean(best >= _SAME_FRAME) >= _SHARED_FRAMES:
        for number in np.argsort(-best)[:_CHECKED_PAIRS].tolist():
            frames = short.sketch(number), long.sketch(int(nearest[number]))
            if judge(*frames, float(best[number])).kind in ("copy", "similar"):
                return Verdict("similar")
    return Verdict("unrelated")
