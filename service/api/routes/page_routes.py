"""Serves the page and its assets."""

import hashlib
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import Response

_WEB = Path(__file__).parents[2] / "web"
# Stated here, because Windows' registry may call a module text/plain, which browsers refuse.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_ASSETS = {
    file.relative_to(_WEB).as_posix(): file
    for file in _WEB.rglob("*")
    if file.suffix in _MEDIA_TYPES
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)

router = APIRouter(include_in_schema=False)


@router.get("/")
def get_page(request: Request) -> Response:
    return _revalidated(_WEB / "index.html", request)


@router.get("/web/{name:path}")
def get_asset(name: str, request: Request) -> Response:
    # Anyone may ask, so a name is looked up among our files and never joined to a path.
    if name not in _ASSETS:
        raise HTTPException(404, "The page has no such file.")
    return _revalidated(_ASSETS[name], request)


def _revalidated(file: Path, request: Request) -> Response:
    """Tagged by content, because installers do not keep files' times."""
    content = file.read_bytes()
    headers = {
        "Cache-Control": "no-cache",
        "Content-Security-Policy": _POLICY,
        "ETag": f'"{hashlib.sha256(content).hexdigest()[:32]}"',
    }
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=_MEDIA_TYPES[file.suffix], headers=headers)
