"""A cache of each video's sampled frames: one ZIP file, from which one frame is read at a time."""

import zipfile
from collections.abc import Sequence

from indexer.media.video.frames import Frame
from indexer.storage.photo_cache import PhotoCache
from indexer.system.atomic_write import replacing


class FrameCache(PhotoCache):
    def put_frames(self, photo_id: str, frames: Sequence[Frame]) -> None:
        """A still picture has none, and gets no file."""
        if not frames:
            return
        with (
            replacing(self._path(photo_id), flushed=False) as file,
            zipfile.ZipFile(file, "w") as archive,
        ):
            for frame in frames:
                archive.writestr(str(frame.time), frame.jpeg)

    def nearest(self, photo_id: str, time: float) -> bytes | None:
        try:
            with zipfile.ZipFile(self._path(photo_id)) as archive:
                return archive.read(min(archive.namelist(), key=lambda at: abs(float(at) - time)))
        except (FileNotFoundError, zipfile.BadZipFile):
            return None
