"""What routes are given: the library, and the picture that a request brought."""

from collections.abc import Iterator
from typing import Annotated, BinaryIO

from fastapi import Depends, File, Request, UploadFile

from indexer.errors import LikenessError, UnavailableError
from indexer.library import Library
from service.api.request_limits import LARGEST_UPLOAD
from service.input_picture import InputPicture

NOT_READY = "The model is still loading; on the first run it is downloaded first. Try again soon."


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


async def _ready_library(request: Request) -> Library:
    if not request.app.state.ready.is_set():
        raise UnavailableError(NOT_READY)
    return await _library(request)


def _picture(
    file: Annotated[UploadFile, File(description="A picture in any supported format.")],
) -> Iterator[InputPicture]:
    with InputPicture.uploaded(file.file, file.filename) as picture:
        yield picture


def named_streams(files: list[UploadFile]) -> list[tuple[str, BinaryIO]]:
    if large := [file.filename for file in files if (file.size or 0) > LARGEST_UPLOAD]:
        limit = LARGEST_UPLOAD // 2**20
        raise LikenessError(f"{large[0]} is over the limit of {limit} MiB. Nothing was stored.")
    return [(file.filename or "photo", file.file) for file in files]


TheLibrary = Annotated[Library, Depends(_library)]
ReadyLibrary = Annotated[Library, Depends(_ready_library)]
UploadedPicture = Annotated[InputPicture, Depends(_picture)]
