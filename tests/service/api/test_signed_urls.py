from starlette.requests import HTTPConnection

from service.api import signed_urls
from service.api.authentication import PUBLIC
from service.api.signed_urls import UrlSigner
from service.settings import Settings


def test_a_url_ends_when_it_expires_or_its_token_changes(monkeypatch):
    def is_valid(signer, now):
        monkeypatch.setattr(signed_urls.time, "time", lambda: now)
        path, _, query = url.partition("?")
        scope = {"type": "http", "method": "GET", "path": path, "query_string": query.encode()}
        return signer.grant_in(HTTPConnection(scope)) is not None

    signer, changed = (UrlSigner("key", Settings(read_token=token)) for token in ("old", "new"))
    monkeypatch.setattr(signed_urls.time, "time", lambda: 1_000_000)
    url = signer.signing_for(PUBLIC)("/v1/photos/a/thumbnail")
    assert [is_valid(signer, 1_000_000 + later) for later in (0, 3600, 7200)] == [True, True, False]
    assert not is_valid(changed, 1_000_000)
