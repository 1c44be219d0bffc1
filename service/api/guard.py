"""Keeps strangers and web pages out.

A browser will send any site's requests to a port on this machine.
"""

from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.problems import problem
from service.api.tokens import presents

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


class Guard:
    def __init__(
        self, app: ASGIApp, bound_to: str, allowed_hosts: Collection[str], token: str | None
    ) -> None:
        self._app = app
        self._token = token
        self._on_network = not is_loopback(bound_to)
        self._names = {name.strip().lower() for name in (bound_to, *allowed_hosts)} - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_RESPONSE_HEADERS]
            await send(message)

        app = self._app
        if refusal := self._refusal(scope):
            app = problem(403, refusal)
        elif self._token and not (
            _is_public(scope["path"]) or presents(HTTPConnection(scope), self._token)
        ):
            detail = "This server needs its token. Send it as `Authorization: Bearer TOKEN`."
            app = problem(401, detail, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return (
                f"This server does not answer to the name {host[:100]!r}. Use localhost, or add "
                "the name to LIKENESS_ALLOWED_HOSTS."
            )
        origin = headers.get("origin")
        foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        # An <img> sends no Origin, but its size alone would tell a page what the library holds.
        embedded = origin is None and (
            headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and headers.get("sec-fetch-dest") != "document"
        )
        if foreign or embedded:
            return "Requests from other web pages are refused. Call the API from a program."
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at us. On a network, the token keeps it out."""
        if self._on_network and self._token:
            return True
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return (is_loopback(name) or name in self._names) and "@" not in host
        return False
