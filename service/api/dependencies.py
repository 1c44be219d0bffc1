"""What routes are given: the library, the caller, and the picture that a request brought."""

from collections.abc import Iterator
from typing import Annotated, BinaryIO

from fastapi import Depends, File, Request, UploadFile

from indexer.catalog.scope import Scope
from indexer.errors import UnavailableError
from indexer.library import Library
from service.api.authentication import Caller
from service.input_picture import InputPicture

NOT_READY = "The model is still loading; on the first run it is downloaded first. Try again soon."


async def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


async def _ready_library(request: Request) -> Library:
    if not request.app.state.ready.is_set():
        raise UnavailableError(NOT_READY)
    return await _library(request)


async def _scope(request: Request) -> Scope:
    caller: Caller = request.user
    return caller.scope


PictureFile = Annotated[UploadFile, File(description="A picture in any supported format.")]


def _picture(file: PictureFile) -> Iterator[InputPicture]:
    with InputPicture.uploaded(file.file, file.filename) as picture:
        yield picture


def named_streams(files: list[UploadFile]) -> list[tuple[str, BinaryIO]]:
    return [(file.filename or "photo", file.file) for file in files]


TheLibrary = Annotated[Library, Depends(_library)]
ReadyLibrary = Annotated[Library, Depends(_ready_library)]
CallersScope = Annotated[Scope, Depends(_scope)]
UploadedPicture = Annotated[InputPicture, Depends(_picture)]
