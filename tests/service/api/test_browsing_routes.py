import io
import zipfile


def test_the_timelines_photos_download_as_a_zip(client, album):
    photos = client.get("/v1/timeline", params={"k": 3}).json()["results"]
    asked = {"photos": [*(photo["id"] for photo in photos), "0" * 64]}
    download = client.post("/v1/downloads", json=asked).json()
    originals = [client.get(f"/v1/photos/{photo['id']}/file").content for photo in photos]
    assert (download["files"], download["bytes"]) == (3, sum(map(len, originals)))
    assert len(download["left_out"]) == 1
    response = client.get(download["url"])
    assert response.headers["transfer-encoding"] == "chunked"
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    assert [archive.read(name) for name in archive.namelist()[:3]] == originals


def test_a_download_of_nothing_or_an_unknown_one_is_refused(client):
    assert client.post("/v1/downloads", json={"photos": ["0" * 64]}).status_code == 404
    assert client.post("/v1/downloads", json={"photos": ["a"] * 10_001}).status_code == 422
    assert "expired" in client.get("/v1/downloads/unknown").json()["detail"]
