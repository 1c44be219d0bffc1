from typing import Literal

from fastapi import Request
from fastapi.responses import PlainTextResponse, Response
from pydantic import BaseModel

from service.api.authentication import COOKIE, SESSION_SECONDS
from service.api.dependencies import ReadyLibrary, TheLibrary
from service.api.strict_route import api_router
from service.monitoring.library_status import Status, status_of

router = api_router("Library", prefix="")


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
def start_session(request: Request, response: Response) -> None:
    """Trade the owner's token for a cookie, so that a browser can load pictures."""
    if cookie := request.app.state.authenticator.start_session(request):
        # Behind a proxy, only the browser may know that it speaks HTTPS.
        secure = request.headers.get("origin", str(request.url)).startswith("https:")
        response.set_cookie(
            COOKIE, cookie, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict"
        )


@router.delete("/v1/session", status_code=204)
def end_session(request: Request, response: Response) -> None:
    """Sign out. The cookie stops working, wherever a copy of it is."""
    request.app.state.authenticator.end_session(request)
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")
    response.headers["Clear-Site-Data"] = '"cache"'  # What it kept while the server had no token.
