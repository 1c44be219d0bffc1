from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse, Response
from pydantic import BaseModel

from service.api.authentication import COOKIE, cookie_for
from service.api.dependencies import ReadyLibrary, TheLibrary
from service.monitoring.library_status import Status, status_of

_SESSION_SECONDS = 90 * 86400

router = APIRouter(tags=["Library"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/health")
async def health(_: ReadyLibrary) -> Health:
    """200 once searches can be answered, and 503 before."""
    return Health()


@router.get("/v1/status")
def get_status(library: TheLibrary) -> Status:
    """What the library holds, and how far its jobs have got."""
    return status_of(library)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request, library: TheLibrary) -> Response:
    """For Prometheus."""
    text = request.app.state.metrics.text(status_of(library))
    return Response(text, media_type="text/plain; version=0.0.4")


@router.post("/v1/session", status_code=204)
async def start_session(request: Request, response: Response) -> None:
    """Trade the token for a cookie, so that a browser can load thumbnails."""
    if token := request.app.state.token:
        secure = request.url.scheme == "https"
        response.set_cookie(
            COOKIE,
            cookie_for(token),
            _SESSION_SECONDS,
            secure=secure,
            httponly=True,
            samesite="strict",
        )


@router.delete("/v1/session", status_code=204)
async def end_session(response: Response) -> None:
    """Have the browser forget its cookie."""
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")
