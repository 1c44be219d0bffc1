"""The vectors of videos' sampled frames, in segments that are ranked together with the photos'.

A frame has a key above all of the catalog's, and stands for its video's key in a ranking.
"""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import Connection

from indexer.catalog.database import chunks, state_of
from indexer.catalog.parts import parts_of
from indexer.catalog.videos import MOMENTS, videos_with_moments
from indexer.index import SEGMENT_KEYS
from indexer.index.ranking import Batch
from indexer.index.segments import Keys, Segment

_FIRST_KEY = 2**48
_VIDEOS_AT_ONCE = 200


@dataclass(frozen=True)
class Moments:
    """The frames that were there at one time."""

    segments: tuple[Segment, ...] = ()
    owners: Keys = field(default_factory=lambda: np.zeros(0, np.int64))
    """The key of each frame's video."""
    counts: dict[str, int] = field(default_factory=dict)
    """Of frames, by video."""

    def with_frames(self, keys: Keys) -> Keys:
        """These keys, and those of their frames."""
        if not self.segments:
            return keys
        return np.concatenate([keys, _FIRST_KEY + np.flatnonzero(np.isin(self.owners, keys))])

    def by_video(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The same ranking with each video once, in the place of its best frame."""
        if not self.segments:
            yield from batches
            return
        seen = self.owners[:0]
        for keys, scores in batches:
            known = keys < _FIRST_KEY + len(self.owners)  # Segments may have grown meanwhile.
            keys, scores = keys[known], scores[known]
            is_frame = keys >= _FIRST_KEY
            keys[is_frame] = self.owners[keys[is_frame] - _FIRST_KEY]
            first = np.sort(np.unique(keys, return_index=True)[1])
            first = first[~np.isin(keys[first], seen)]
            seen = np.concatenate([seen, keys[first]])
            yield keys[first], scores[first]


class MomentIndex:
    """Only grows, as the photos' index does. The catalog says which videos are still there."""

    def __init__(self, space: str) -> None:
        self._space = space
        self._moments = Moments()
        self._loaded: set[int] = set()
        self._revision = -1
        self._lock = threading.Lock()

    def catch_up(self, db: Connection) -> Moments:
        revision = state_of(db).revision
        with self._lock:
            if revision > self._revision:
                videos = videos_with_moments(db, self._space)
                for keys in chunks(sorted(videos.keys() - self._loaded), _VIDEOS_AT_ONCE):
                    self._add(db, {videos[key]: key for key in keys})
                self._revision = revision
            return self._moments

    def _add(self, db: Connection, keys: dict[str, int]) -> None:
        vectors, owners, counts = [], [], {}
        for photo_id, frames in parts_of(db, MOMENTS, self._space, list(keys)).items():
            assert frames.vectors is not None
            assert frames.scales is not None
            vectors.append((frames.vectors * frames.scales[:, None]).astype(np.float16))
            owners += [keys[photo_id]] * len(frames.scales)
            counts[photo_id] = len(frames.scales)
        before = self._moments
        segments = before.segments
        if not segments or len(segments[-1].keys) >= SEGMENT_KEYS:
            segments += (Segment(),)
        frame_keys = _FIRST_KEY + len(before.owners) + np.arange(len(owners), dtype=np.int64)
        segments[-1].add(frame_keys, np.concatenate(vectors))
        self._loaded.update(keys.values())
        self._moments = Moments(segments, np.append(before.owners, owners), before.counts | counts)
