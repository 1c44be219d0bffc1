import secrets
import threading
from typing import Annotated

from cachetools import TTLCache
from fastapi import Query, Request
from fastapi.responses import Response, StreamingResponse
from pydantic import BaseModel, Field

from indexer.errors import NotFoundError
from indexer.maintenance import photo_deletion
from indexer.media.previews import FULL_SIDE
from service.api.dependencies import TheLibrary
from service.api.routes.photo_routes import bytes_of
from service.api.strict_route import api_router
from service.browsing import downloads, hiding, timeline
from service.browsing.downloads import LeftOut
from service.browsing.timeline import Timeline, TimelinePage, Window, Years
from service.schemas import Question

MOST_DOWNLOADED = 10_000

_NOT_KEPT = {"Cache-Control": "no-store"}

router = api_router("Browsing")


class DownloadRequest(Question):
    photos: list[Annotated[str, Field(max_length=64)]] = Field(
        min_length=1, max_length=MOST_DOWNLOADED, description="Photos' ids."
    )


class Download(BaseModel):
    url: str = Field(description="Gives the ZIP, for an hour.")
    files: int
    bytes: int
    left_out: list[LeftOut] = Field(description="Photos that are offline, changed or gone.")


class PreparedDownloads:
    """Lists of photos by a short key, since a browser saves a stream to disk only from a GET."""

    def __init__(self) -> None:
        self._lists: TTLCache[str, list[str]] = TTLCache(maxsize=100, ttl=3600)
        self._lock = threading.Lock()

    def add(self, photo_ids: list[str]) -> str:
        with self._lock:
            self._lists[key := secrets.token_hex(16)] = photo_ids
        return key

    def get(self, key: str) -> list[str]:
        with self._lock:
            if (photo_ids := self._lists.get(key)) is None:
                raise NotFoundError("That download has expired. Ask for it again.")
        return photo_ids


@router.get("/timeline")
def browse_timeline(library: TheLibrary, window: Annotated[Window, Query()]) -> TimelinePage:
    """Photos by date, on both sides of a year, a photo or a cursor."""
    return timeline.timeline_page(library, window)


@router.get("/timeline/years")
def list_years(library: TheLibrary, asked: Annotated[Timeline, Query()]) -> Years:
    """The years in which the photos that pass the filters were taken."""
    return timeline.years_of(library, asked)


@router.post("/downloads")
def prepare_download(request: Request, library: TheLibrary, asked: DownloadRequest) -> Download:
    """Check the photos' files, and get the address of a ZIP of them."""
    originals, left_out = downloads.find_originals(library, asked.photos)
    if not originals:
        raise NotFoundError(f"None of these photos can be read. {left_out[0].reason}")
    return Download(
        url=f"/v1/downloads/{request.app.state.downloads.add(asked.photos)}",
        files=len(originals),
        bytes=sum(original.bytes for original in originals),
        left_out=left_out,
    )


@router.get("/downloads/{key}", response_class=Response, responses=bytes_of("application/zip"))
def get_download(request: Request, library: TheLibrary, key: str) -> Response:
    """The originals, streamed as one ZIP."""
    return StreamingResponse(
        downloads.zip_chunks(library, request.app.state.downloads.get(key)),
        headers={"Content-Disposition": 'attachment; filename="photos.zip"', **_NOT_KEPT},
        media_type="application/zip",
    )


@router.get("/photos/{id}/full-size", response_class=Response, responses=bytes_of("image/jpeg"))
def get_photo_at_full_size(library: TheLibrary, id: str) -> Response:
    """As the preview, with up to 12,000 pixels a side."""
    return Response(library.preview(id, FULL_SIDE), headers=_NOT_KEPT, media_type="image/jpeg")


@router.post("/photos/{id}/hide", status_code=204)
def hide_photo(library: TheLibrary, id: str) -> None:
    """Leave a photo out of searches until it is restored. Not even an upload is deleted."""
    photo_deletion.hide_photo(library, id)


@router.get("/hidden/{id}/thumbnail", response_class=Response, responses=bytes_of("image/jpeg"))
def get_hidden_thumbnail(library: TheLibrary, id: str) -> Response:
    """The thumbnail of a hidden photo, which no other route gives."""
    jpeg = hiding.hidden_thumbnail(library, id)
    return Response(jpeg, headers=_NOT_KEPT, media_type="image/jpeg")
