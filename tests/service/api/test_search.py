import hashlib
import io
from pathlib import Path

import pytest
from PIL import Image

from tests.support.samples import CAPTIONS, photo, save


def search(client, q, **options):
    return client.get("/v1/search", params={"q": q, **options}).raise_for_status().json()["results"]


@pytest.mark.parametrize(("name", "text"), [*CAPTIONS.items(), ("chelsea", "EINE KATZE")])
def test_a_sentence_finds_its_photo(client, album, name, text):
    assert search(client, text, k=1)[0]["path"] == str(album / f"{name}.jpg")


def test_a_result_leads_to_the_photos_facts_file_and_thumbnail(client, album):
    (result,) = search(client, "a cat", k=1)
    original = (album / "chelsea.jpg").read_bytes()
    assert result["id"] == hashlib.sha256(original).hexdigest()
    assert (result["width"], result["height"], result["online"]) == (451, 300, True)
    assert (result["taken_at"], result["position"]) == (None, None)
    details = client.get(f"/v1/photos/{result['id']}").json()
    shared = details.keys() & result.keys()
    assert {"id", "paths", "width", "taken_at", "thumbnail_url"} <= shared
    assert {name: details[name] for name in shared} == {name: result[name] for name in shared}
    file = client.get(f"/v1/photos/{result['id']}/file")
    assert (file.content, file.headers["content-type"]) == (original, "image/jpeg")
    assert Image.open(io.BytesIO(client.get(result["thumbnail_url"]).content)).size == (451, 300)


def test_pages_line_up(client):
    scores = [result["score"] for result in search(client, "a cat", k=1000, plain=True)]
    assert scores == sorted(scores, reverse=True)
    whole = search(client, "a cat", k=1000)
    assert [
        result for n in (0, 3, 6, 9) for result in search(client, "a cat", k=3, offset=n)
    ] == whole


def test_a_picture_finds_its_original(client, tmp_path):
    file = save(photo("rocket").resize((320, 213)), tmp_path / "small.webp")
    found = client.post("/v1/search/image?k=2", files={"file": file.read_bytes()}).json()["results"]
    assert (len(found), Path(found[0]["path"]).stem) == (2, "rocket")


def test_similar_photos_are_a_picture_search_without_the_photo(client, album):
    upload = {"file": (album / "brick.jpg").read_bytes()}
    itself, *others = client.post("/v1/search/image", files=upload).json()["results"]
    similar = client.get(f"/v1/photos/{itself['id']}/similar?k=3").json()["results"]
    assert itself["score"] == pytest.approx(1, abs=1e-3)
    assert [result["id"] for result in similar] == [result["id"] for result in others[:3]]


@pytest.mark.parametrize(
    ("method", "url", "body", "status", "detail"),
    [
        ("GET", "/v1/search?q=%20", {}, 422, "q: is empty"),
        ("GET", "/v1/search?q=cat&k=0", {}, 422, "k: Input should be greater than or equal to 1"),
        ("GET", "/v1/search?q=cat&k=1001", {}, 422, "less than or equal to 1000"),
        ("GET", "/v1/search?q=cat&limit=3", {}, 422, "limit"),
        ("GET", "/v1/search?q=" + "a" * 2001, {}, 422, "at most 2000"),
        ("GET", "/v1/photos/nope", {}, 404, "no photo with the id 'nope'"),
        ("GET", "/v1/photos/nope/file", {}, 404, "no photo"),
        ("GET", "/v1/photos/%00/thumbnail", {}, 404, "no photo"),
        ("GET", "/v1/photos/nope/similar", {}, 404, "no photo"),
        ("GET", "/v2", {}, 404, "/docs"),
        ("POST", "/v1/search/image", {}, 422, "file: Field required"),
        ("POST", "/v1/search/image", {"files": {"file": ("a.jpg", b"text")}}, 422, "not a picture"),
        ("POST", "/v1/search/image", {"files": {"file": ("a.jpg", b"")}}, 422, "empty"),
        ("POST", "/v1/evaluations", {"json": {"queries": []}}, 422, "queries"),
    ],
)
def test_bad_input_gets_a_problem_that_says_why(client, method, url, body, status, detail):
    response = client.request(method, url, **body)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == status
    assert detail in response.json()["detail"]
