import io

import pytest
from PIL import ExifTags, Image

from indexer.media.previews import FULL_SIDE, preview_of
from tests.support.samples import DATA, photo, save


def test_the_page_is_served_under_a_strict_policy_and_outside_the_schema(client):
    policy = client.get("/").raise_for_status().headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    paths = client.get("/openapi.json").json()["paths"]
    assert [path for path in paths if path == "/" or path.startswith("/web")] == []


def test_an_asset_is_revalidated_on_each_load(client):
    first = client.get("/web/search/grid.js")
    assert first.headers["content-type"].startswith("text/javascript")
    assert first.headers["cache-control"] == "no-cache"
    known = {"If-None-Match": first.headers["etag"]}
    assert client.get("/web/search/grid.js", headers=known).status_code == 304
    assert client.get("/web/main.js", headers=known).status_code == 200


@pytest.mark.parametrize("name", ["", "search", "absent.js", "..%2Fsettings.py", "main.js%00"])
def test_only_the_pages_own_files_are_served(client, name):
    assert client.get(f"/web/{name}").status_code == 404


def test_a_photo_has_a_preview_and_an_unknown_id_has_none(client):
    (cat,) = client.get("/v1/search", params={"q": "a cat", "k": 1}).json()["results"]
    preview = client.get(f"/v1/photos/{cat['id']}/preview")
    assert preview.headers["content-type"] == "image/jpeg"
    assert Image.open(io.BytesIO(preview.content)).size == (cat["width"], cat["height"])
    assert client.get(f"/v1/photos/{cat['id']}/full-size").content == preview.content
    assert client.get(f"/v1/photos/{'0' * 64}/preview").status_code == 404


def test_a_preview_is_upright_and_no_larger_than_a_screen_and_has_no_tags(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = photo("coffee").resize((3000, 2000))
    stored.paste("blue", (0, 0, 300, 300))
    path = save(stored, tmp_path / "turned.jpg", exif=exif, comment="private")
    preview = Image.open(io.BytesIO(preview_of(str(path))))
    assert preview.size == (1365, 2048)
    assert preview.getpixel((1300, 50)) == pytest.approx((0, 0, 255), abs=8)
    assert Image.open(io.BytesIO(preview_of(str(path), FULL_SIDE))).size == (2000, 3000)
    assert not {"exif", "comment", "xmp", "icc_profile"} & preview.info.keys()


@pytest.mark.data
@pytest.mark.parametrize(
    ("name", "size"), [("iphone_7.heic", (1512, 2016)), ("canon_eos_6d.dng", (1224, 816))]
)
def test_a_cameras_own_formats_have_previews(name, size):
    preview = Image.open(io.BytesIO(preview_of(str(DATA / "formats/photoprism" / name))))
    assert (preview.format, preview.size) == ("JPEG", size)
