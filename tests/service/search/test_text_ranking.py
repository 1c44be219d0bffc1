"""Text in pictures from end to end: read by a real server, and searched through its API."""

import pytest

from tests.support.lettering import page, write
from tests.support.running import eventually, finished, serving, wait_until_idle
from tests.support.samples import photo, save

OWNER = {"Authorization": "Bearer the-owners-token"}
RECEIPT = ["Kowa1czyk Bakery", "Order QX7-48213", "Pretzel 2.10", "Butter 1.30", "Total 3.40"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("text")
    photos = home / "photos"
    save("chelsea", photos / "1.jpg")
    save(photo("chelsea").crop((0, 0, 300, 300)), photos / "2.jpg")
    save("coffee", photos / "3.jpg")
    shop = photo("brick")
    write(shop, "CAT", (70, 150), 180)
    save(shop, photos / "4.jpg")
    save(page(*RECEIPT, "No refunds"), photos / "5.png")
    save(page("Corner Bakery", "Order QX7-48218", "Rolls", "Jam", "Tea", "Total"), photos / "6.png")
    return home


@pytest.fixture(scope="module")
def server(home, database):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIKENESS_TOKEN", OWNER["Authorization"].split()[1])
        patch.setenv("LIKENESS_DATABASE_URL", database() or "")
        with serving(home / "library", home / "photos", "--text") as client:
            client.headers.update(OWNER)
            patch.undo()
            eventually(lambda: len(names(client, text="total")) == 2)
            wait_until_idle(client)
            yield client


def results(client, **asked):
    return client.get("/v1/search", params=asked).raise_for_status().json()["results"]


def names(client, **asked):
    return [result["path"][-5] for result in results(client, **asked)]


@pytest.mark.parametrize(
    "typed",
    ["QX7-48213", "48213", "my order qx748213", "Kowalczyk", "pretzel", "no refunds", '"butter"'],
)
def test_a_code_word_or_phrase_finds_its_picture_as_a_match(server, typed):
    best = results(server, q=typed)[0]
    assert (best["path"][-5], best["match"]) == ("5", True)


def test_a_number_that_is_one_digit_off_is_no_match(server):
    assert names(server, q="QX7-48218")[:2] == ["6", "5"]
    assert results(server, text="QX7-48219") == []


@pytest.mark.parametrize("typed", ["QX7-48214", "IMG_0001", "IMG_2034", "DSC04417.jpg", "48219"])
def test_a_serial_number_that_no_photo_has_matches_none(server, typed):
    assert [result["match"] for result in results(server, q=typed)] == [False] * 6


def test_a_sign_comes_after_the_photos_of_what_it_says(server):
    *cats, sign = names(server, q="cat", only_matches=True)
    assert (sorted(cats), sign) == (["1", "2"], "4")


def test_pages_join_into_one_list(server):
    pages = [name for offset in range(6) for name in names(server, q="cat", k=1, offset=offset)]
    assert pages == names(server, q="cat")
    assert len(set(pages)) == 6


def test_the_result_marks_the_line_that_the_photo_lists(server):
    best = results(server, q="48213")[0]
    details = server.get(f"/v1/photos/{best['id']}").json()
    assert details["text"][1:5] == RECEIPT[1:]
    assert best["region"] == pytest.approx(details["text_regions"][1], abs=1e-3)


def test_the_text_filter_covers_it_and_words_and_plain_do_not(server):
    assert sorted(names(server, text="bakery")) == ["5", "6"]
    assert names(server, q="48213", text="corner") == ["6"]
    assert names(server, words="bakery") == []
    assert {result["region"] for result in results(server, q="48213", plain=True)} == {None}


def test_a_token_neither_sees_nor_searches_it(server, home):
    asked = {"name": "guest", "access": "search", "folder": str(home / "photos")}
    token = server.post("/v1/tokens", json=asked).json()["token"]
    guest = {"headers": {"Authorization": f"Bearer {token}"}}
    (receipt,) = results(server, text="pretzel")
    details = server.get(f"/v1/photos/{receipt['id']}", **guest).json()
    assert (details["text"], details["text_regions"]) == ([], [])
    assert server.get("/v1/search?text=pretzel", **guest).status_code == 403
    for typed in ("48213", "no refunds"):
        seen = server.get("/v1/search", params={"q": typed}, **guest).json()["results"]
        line = results(server, q=typed)[0]["region"]
        assert len(seen) == 6
        assert line not in [result["region"] for result in seen]


def test_an_uploads_text_is_read_changes_no_other_scopes_answer_and_goes_with_it(server, home):
    def in_folder():
        return results(server, q="Kowalczyk", folder=home / "photos")

    before = in_folder()
    with save(page("Kowalczyk Zanzibar"), home / "upload.png").open("rb") as file:
        finished(server, server.post("/v1/photos", files={"files": file}))
    (upload,) = eventually(lambda: results(server, text="zanzibar"))
    assert in_folder() == before
    server.delete(f"/v1/photos/{upload['id']}").raise_for_status()
    assert results(server, text="zanzibar") == []
