"""The verdict on a pair with a video in it. It is never a copy: sound and length go unseen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from indexer.analysers.duplicates.sketch import Sketch, sketch_of
from indexer.analysers.duplicates.verdict import Verdict, judge
from indexer.catalog.videos import moments_of
from indexer.encoders.protocol import Vectors
from indexer.library import Library

_SAME_FRAME = 0.85
_SHARED_FRAMES = 0.6  # Of the video with fewer. A shared title card is not enough.
_CHECKED_PAIRS = 3


@dataclass(frozen=True)
class Footage:
    """A video's sampled frames. Black and faded ones are not among them."""

    vectors: Vectors
    sketch: Callable[[int], Sketch]


def footage_of(library: Library, photo_id: str | None, vector: Vectors, sketch: Sketch) -> Footage:
    """Of a video that is not in the library, only the frame that `vector` and `sketch` are of."""
    with library.catalog.read() as db:
        moments = moments_of(db, photo_id) if photo_id else None
    if moments is None or moments.vectors is None or moments.scales is None:
        return Footage(vector[np.newaxis], lambda _: sketch)

    def sketch_at(number: int) -> Sketch:
        assert moments.times is not None
        jpeg = library.frame(str(photo_id), float(moments.times[number]))
        return Sketch(sketch_of(jpeg), jpeg)

    return Footage(moments.vectors * moments.scales[:, np.newaxis], sketch_at)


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
