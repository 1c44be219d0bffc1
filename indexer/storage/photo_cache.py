"""A cache of one small file for each photo, such as its thumbnail."""

from pathlib import Path

from indexer.system.atomic_write import replacing

JPEG_ENDING = b"\xff\xd9"
SKETCH_ENDING = b"sketch 1"  # Change it with the layout, and old sketches are made again.


class PhotoCache:
    def __init__(self, directory: Path, ending: bytes) -> None:
        """Each file ends with `ending`, unless a power failure cut it short."""
        self._directory = directory
        self._ending = ending

    def get(self, photo_id: str) -> bytes | None:
        try:
            data = self._path(photo_id).read_bytes()
        except FileNotFoundError:
            return None
        return data if data.endswith(self._ending) else None

    def put(self, photo_id: str, data: bytes) -> None:
        with replacing(self._path(photo_id), flushed=False) as file:
            file.write(data)

    def remove(self, photo_id: str) -> None:
        self._path(photo_id).unlink(missing_ok=True)

    def _path(self, photo_id: str) -> Path:
        return self._directory / photo_id[:2] / photo_id
