"""Each released format opens whole. Never regenerate a fixture: it stands for users' data."""

import shutil

from tests.support.running import ROOT, answer, serving, wait_until_idle

SHOP_TOKEN = "likeness_0svOmeN6bJgnfsRCv2o4Gf6eE1DFR3iEyyvo6GVdzPY"  # The third fixture's.


def test_a_library_and_a_model_of_the_first_format_open_whole(tmp_path):
    library = shutil.copytree(ROOT / "tests/fixtures/format-0001", tmp_path / "restored")
    assert answer(library, "check")["photos"] == 9
    best = answer(library, "search", "a green square")["results"][0]
    assert (best["path"].endswith("green square 2020-03-14.png"), best["taken_at"]) == (
        True,
        "2020-03-14T00:00:00",
    )
    assert best["path"].startswith(str(library))
    filters = "--words", "green square", "--taken-from", "2020-03-14"
    assert [result["id"] for result in answer(library, "search", *filters)["results"]] == [
        best["id"]
    ]
    assert (answer(library, "index")["embedded"], answer(library, "status")["photos"]) == (0, 8)


def test_a_library_of_the_second_format_opens_with_its_items(tmp_path):
    library = shutil.copytree(ROOT / "tests/fixtures/format-0002", tmp_path / "restored")
    assert answer(library, "check")["problems"] == []
    found = answer(library, "search", "a red circle", "--where", "price<10")["results"]
    assert [result["items"] for result in found] == [
        [{"key": "dot", "metadata": {"price": 2.5}}],
        [{"key": "box", "metadata": {"price": 7}}],
    ]
    assert all(result["path"].startswith(str(library)) for result in found)


def test_a_library_of_the_third_format_opens_with_its_parts_token_and_waiting_batch(tmp_path):
    library = shutil.copytree(ROOT / "tests/fixtures/format-0003", tmp_path / "restored")
    with serving(library) as client:

        def results(headers=None, **asked):
            return client.get("/v1/search", params=asked, headers=headers).json()["results"]

        # A library that has tokens makes one for its owner.
        client.headers["Authorization"] = f"Bearer {(library / 'token').read_text().strip()}"
        wait_until_idle(client)
        assert results(q="QX7-48213")[0]["path"].endswith("note.png")
        assert results(q="an orange triangle", media="video")[0]["moment"] >= 3
        square = results(q="a green square")[0]
        assert (square["taken_at"], len(square["region"])) == ("2020-03-14T00:00:00", 4)
        in_shop = results({"Authorization": f"Bearer {SHOP_TOKEN}"})
        assert sorted(result["items"][0]["key"] for result in in_shop) == ["dot", "late"]
        assert client.get("/v1/status").json()["failed_files"] == 1
    assert (answer(library, "check")["problems"], answer(library, "index")["embedded"]) == ([], 0)
