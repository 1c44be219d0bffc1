import os
from typing import Annotated, Any

from fastapi import Query
from fastapi.responses import FileResponse, Response
from pydantic import Field

from indexer.maintenance import photo_deletion
from indexer.media.formats import MEDIA_TYPES, VIDEO_FORMATS, media_type_of
from indexer.system.paths import printable
from service.api.dependencies import CallersScope, TheLibrary
from service.api.strict_route import api_router
from service.browsing.photo_details import PhotoDetails, photo_details
from service.monitoring.hidden_photos import HiddenPhotos, hidden_photos
from service.schemas import Page, Question
from service.search.scoping import visible_thumbnail

router = api_router("Photos")

# An id names bytes, so what it leads to never changes. With a token, the guard overrules this.
_CACHED = {"Cache-Control": "private, max-age=86400"}


class UrlSignature(Question):
    """The guard checks these. They come with a result's `thumbnail_url`."""

    signer: str | None = None
    expires: str | None = None
    signature: str | None = None


class ThumbnailRequest(UrlSignature):
    moment: float | None = Field(
        None, ge=0, le=1e9, description="For a video: the sampled frame nearest to this second."
    )


def bytes_of(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """Some client generators read a response as bytes only if it may be an octet stream."""
    binary = {"schema": {"type": "string", "format": "binary"}}
    return {200: {"content": dict.fromkeys(["application/octet-stream", *media_types], binary)}}


@router.get("/photos/{id}")
def get_photo(library: TheLibrary, id: str, scope: CallersScope) -> PhotoDetails:
    """A photo's files, size, date, camera and position, and the text in it."""
    return photo_details(library, id, scope)


@router.get(
    "/photos/{id}/file",
    response_class=Response,
    responses=bytes_of(
        *MEDIA_TYPES.values(), *(video.media_type for video in VIDEO_FORMATS.values())
    ),
)
def get_photo_file(library: TheLibrary, id: str) -> Response:
    """The original, byte for byte. It takes range requests, so a video plays from any moment."""
    path = library.original(id)
    return FileResponse(
        path,
        headers=_CACHED,
        media_type=media_type_of(library.photo(id).facts.format) or "application/octet-stream",
        filename=printable(os.path.basename(path)),
        content_disposition_type="inline",
    )


@router.get("/photos/{id}/thumbnail", response_class=Response, responses=bytes_of("image/jpeg"))
def get_photo_thumbnail(
    library: TheLibrary, id: str, scope: CallersScope, asked: Annotated[ThumbnailRequest, Query()]
) -> Response:
    """An upright sRGB JPEG of at most 512 pixels a side, with no tags."""
    jpeg = visible_thumbnail(library, id, scope, asked.moment)
    return Response(jpeg, headers=_CACHED, media_type="image/jpeg")


@router.get("/photos/{id}/preview", response_class=Response, responses=bytes_of("image/jpeg"))
def get_photo_preview(library: TheLibrary, id: str) -> Response:
    """An upright sRGB JPEG of at most 2,048 pixels a side, with no tags, whatever the format."""
    return Response(library.preview(id), headers=_CACHED, media_type="image/jpeg")


@router.delete("/photos/{id}", status_code=204)
def delete_photo(library: TheLibrary, id: str) -> None:
    """Remove an uploaded photo. A photo in one of your folders is only hidden."""
    photo_deletion.delete_photo(library, id)


@router.get("/hidden")
def list_hidden_photos(library: TheLibrary, page: Annotated[Page, Query()]) -> HiddenPhotos:
    """The photos that have been hidden."""
    return hidden_photos(library, page)


@router.post("/photos/{id}/restore", status_code=204)
def restore_photo(library: TheLibrary, id: str) -> None:
    """Bring a hidden photo back."""
    photo_deletion.restore_photo(library, id)
