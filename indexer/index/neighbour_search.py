"""Many pictures' nearest photos in a large library, where a scan for each would be quadratic."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from indexer.catalog.selection import Selection
from indexer.encoders.protocol import Vectors
from indexer.index.ivf import LEADING, Ivf, count_keys
from indexer.index.moment_index import Moments
from indexer.index.query_scan import Hit
from indexer.index.ranking import Batch
from indexer.index.segments import Segment

FEWEST_PHOTOS = 50_000
FEWEST_FRAMES = 5000
"""With fewer vectors, an exact scan is about as quick."""

# Reading or training an IVF costs about as much as so many exact scans, at any size.
_LOOKUPS_TO_READ = 100
_LOOKUPS_TO_TRAIN = 1000
_FRAME_LOOKUPS_TO_TRAIN = 100


class PhotoNeighbours:
    """Only a process that prepares it holds the IVF, so a server never does."""

    def __init__(self) -> None:
        self._ivf: Ivf | None = None

    def prepare(
        self,
        segments: Sequence[Segment],
        stems: Sequence[Path],
        lookups: int,
        between_steps: Callable[[], None],
    ) -> None:
        """`stems` name the files of the full segments. The IVF's file holds those up to one of
        them, and has its name, so it is believed just as long as that segment's own files are."""
        if lookups < _LOOKUPS_TO_READ or count_keys(segments) < FEWEST_PHOTOS or not stems:
            return
        files, full = [stem.with_suffix(".ivf") for stem in stems], segments[: len(stems)]
        ivf = self._ivf or _newest_in(files, full)
        if lookups >= _LOOKUPS_TO_TRAIN and (ivf is None or ivf.is_outgrown(full)):
            self._ivf = ivf = None  # Its memory is free before the next is made.
            _replace(ivf := Ivf.trained(full, between_steps), files[-1])
        elif ivf and not self._ivf and not files[-1].exists():
            ivf.catch_up(full, between_steps)
            _replace(ivf, files[-1])
        if ivf:
            ivf.catch_up(segments, between_steps)
        self._ivf = ivf

    def nearest(
        self, segments: Sequence[Segment], query: Vectors, selection: Selection, k: int
    ) -> list[Hit] | None:
        """Up to k, and at least half as many. None if that takes an exact scan."""
        if (ivf := self._ivf) is None:
            return None
        return _live_hits(
            ivf.shortlists(segments, query), selection, max(k // 2, min(k, LEADING)), k
        )


class VideoNeighbours:
    """Frames' keys hold for one process, so their IVF is made there, once it would have paid."""

    def __init__(self) -> None:
        self._ivf: Ivf | None = None
        self._lookups = 0
        self._lock = threading.Lock()

    def nearest(
        self, moments: Moments, frame: Vectors, selection: Selection, k: int
    ) -> list[Hit] | None:
        """Up to k videos, by their best frames. None if it takes an exact scan."""
        with self._lock:
            self._lookups += 1
            if self._lookups < _FRAME_LOOKUPS_TO_TRAIN or len(moments.owners) < FEWEST_FRAMES:
                return None
            if self._ivf is None or self._ivf.is_outgrown(moments.segments):
                self._ivf = Ivf.trained(moments.segments, lambda: None)
            of_frames = self._ivf.shortlists(moments.segments, frame)
        of_videos = (next(moments.by_video([shortlist])) for shortlist in of_frames)
        return _live_hits(of_videos, selection, min(k, LEADING), k)


def _live_hits(
    shortlists: Iterable[Batch], selection: Selection, fewest: int, most: int
) -> list[Hit] | None:
    for keys, scores in shortlists:
        ids = selection.among(listed := keys.tolist())
        if len(ids) >= fewest:
            pairs = zip(listed, scores.tolist(), strict=True)
            in_order = sorted((-score, ids[key]) for key, score in pairs if key in ids)
            return [Hit(photo_id, -negated) for negated, photo_id in in_order[:most]]
    return None


def _newest_in(files: Sequence[Path], segments: Sequence[Segment]) -> Ivf | None:
    for count in range(len(files), 0, -1):
        if files[count - 1].exists():
            last_keys = (int(each.keys[-1]) for each in segments[:count] if len(each.keys))
            if ivf := Ivf.open(files[count - 1], max(last_keys, default=0) + 1):
                return ivf
    return None


def _replace(ivf: Ivf, file: Path) -> None:
    with suppress(OSError):  # It is only a cache, and this process has it in memory.
        ivf.write(file)
        for older in set(file.parent.glob("*.ivf")) - {file}:
            older.unlink(missing_ok=True)
