"""Thumbnails' URLs that a plain `<img>` can load, since it cannot send a token.

A URL stands for the caller that was given it, for that one thumbnail and until it expires.
"""

import hmac
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from service.api.authentication import OWNER, PUBLIC, Caller
from service.settings import Settings


@dataclass(frozen=True)
class Grant:
    caller_id: str
    seconds_left: int


class UrlSigner:
    def __init__(self, key: str, settings: Settings) -> None:
        self._key = key
        self._lifetime = settings.thumbnail_url_seconds
        # Changing one of these tokens ends its URLs, as revoking any other does.
        self._tokens = {OWNER.id: settings.token, PUBLIC.id: settings.read_token}

    def signing_for(self, caller: Caller) -> Callable[[str], str]:
        """The expiry is rounded up, so that URLs stay the same for a while and can be cached."""
        expires = str(self._lifetime * (math.ceil(time.time() / self._lifetime) + 1))

        def sign(url: str) -> str:
            path, has_query, _ = url.partition("?")
            start = url + ("&" if has_query else "?")
            signature = self._signature(path, caller.id, expires)
            return f"{start}signer={caller.id}&expires={expires}&signature={signature}"

        return sign

    def grant_in(self, request: HTTPConnection) -> Grant | None:
        if request.scope["method"] != "GET" or b"signature=" not in request.scope["query_string"]:
            return None
        signer, expires, signature = (
            request.query_params.get(name, "") for name in ("signer", "expires", "signature")
        )
        expected = self._signature(request.scope["path"], signer, expires)
        if not hmac.compare_digest(signature.encode(), expected.encode()):
            return None
        seconds_left = int(expires) - time.time()
        return Grant(signer, int(seconds_left)) if seconds_left > 0 else None

    def _signature(self, path: str, caller_id: str, expires: str) -> str:
        message = repr((path, caller_id, expires, self._tokens.get(caller_id)))
        return hmac.digest(self._key.encode(), message.encode(), "sha256")[:16].hex()
