"""A video among the results: its handicap in the ranking, and its best moment."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import log

from sqlalchemy import Connection

from indexer.catalog.parts import parts_of
from indexer.catalog.photos import Photo
from indexer.catalog.videos import MOMENTS
from service.search.fusion import Ranked
from service.search.query_vectors import Query

# The best of many frames scores well by luck alone. benchmarks/videos.py checks that this
# keeps long videos from crowding out photos.
_HANDICAP = 0.003


def with_handicaps(ranking: Iterable[Ranked], frames: Mapping[str, int]) -> Iterator[Ranked]:
    """Lowers each video's relevance by its number of frames, and gives it back in its new place."""
    waiting: list[tuple[float, str, Ranked]] = []
    for photo in ranking:
        while waiting and -waiting[0][0] > photo.relevance:
            yield heapq.heappop(waiting)[2]
        if (count := frames.get(photo.photo_id, 1)) > 1:
            lowered = photo._replace(relevance=photo.relevance - _HANDICAP * log(count))
            heapq.heappush(waiting, (-lowered.relevance, photo.photo_id, lowered))
        else:
            yield photo
    yield from (video for _, _, video in sorted(waiting))


def best_moments(db: Connection, query: Query | None, photos: Sequence[Photo]) -> dict[str, float]:
    """The time of each video's best frame."""
    videos = [photo.id for photo in photos if photo.facts.duration is not None]
    if query is None or not videos:
        return {}
    return {
        photo_id: round(float(frames.times[frames.cosines(query.vector).argmax()]), 3)
        for photo_id, frames in parts_of(db, MOMENTS, query.space, videos).items()
        if frames.times is not None
    }
