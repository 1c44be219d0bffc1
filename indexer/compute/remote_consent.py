"""Keeps videos from a hosted encoder until their folder has been named for it again.

Whoever allowed a folder when only photos were indexed did not agree to send its videos.
"""

from pathlib import Path

from indexer.catalog.folders import all_folders
from indexer.compute.backend import Backend, Reading, Reuse
from indexer.encoders.sources import Source
from indexer.errors import ConsentMissingError
from indexer.library import Library
from indexer.media.formats import video_format_of
from indexer.media.preparation import Prepared
from indexer.system.paths import printable


class ConsentingBackend:
    def __init__(self, backend: Backend, library: Library, source: Source) -> None:
        self.space, self.width = backend.space, backend.width
        self._backend, self._library, self._source = backend, library, source

    def identify(self, path: str) -> str:
        return self._backend.identify(path)

    def prepare(self, path: str) -> Prepared:
        return self._backend.prepare(path)

    def read(self, path: str, reuse: Reuse, prepared: Prepared | None = None) -> Reading:
        if folder := self._folder_without_consent(path):
            if not video_format_of(path):
                prepared = prepared or self.prepare(path)  # It may be an animation.
            if prepared is None or prepared.frames:
                name = self._source.name
                raise ConsentMissingError(
                    f"{name} would send its frames to Google. To allow that, name both again: "
                    f"likeness index {printable(folder)} --encoder {name}"
                )
        return self._backend.read(path, reuse, prepared)

    def interrupt(self) -> None:
        self._backend.interrupt()

    def close(self) -> None:
        self._backend.close()

    def _folder_without_consent(self, path: str) -> str | None:
        """Whoever uploads a video, or names a manifest of videos, means them to be sent."""
        if self._library.store.owns(path):
            return None
        with self._library.catalog.read() as db:
            above = [folder for folder in all_folders(db) if Path(path).is_relative_to(folder.path)]
        if any(folder.remote_frames_allowed for folder in above):
            return None
        return next((folder.path for folder in above if folder.remote_allowed), None)
