"""Who is asking: the owner, by token or cookie, or a token with a scope."""

import hmac
import os
import secrets
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from starlette.requests import HTTPConnection

from indexer.catalog import credentials
from indexer.catalog.credentials import TokenRecord
from indexer.catalog.database import Catalog
from indexer.catalog.scope import WHOLE_LIBRARY, Scope
from service.access.tokens import TOKEN_PREFIX, digest_of, scope_of
from service.settings import Settings

COOKIE = "likeness"
SESSION_SECONDS = 90 * 86400


class Access(IntEnum):
    """Each level may use the routes of those before it."""

    PUBLIC = 1
    SEARCH = 2
    WRITE = 3
    OWNER = 4


@dataclass(frozen=True)
class Caller:
    id: str
    access: Access
    scope: Scope

    @classmethod
    def of(cls, token: TokenRecord) -> "Caller":
        return cls(token.id, Access[token.access.upper()], scope_of(token))


OWNER = Caller("owner", Access.OWNER, WHOLE_LIBRARY)
PUBLIC = Caller("public", Access.PUBLIC, Scope(items_only=True, restricted=True))
"""LIKENESS_READ_TOKEN, or an allowed origin's page on a server with no token."""


def kept_token(library: Path) -> str:
    """The library's own token, made the first time that it is needed."""
    file = library / "token"
    if not (file.exists() and file.read_text().strip()):
        with open(file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(secrets.token_urlsafe(24))
    return file.read_text().strip()


def bearer_of(request: HTTPConnection) -> str | None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return given.strip() if scheme.lower() == "bearer" else None


class Authenticator:
    """Asks the catalog each time, so that revoking and signing out hold on every replica."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog = catalog
        self._token, self._read_token = settings.token, settings.read_token

    @property
    def needs_token(self) -> bool:
        return bool(self._token)

    def without_catalog(self, request: HTTPConnection, foreign: bool) -> Caller | None:
        """The caller, if the settings alone say who it is. `foreign`: another site's page asks."""
        bearer = bearer_of(request)
        if _is_same(bearer, self._token):
            return OWNER
        if _is_same(bearer, self._read_token):
            return PUBLIC
        # A token with a scope that is sent wrongly, as without `Bearer`, must not see everything.
        if not self._token and TOKEN_PREFIX not in request.headers.get("authorization", ""):
            return PUBLIC if foreign else OWNER
        return None

    def from_catalog(self, request: HTTPConnection, foreign: bool) -> Caller | None:
        """A cookie counts only if no token is given, so that a lesser one is never passed over."""
        with self._catalog.read() as db:
            if (bearer := bearer_of(request)) is not None:
                token = credentials.token_by_digest(db, digest_of(bearer))
                return Caller.of(token) if token else None
            if not foreign and credentials.has_session(db, self._session_in(request)):
                return OWNER
        return None

    def by_id(self, caller_id: str) -> Caller | None:
        if caller_id in (OWNER.id, PUBLIC.id):
            return OWNER if caller_id == OWNER.id else PUBLIC
        with self._catalog.read() as db:
            token = credentials.token_by_id(db, caller_id)
        return Caller.of(token) if token else None

    def start_session(self, request: HTTPConnection) -> str | None:
        """Returns the cookie, which replaces any that the browser has. None if none is needed."""
        if not self._token:
            return None
        cookie = secrets.token_urlsafe(32)
        with self._catalog.write() as db:
            credentials.remove_session(db, self._session_in(request))
            credentials.add_session(db, self._session_digest(cookie), SESSION_SECONDS)
        return cookie

    def end_session(self, request: HTTPConnection) -> None:
        with self._catalog.write() as db:
            credentials.remove_session(db, self._session_in(request))

    def _session_in(self, request: HTTPConnection) -> str:
        return self._session_digest(request.cookies.get(COOKIE, ""))

    def _session_digest(self, cookie: str) -> str:
        """Keyed by the owner's token, so that changing that ends every session."""
        return hmac.new((self._token or "").encode(), cookie.encode(), "sha256").hexdigest()


def _is_same(bearer: str | None, token: str | None) -> bool:
    """A header's bytes arrive as Latin-1, and a token is sent as UTF-8."""
    return bool(bearer and token and hmac.compare_digest(bearer.encode("latin-1"), token.encode()))
