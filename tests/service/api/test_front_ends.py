"""The read-only token, other origins, and clients made from the OpenAPI document."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.running import index, refusal, serving

SHOP = "https://shop.example"
SEARCHING = {
    "get /health",
    "get /v1/search",
    "get /v1/facets",
    "post /v1/search",
    "post /v1/search/batch",
    "post /v1/search/image",
    "get /v1/photos/1/similar",
    "get /v1/photos/1/thumbnail",
}


def open_routes(client, routes, headers):
    return {
        f"{method} {url}"
        for method, url in routes
        if client.request(method, url, headers=headers).status_code not in (401, 403)
    }


@pytest.fixture
def routes(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [(method, re.sub("{.*?}", "1", path)) for path in paths for method in paths[path]]


def test_the_read_only_token_searches_and_sees_thumbnails_and_no_more(quick, routes, monkeypatch):
    monkeypatch.setenv("LIKENESS_READ_TOKEN", "look")
    monkeypatch.setenv("LIKENESS_ALLOWED_ORIGINS", f"{SHOP}/, http://localhost:3000")
    with serving(quick.directory) as client:
        reader = {"Authorization": "Bearer look", "Origin": SHOP}
        assert open_routes(client, routes, reader) == SEARCHING
        assert open_routes(client, routes, {}) == {"get /health"}

        asking = {"Access-Control-Request-Method": "POST", "Origin": SHOP}
        asking["Access-Control-Request-Headers"] = "authorization,content-type"
        for response in (
            client.options("/v1/search", headers=asking),
            client.get("/v1/search", headers=reader),
            client.get("/v1/status", headers=reader),
        ):
            assert response.headers["access-control-allow-origin"] == SHOP
            assert "access-control-allow-credentials" not in response.headers
        stranger = client.get("/v1/search", headers={**reader, "Origin": f"{SHOP}.evil.example"})
        assert (stranger.status_code, "access-control-allow-origin" in stranger.headers) == (
            403,
            False,
        )

        owner = {"Authorization": f"Bearer {(quick.directory / 'token').read_text()}"}
        client.post("/v1/session", headers=owner)
        assert client.get("/v1/status").status_code == 200
        assert client.get("/v1/status", headers={"Origin": SHOP}).status_code == 401
        client.delete("/v1/session")
        assert client.get("/v1/status").status_code == 401


def test_with_no_token_an_allowed_origin_may_only_search(quick, routes, monkeypatch):
    monkeypatch.setenv("LIKENESS_ALLOWED_ORIGINS", SHOP)
    with serving(quick.directory) as client:
        assert open_routes(client, routes, {"Origin": SHOP}) == SEARCHING
    monkeypatch.setenv("LIKENESS_ALLOWED_ORIGINS", "*")
    assert "should list origins" in refusal(quick.directory, "serve")


def test_operation_names_stay_as_they_are(client):
    paths = client.get("/openapi.json").json()["paths"]
    names = [route["operationId"] for path in paths.values() for route in path.values()]
    released = Path(__file__).with_name("operations.txt").read_text().split()
    assert sorted(names) == released


PROGRAM = """
import sys
from likeness_client import AuthenticatedClient, models
from likeness_client.api.items import delete_item, patch_item, put_item
from likeness_client.api.search import search_by_terms, search_by_text
from likeness_client.types import File

client = AuthenticatedClient(sys.argv[1], "sesame", raise_on_unexpected_status=True)
file = File(open(sys.argv[2], "rb"), "cat.jpg")
put_item.sync("cat", client=client, body=models.BodyPutItem(file, '{"price": 5}'))
changes = models.PatchItemMetadataChanges.from_dict({"metadata": {"n": 1}})
patch_item.sync("cat", client=client, body=changes)
(found,) = search_by_text.sync(client=client, q="a cat", where=["price<9", "n:1"]).results
mix = models.ComposedSearch(terms=[models.Term(item="cat"), models.Term(text="a cup")], k=3)
others = search_by_terms.sync(client=client, body=mix).results
deleted = delete_item.sync_detailed("cat", client=client)
print(found.items[0].key, len(others), deleted.status_code.value)
"""


@pytest.mark.system
def test_a_generated_client_does_the_main_job(quick, album, tmp_path, monkeypatch):
    index(quick, album)
    monkeypatch.setenv("LIKENESS_TOKEN", "sesame")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    with serving(quick.directory) as client:
        document = client.get("/openapi.json", headers={"Authorization": "Bearer sesame"})
        (tmp_path / "openapi.json").write_bytes(document.content)
        generate = "openapi-python-client generate --path openapi.json --meta none"
        subprocess.run([*generate.split(), "--fail-on-warning"], cwd=tmp_path, check=True)
        line = [sys.executable, "-c", PROGRAM, str(client.base_url), album / "chelsea.jpg"]
        assert subprocess.check_output(line, cwd=tmp_path, text=True) == "cat 3 204\n"
