import httpx
import pytest

from tests.support.browser import chromium
from tests.support.running import index, serving

OWNER = {"Authorization": "Bearer sesame"}


def test_a_session_outlasts_a_restart_and_ends_everywhere_at_sign_out(quick, album, monkeypatch):
    index(quick, album)
    monkeypatch.setenv("LIKENESS_TOKEN", "sesame")
    with serving(quick.directory) as first:
        cookies = [
            httpx.post(f"{first.base_url}/v1/session", headers=OWNER, trust_env=False).cookies
            for _ in "ab"
        ]
        laptop, phone = ({"Cookie": f"likeness={jar['likeness']}"} for jar in cookies)
        with serving(quick.directory) as replica:
            (found,) = replica.get("/v1/search?k=1", headers=laptop).json()["results"]
            photo_url = f"/v1/photos/{found['id']}"
            assert found["thumbnail_url"] == f"{photo_url}/thumbnail"
            for ending in ("", "/thumbnail", "/preview", "/file"):
                response = replica.get(photo_url + ending, headers=laptop).raise_for_status()
                assert response.headers["cache-control"] == "no-store"

            assert replica.delete("/v1/session", headers=laptop).status_code == 204
        statuses = [first.get("/v1/status", headers=jar).status_code for jar in (laptop, phone)]
        assert statuses == [401, 200]
    monkeypatch.setenv("LIKENESS_TOKEN", "another")
    with serving(quick.directory) as changed:
        assert changed.get("/v1/status", headers=phone).status_code == 401


def test_a_server_with_no_token_refuses_a_revoked_one_and_locks_once_there_are_any(quick):
    with serving(quick.directory) as client:
        kept, revoked = (client.post("/v1/tokens", json={"name": name}).json() for name in "ab")
        client.delete(f"/v1/tokens/{revoked['id']}").raise_for_status()
        for token, status in ((kept["token"], 403), (revoked["token"], 401), ("anything", 200)):
            headers = {"Authorization": f"Bearer {token}"}
            assert client.get("/v1/status", headers=headers).status_code == status
    with serving(quick.directory) as client:
        assert client.get("/v1/status").status_code == 401


@pytest.mark.system
def test_a_browser_has_no_picture_left_after_signing_out(quick, album, monkeypatch):
    index(quick, album)
    monkeypatch.setenv("LIKENESS_TOKEN", "sesame")
    status = "([url, options]) => fetch(url, options).then((response) => response.status)"
    with serving(quick.directory) as client, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{client.base_url}/health")
        page.evaluate(status, ["/v1/session", {"method": "POST", "headers": OWNER}])
        (found,) = client.get("/v1/search?k=1", headers=OWNER).json()["results"]
        urls = [f"/v1/photos/{found['id']}/{kind}" for kind in ("thumbnail", "preview", "file")]
        assert [page.evaluate(status, [url, {}]) for url in urls] == [200] * 3
        page.evaluate(status, ["/v1/session", {"method": "DELETE"}])
        assert [page.evaluate(status, [url, {"cache": "force-cache"}]) for url in urls] == [401] * 3
