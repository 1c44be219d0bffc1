"""The token that a server on a network asks for."""

import hmac
import os
import secrets
from pathlib import Path

from starlette.requests import HTTPConnection

COOKIE = "likeness"


def kept_token(library: Path) -> str:
    """The library's own token, made the first time that it is needed."""
    file = library / "token"
    if not (file.exists() and file.read_text().strip()):
        with open(file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(secrets.token_urlsafe(24))
    return file.read_text().strip()


def cookie_for(token: str) -> str:
    """Not the token itself: browsers send a cookie to every port of a host."""
    return hmac.new(token.encode(), b"session", "sha256").hexdigest()


def bears(request: HTTPConnection, token: str | None) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if not token or scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(given.strip().encode("latin-1"), token.encode())


def has_cookie(request: HTTPConnection, token: str) -> bool:
    """It counts only if no token is given, so that a wrong or lesser one is never passed over."""
    if request.headers.get("authorization", "").lower().startswith("bearer"):
        return False
    return hmac.compare_digest(request.cookies.get(COOKIE, "").encode(), cookie_for(token).encode())
