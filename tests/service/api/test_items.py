import hashlib
import itertools
import json
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from indexer.library import Library
from service.settings import Settings
from tests.support.edits import jpeg
from tests.support.running import answer, eventually, finished, serving, use_encoder
from tests.support.samples import photo

CAT, CUP, ROCKET = (jpeg(photo(name)) for name in ("chelsea", "coffee", "rocket"))


@pytest.fixture(scope="module")
def server(tmp_path_factory, database, tiny):
    directory = tmp_path_factory.mktemp("items") / "library"
    with Library(directory, Settings().cache, database_url=database()) as library:
        use_encoder(library, tiny / "clip")
    with serving(directory) as client:
        client.library = directory
        yield client


@pytest.fixture
def shop(server):
    """Empty before and after, down to its files."""
    yield server
    for key in keys(server):
        assert server.delete(f"/v1/items/{key}").status_code == 204
    assert server.get("/v1/status").json()["photos"] == 0
    assert [path for path in server.library.glob("items/**/*") if path.is_file()] == []


def put(client, key, picture, query=None, **metadata):
    form = {
        "files": {"file": ("their name.jpg", picture)},
        "data": {"metadata": json.dumps(metadata)},
    }
    return client.put(f"/v1/items/{key}", params=query, **form).raise_for_status().json()


def results(client, **asked):
    return (
        client.get("/v1/search", params={"k": 1000, **asked}).raise_for_status().json()["results"]
    )


def keys(client, **asked):
    return sorted(item["key"] for result in results(client, **asked) for item in result["items"])


def test_an_item_is_searchable_at_once_and_can_be_replaced_patched_and_deleted(shop):
    item = put(shop, "shoes/ü 1", CAT, colour="red", price=10)
    photo_id, url = hashlib.sha256(CAT).hexdigest(), "/v1/items/shoes/ü 1"
    assert item == {"key": "shoes/ü 1", "id": photo_id, "metadata": {"colour": "red", "price": 10}}
    assert (keys(shop, q="a cat"), shop.get(url).json()) == (["shoes/ü 1"], item)
    assert shop.get(f"/v1/photos/{photo_id}/file").content == CAT

    for how, expected in (
        ({"json": {"metadata": {"Colour": "blue"}}}, {"price": 10, "Colour": "blue"}),
        ({"json": {"price": None}}, {"Colour": "blue"}),
        ({"files": {"metadata": (None, '{"size": 4}')}}, {"Colour": "blue", "size": 4}),
    ):
        assert shop.patch(url, **how).json() == {**item, "metadata": expected}
    assert (keys(shop, where="colour:red"), keys(shop, where="colour:blue")) == ([], ["shoes/ü 1"])

    assert put(shop, "shoes/ü 1", CUP)["metadata"] == {}
    assert (len(results(shop)), shop.get(f"/v1/photos/{photo_id}").status_code) == (1, 404)
    assert [shop.delete(url).status_code for _ in range(2)] == [204, 404]


def test_tenants_who_share_a_picture_never_see_each_other(shop):
    put(shop, "a1", CAT, tenant="a", title="tabby")
    put(shop, "b1", CAT, {"keep_original": False}, tenant="b", title="secret launch", price=5)
    put(shop, "b2", CUP, tenant="b")
    ours, upload = {"where": "tenant:a"}, {"file": CAT}
    for response in (
        shop.get("/v1/search", params=ours),
        shop.get("/v1/search", params={"q": "a cup", **ours}),
        shop.post("/v1/search/image", params=ours, files=upload),
        shop.post("/v1/duplicates/lookup", params=ours, files=upload),
        shop.post("/v1/search", json={"terms": [{"text": "a cup"}], "where": ["tenant:a"]}),
    ):
        (found,) = response.json()["results"]
        assert ([result["key"] for result in found["items"]], len(found["paths"])) == (["a1"], 1)
        assert ("secret" in response.text, "their name" in response.text) == (False, False)
    assert keys(shop, words="secret") == ["b1"]
    assert keys(shop, words="secret", **ours) == keys(shop, where=["tenant:a", "price<9"]) == []
    assert "b2" not in shop.post(
        "/v1/duplicates/lookup", params=ours, files={"file": CUP}
    ).text.split('"')
    shop.delete("/v1/items/a1")
    assert keys(shop) == ["b1", "b2"]


def test_conditions_are_equal_to_one_of_and_ranges(shop):
    put(shop, "1", CAT, size="a|b", price=10, sale=True, code="007", big=2**53 + 1)
    put(shop, "2", CUP, size="a", price=10.5, sale=False, code=7, big=2**53)
    put(shop, "3", ROCKET, size="b: c", price=-2, note=None)
    for conditions, expected in {
        ("size:a|b",): "1",
        ("size=a|b: c",): "23",
        (r"size=a\|b|a",): "12",
        ("price:10.0",): "1",
        ("price>=10", "price<10.5"): "1",
        ("price<=10",): "13",
        ("sale:true",): "1",
        ("code:007",): "1",
        ("code:7",): "2",
        (f"big:{2**53}",): "2",
        ("size:A",): "",
        ("note:None",): "",
    }.items():
        assert "".join(keys(shop, where=list(conditions))) == expected, conditions


def test_group_by_gives_each_products_best_picture_and_pages_line_up(shop):
    for key, picture, product in (("1", CAT, "x"), ("2", CUP, "x"), ("3", CUP, "y")):
        put(shop, key, picture, product=product)
    put(shop, "4", ROCKET)

    def grouped(**page):
        asked = {"group_by": "product", **page}
        found = shop.post("/v1/search/image", params=asked, files={"file": CAT}).json()["results"]
        return [[item["key"] for item in result["items"]] for result in found]

    assert (grouped()[0], sorted(grouped())) == (["1"], [["1"], ["3"], ["4"]])
    assert [result for offset in range(4) for result in grouped(k=1, offset=offset)] == grouped()
    like = shop.post("/v1/search", json={"terms": [{"item": "2"}]}).json()["results"]
    assert sorted(result["items"][0]["key"] for result in like) == ["1", "4"]


def test_evaluations_accept_keys(shop, tmp_path):
    put(shop, "sku-1", CAT)
    asked = {"k": [1], "queries": [{"text": "a cat", "relevant": ["sku-1"]}]}
    assert shop.post("/v1/evaluations", json=asked).json()["mean"]["mrr"] == 1
    (tmp_path / "labels.csv").write_text("key,query\nsku-1,a cat\n")
    assert answer(shop.library, "evaluate", tmp_path / "labels.csv")["mean"]["mrr"] == 1


def test_a_batch_is_a_job_with_a_result_for_each_key(shop):
    put(shop, "bad", ROCKET, kept=True)
    listed = [{"key": "a", "metadata": {"n": 1}}, {"key": "bad"}, {"key": "c", "file": "cat.jpg"}]
    files = [("files", file) for file in (("cat.jpg", CAT), ("x.jpg", b"text"), ("cup.jpg", CUP))]
    job = finished(shop, shop.post("/v1/items", files=files, data={"items": json.dumps(listed)}))
    assert [item["state"] for item in job["items"]] == ["done", "failed", "done"]
    assert job["items"][0]["id"] == job["items"][2]["id"] == shop.get("/v1/items/c").json()["id"]
    assert "not a picture" in job["items"][1]["reason"]
    assert (keys(shop, where="n:1"), keys(shop, where="kept:true")) == (["a"], ["bad"])
    assert [file.read_bytes() for file in shop.library.glob("items/incoming/*")] == [b"text"]
    shop.delete("/v1/items/bad")
    assert not any(shop.library.glob("items/incoming/*"))


@pytest.mark.parametrize(
    ("key", "metadata", "picture", "detail"),
    [
        ("a", "{", CAT, "not JSON"),
        ("a", "[1]", CAT, "JSON object"),
        ("a", '{"a": {"b": 1}}', CAT, "flat"),
        ("a", '{"a": NaN}', CAT, "finite"),
        ("a", '{"a": "\\ud800"}', CAT, "Unicode"),
        ("a", '{"a:b": 1}', CAT, "Rename it"),
        ("a", json.dumps({"a": "x" * 70_000}), CAT, "64 KiB"),
        ("a" * 501, "{}", CAT, "1 to 500"),
        ("a%00", "{}", CAT, "on one line"),
        ("a", "{}", b"text", "not a picture"),
    ],
    ids=range(10),
)
def test_a_bad_item_is_explained_and_changes_nothing(shop, key, metadata, picture, detail):
    before = put(shop, "a", CUP, n=1)
    response = shop.put(f"/v1/items/{key}", files={"file": picture}, data={"metadata": metadata})
    assert (response.status_code, detail in response.json()["detail"]) == (422, True)
    assert shop.get("/v1/items/a").json() == before


def test_clients_that_share_pictures_and_keys_leave_every_item_whole(shop):
    def churn(seed):
        pick = random.Random(seed).choice
        for _ in range(12):
            put(shop, pick("abc"), pick([CAT, CUP]))
            assert shop.delete(f"/v1/items/{pick('abc')}").status_code in (204, 404)
        put(shop, f"last {seed}", pick([CAT, CUP]))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(churn, range(8)))
    for found in results(shop):
        assert shop.get(f"/v1/photos/{found['id']}/file").content in (CAT, CUP)
    assert len(keys(shop, words="last")) == 8


def test_only_a_thumbnail_is_kept_yet_outlives_the_cache_a_move_and_an_encoder(
    quick, tiny, tmp_path
):
    with serving(quick.directory) as client:
        url = f"/v1/photos/{put(client, 'a', CUP, {'keep_original': False})['id']}"
        put(client, "b", CAT)
        thumbnail = client.get(f"{url}/thumbnail").content
    assert not [
        path for path in quick.directory.rglob("*") if path.is_file() and path.read_bytes() == CUP
    ]
    quick.catalog.close()
    moved = quick.directory.rename(tmp_path / "moved")
    shutil.rmtree(moved / "cache")
    assert answer(moved, "check")["problems"] == []
    with serving(moved) as client:
        assert client.get(f"{url}/thumbnail").content == thumbnail
        assert "Only this photo's thumbnail" in client.get(f"{url}/file").json()["detail"]
        assert answer(moved, "index", "--encoder", tiny / "naflex")["embedded"] == 2
        assert keys(client, q="a cup") == ["a", "b"]


def test_after_kills_during_writes_every_acknowledged_item_is_there(quick):
    small, numbers, acknowledged = photo("chelsea").resize((90, 60)), itertools.count(), {}

    def write(client):
        with suppress(httpx.TransportError):
            while True:
                picture = jpeg(small.rotate((number := next(numbers)) / 3, fillcolor="red"))
                put(client, number, picture, number=number)
                acknowledged[number] = picture

    for pause in (1.5, 1.9, 1.2):
        with serving(quick.directory) as client, ThreadPoolExecutor(8) as threads:
            writers = [threads.submit(write, client) for _ in range(8)]
            before = len(acknowledged)
            eventually(lambda before=before: len(acknowledged) > before)
            time.sleep(pause - 1)
            client.server.kill()
        assert [writer.result() for writer in writers] == [None] * 8
    with serving(quick.directory) as client:
        for number, picture in acknowledged.items():
            (found,) = results(client, q="a cat", where=f"number:{number}")
            assert client.get(f"/v1/photos/{found['id']}/file").content == picture
    assert answer(quick.directory, "check")["problems"] == []
