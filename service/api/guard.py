"""Keeps strangers and web pages out.

A browser will send any site's requests to a port on this machine.
"""

import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.authentication import bears, has_cookie
from service.api.problems import problem
from service.settings import Settings

_SEARCHING = re.compile(
    r"GET /v1/(search|photos/[^/]+/(thumbnail|similar))|POST /v1/search(/image|/batch)?"
)
_RESPONSE_HEADERS = [
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
]


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _is_public(path: str) -> bool:
    return path in ("/", "/health") or path.startswith("/web/")


def _is_searching(scope: Scope) -> bool:
    return _SEARCHING.fullmatch(f"{scope['method']} {scope['path']}") is not None


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._token, self._read_token = settings.token, settings.read_token
        self._on_network = not is_loopback(settings.host)
        names = (settings.host, *settings.allowed_hosts.split(","))
        self._names = {name.strip().lower() for name in names} - {""}
        self._origins = set(settings.allowed_origins.split(",")) - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_RESPONSE_HEADERS]
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        request = HTTPConnection(scope)
        headers = request.headers
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(host):
            return problem(
                403,
                f"This server does not answer to the name {host[:100]!r}. Use localhost, or add "
                "the name to LIKENESS_ALLOWED_HOSTS.",
            )
        foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        # An <img> sends no Origin, but its size alone would tell a page what the library holds.
        embedded = origin is None and (
            headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and headers.get("sec-fetch-dest") != "document"
        )
        if embedded or (foreign and origin not in self._origins):
            return problem(
                403,
                "Requests from other web pages are refused. Call the API from a program, or add "
                "the page's origin to LIKENESS_ALLOWED_ORIGINS and use fetch.",
            )
        if _is_public(scope["path"]) or bears(request, self._token):
            return None
        # Another site's page never gets what the owner's browser may do.
        if not foreign and (not self._token or has_cookie(request, self._token)):
            return None
        if self._token and not bears(request, self._read_token):
            detail = "This server needs its token. Send it as `Authorization: Bearer TOKEN`."
            return problem(401, detail, {"WWW-Authenticate": "Bearer"})
        if _is_searching(scope):
            return None
        return problem(
            403, "This may only search and see thumbnails. The rest needs LIKENESS_TOKEN."
        )

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at us. On a network, the token keeps it out."""
        if self._on_network and self._token:
            return True
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return (is_loopback(name) or name in self._names) and "@" not in host
        return False
