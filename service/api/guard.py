"""Decides who is asking, and whether they may use the route, before a body is read.

It keeps web pages out too: a browser will send any site's requests to a port on this machine.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from indexer.errors import UnavailableError
from service.api.authentication import Access, Authenticator, Caller, bearer_of
from service.api.problems import CANNOT_ANSWER, problem
from service.api.signed_urls import UrlSigner
from service.schemas import URL_SIGNER
from service.settings import Settings

# A route that is not listed is the owner's alone. One that is must keep to the caller's scope.
_ROUTES = {
    Access.PUBLIC: (
        r"GET /v1/(search|facets|photos/[^/]+/(thumbnail|similar))",
        r"POST /v1/search(/image|/batch)?",
    ),
    Access.SEARCH: (
        r"GET /v1/(photos/[^/]+|items(/.+)?|duplicates)",
        r"POST /v1/duplicates/lookup",
    ),
    Access.WRITE: (
        r"(PUT|PATCH|DELETE) /v1/items/.+",
        r"(POST|DELETE) /v1/items",
        r"GET /v1/jobs(/[^/]+)?",
        r"POST /v1/jobs/[^/]+/cancel",
    ),
}
_PATTERNS = {access: re.compile("|".join(routes)) for access, routes in _ROUTES.items()}
_TOO_LITTLE = {
    Access.PUBLIC: "This may only search and see thumbnails. The rest needs LIKENESS_TOKEN.",
    Access.SEARCH: "This token may only search and read. Use a writing token or LIKENESS_TOKEN.",
    Access.WRITE: "This token may only search and change its own items. This needs LIKENESS_TOKEN.",
}
_RESPONSE_HEADERS = {
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin",
}
_NOT_STORED = {"cache-control": "no-store"}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


@dataclass(frozen=True)
class _Admission:
    caller: Caller | None
    """None for the page's own files and `/health`, which anyone may have."""

    headers: dict[str, str]
    signs_urls: bool = False


class Guard:
    def __init__(
        self, app: ASGIApp, settings: Settings, authenticator: Authenticator, signer: UrlSigner
    ) -> None:
        self._app = app
        self._authenticator, self._signer = authenticator, signer
        self._is_locked = bool(settings.token)
        self._on_network = not is_loopback(settings.host)
        names = (settings.host, *settings.allowed_hosts.split(","))
        self._names = {name.strip().lower() for name in names} - {""}
        self._origins = set(settings.allowed_origins.split(",")) - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, admission = self._app, _Admission(None, _NOT_STORED)
        try:
            admission = await self._admit(HTTPConnection(scope))
        except HTTPException as refusal:
            app = problem(refusal.status_code, refusal.detail, refusal.headers)
        except UnavailableError:
            app = problem(503, CANNOT_ANSWER, {"Retry-After": "2"})

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS | admission.headers)
            await send(message)

        scope["user"] = caller = admission.caller
        URL_SIGNER.set(
            self._signer.signing_for(caller) if caller and admission.signs_urls else None
        )
        await app(scope, receive, send_guarded)

    async def _admit(self, request: HTTPConnection) -> _Admission:
        self._check_host(request)
        has_bearer, path = bearer_of(request) is not None, request.scope["path"]
        if not has_bearer and (admission := await self._by_signature(request)):
            return admission
        foreign = self._is_foreign(request)
        if path in ("/", "/health") or path.startswith("/web/"):
            return _Admission(None, {})
        caller = self._authenticator.without_catalog(request, foreign) or await run_in_threadpool(
            self._authenticator.from_catalog, request, foreign
        )
        if caller is None:
            raise HTTPException(401, _why_unknown(request), {"WWW-Authenticate": "Bearer"})
        if caller.access < _access_needed(f"{request.scope['method']} {path}"):
            raise HTTPException(403, _TOO_LITTLE[caller.access])
        if caller.access == Access.OWNER and not self._is_locked:
            return _Admission(caller, {})
        # Nothing that a browser got by its cookie may outlast signing out: no copy, and no URL.
        return _Admission(caller, _NOT_STORED, signs_urls=has_bearer or foreign)

    async def _by_signature(self, request: HTTPConnection) -> _Admission | None:
        if (grant := self._signer.grant_in(request)) is None:
            return None
        if (caller := await run_in_threadpool(self._authenticator.by_id, grant.caller_id)) is None:
            return None
        headers = {
            "cross-origin-resource-policy": "cross-origin",
            "cache-control": f"private, max-age={grant.seconds_left}",
        }
        return _Admission(caller, headers)

    def _check_host(self, request: HTTPConnection) -> None:
        """Another site can point its own name at us. On a network, the token keeps it out."""
        host = request.headers.get("host", "").lower()
        if self._on_network and self._is_locked:
            return
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            if (is_loopback(name) or name in self._names) and "@" not in host:
                return
        raise HTTPException(
            403,
            f"This server does not answer to the name {host[:100]!r}. Use localhost, or add the "
            "name to LIKENESS_ALLOWED_HOSTS.",
        )

    def _is_foreign(self, request: HTTPConnection) -> bool:
        """Whether an allowed origin's page asks. Any other site's is refused."""
        headers = request.headers
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        # An <img> sends no Origin, but its size alone would tell a page what the library holds.
        embedded = origin is None and (
            headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and headers.get("sec-fetch-dest") != "document"
        )
        if embedded or (foreign and origin not in self._origins):
            raise HTTPException(
                403,
                "Requests from other web pages are refused. Call the API from a program, or add "
                "the page's origin to LIKENESS_ALLOWED_ORIGINS and use fetch. An <img> needs a "
                "result's thumbnail_url as it was given, before it expires.",
            )
        return foreign


def _access_needed(route: str) -> Access:
    allowing = (access for access, pattern in _PATTERNS.items() if pattern.fullmatch(route))
    return min(allowing, default=Access.OWNER)


def _why_unknown(request: HTTPConnection) -> str:
    if bearer_of(request) is not None:
        return "That is not a token of this server, or it has been revoked."
    if "signature" in request.query_params:
        return "This URL has expired or was changed. Search again for a new one."
    return "This server needs its token. Send it as `Authorization: Bearer TOKEN`."
