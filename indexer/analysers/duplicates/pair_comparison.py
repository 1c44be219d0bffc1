"""Verdicts on a library's photos: thumbnails first, then the cameras' clocks, then the files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import cv2
from threadpoolctl import threadpool_limits

from indexer.analysers.duplicates.full_size_check import CONFIRMABLE, confirm, side_to_decode
from indexer.analysers.duplicates.sketch import Sketch, sketch_of
from indexer.analysers.duplicates.verdict import Difference, Verdict, judge
from indexer.analysers.duplicates.video_comparison import footage_of, judge_videos
from indexer.catalog.photos import Photo
from indexer.encoders.protocol import Vectors
from indexer.errors import DecoderFailedError, NotFoundError, UndecodableError
from indexer.index.vector_index import Hit
from indexer.library import Library
from indexer.media.embedded_facts import Facts
from indexer.media.traits import Trait

CANDIDATES = 10
LEAST_COSINE = 0.5  # A photo inside a screenshot can score as little as 0.54.
_STANDS_OUT_BY = 0.16
_WHOLE_FRAME = {*CONFIRMABLE, Difference.MIRRORED, Difference.TURNED, Difference.PERHAPS_RETOUCHED}


@dataclass(frozen=True)
class Subject:
    """A picture ready to be compared."""

    facts: Facts
    vector: Vectors
    sketch: Sketch
    file: Callable[[], str]
    photo_id: str | None = None
    """If it is in the library."""


def subject_of(library: Library, photo: Photo, vector: Vectors) -> Subject | None:
    """None if the photo is offline and the cache has lost its thumbnail."""
    _one_thread_each()
    try:
        thumbnail = library.thumbnails.get(photo.id) or library.thumbnail(photo.id)
    except NotFoundError:
        return None
    if (sketch := library.sketches.get(photo.id)) is None:
        library.sketches.put(photo.id, sketch := sketch_of(thumbnail))
    return Subject(
        photo.facts, vector, Sketch(sketch, thumbnail), lambda: library.original(photo.id), photo.id
    )


def verdict_of(library: Library, a: Subject, b: Subject) -> Verdict:
    _one_thread_each()
    if (a.facts.duration is None) != (b.facts.duration is None):
        return Verdict("unrelated")
    if a.facts.duration is not None:
        first, second = (
            footage_of(library, one.photo_id, one.vector, one.sketch) for one in (a, b)
        )
        return judge_videos(first, second)
    verdict = judge(a.sketch, b.sketch, float(a.vector @ b.vector))
    if verdict.same_picture and _two_exposures(a.facts, b.facts):
        return Verdict("similar")
    if verdict.kind == "doubtful" and _days_apart(a.facts, b.facts):
        return Verdict("unrelated")
    if awaits_confirming(verdict):
        side = side_to_decode(a.facts, b.facts)
        try:
            return library.decoders.run(confirm, a.file(), b.file(), side)
        except (NotFoundError, OSError, UndecodableError, DecoderFailedError):
            return verdict  # It stays unconfirmed, so neither is redundant until a later try.
    return verdict


@dataclass(frozen=True)
class Neighbours:
    """A picture's candidates, with their cosines, best first."""

    scores: dict[str, float]
    floor: float
    """The cosine that another photo would need to be among them."""

    @classmethod
    def among(cls, hits: Iterable[Hit], itself: str) -> Self:
        near = [hit for hit in hits if hit.photo_id != itself and hit.score >= LEAST_COSINE]
        floor = near[CANDIDATES - 1].score if len(near) >= CANDIDATES else LEAST_COSINE
        return cls({hit.photo_id: min(1.0, hit.score) for hit in near[:CANDIDATES]}, floor)

    def stands_out(self, photo_id: str) -> bool:
        """Whether a doubtful candidate counts as similar.

        No fixed cosine says that: 0.9 means little among a hundred beaches, and much without them.
        """
        return self.scores[photo_id] >= self.floor + _STANDS_OUT_BY


def awaits_confirming(verdict: Verdict) -> bool:
    return (
        verdict.kind == "copy" and not verdict.confirmed and set(verdict.differences) <= CONFIRMABLE
    )


def differences_of(verdict: Verdict, first: Facts, photo: Photo) -> list[Difference]:
    """The verdict's own, and for a copy what the two files' facts add."""
    found, second = list(verdict.differences), photo.facts
    if verdict.kind == "copy":
        ours, theirs = first.width * first.height, second.width * second.height
        if set(found) <= _WHOLE_FRAME and ours != theirs:
            found.append(Difference.SMALLER if ours < theirs else Difference.LARGER)
        if first.format != second.format and not photo.restricted:
            found.append(Difference.CONVERTED)
    return found


def as_row(verdict: Verdict) -> dict[str, Any]:
    return vars(verdict)


def from_row(row: dict[str, Any]) -> Verdict:
    return replace(Verdict(**row), differences=tuple(map(Difference, row["differences"])))


def _two_exposures(a: Facts, b: Facts) -> bool:
    """On a tripod two shots can look the same, but the camera knows better."""
    if Trait.FRAMES in a.traits and Trait.FRAMES in b.traits:
        return True  # Only their first frames were seen.
    if not (a.camera and b.camera and a.taken_at and b.taken_at):
        return False
    apart = abs(a.taken_at - b.taken_at).total_seconds()
    if apart % 1800:  # Whole half hours are a corrected time zone.
        return True
    return bool(a.subsecond and b.subsecond and a.subsecond.rstrip("0") != b.subsecond.rstrip("0"))


def _days_apart(a: Facts, b: Facts) -> bool:
    return bool(a.taken_at and b.taken_at and abs(a.taken_at - b.taken_at).days >= 1)


@cache
def _one_thread_each() -> None:
    """Pairs are compared side by side, and these libraries' own threads would only spin."""
    cv2.setNumThreads(1)
    threadpool_limits(1, "blas")
