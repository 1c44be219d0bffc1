"""Reads a multipart form into one temporary file.

Starlette opens one for each part, so that 1,000 photos would use up a usual limit of 1,024 files.
"""

import io
from collections.abc import AsyncGenerator, Callable
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO, cast

from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser

from service.api.request_limits import LARGEST_FILE

_HELD_IN_MEMORY = 2**20


class FileTooLargeError(Exception):
    pass


class SharedFileParser(MultiPartParser):
    def __init__(
        self,
        headers: Headers,
        stream: AsyncGenerator[bytes, None],
        check_part: Callable[[str, bool], None],
        **limits: Any,
    ) -> None:
        """`check_part` gets each part's name, and whether it is a file, before it is read."""
        super().__init__(headers, stream, **limits)
        self.spool = SpooledTemporaryFile(_HELD_IN_MEMORY)  # noqa: SIM115  The request closes it.
        self._check_part = check_part

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        upload = self._current_part.file
        self._check_part(self._current_part.field_name, upload is not None)
        if upload is not None:
            upload.file.close()
            upload.file = cast(BinaryIO, _Part(self.spool, upload.filename))


class _Part(io.RawIOBase):
    """A stretch of the shared file. Parts are written one after another, and read by one thread."""

    def __init__(self, spool: IO[bytes], name: str | None) -> None:
        self._spool = spool
        self._name = name
        self._start = self._size = self._position = 0

    def write(self, data: Any) -> int:
        if self._size + len(data) > LARGEST_FILE:
            name, limit = (self._name or "The file")[:200], LARGEST_FILE >> 20
            raise FileTooLargeError(f"{name} is over the limit of {limit} MiB. Nothing was stored.")
        self._start = self._spool.seek(0, io.SEEK_END) - self._size
        self._size += self._spool.write(data)
        return len(data)

    def readinto(self, buffer: Any) -> int:
        self._spool.seek(self._start + self._position)
        data = self._spool.read(max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._size)[whence] + offset)
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
