"""The features of the HTTP API, each with its limit."""

import json
import os
from collections.abc import Iterator
from itertools import count, cycle, islice
from typing import Any

import httpx

from benchmarks.feature_inputs import CAMERA, CODE, OTHERS, SCENES, VIDEOS, Case, Row, Size, copy_of
from benchmarks.places import DATA
from tests.support.running import eventually, finished, serving, wait_until_idle

_THINGS = "people grass water cars snow trees dogs boats clouds".split()
_FIELDS = ["tenth", "shop", "price"]


class _Api:
    def __init__(self, client: httpx.Client) -> None:
        self.client = client
        self.pictures = (file.read_bytes() for file in cycle(sorted(OTHERS.iterdir())))

    def ask(self, method: str, route: str, **options: Any) -> httpx.Response:
        return self.client.request(method, f"/v1/{route}", **options).raise_for_status()

    def get(self, route: str, **asked: object) -> httpx.Response:
        return self.ask("GET", route, params=asked)

    def post(self, route: str, **body: object) -> httpx.Response:
        return self.ask("POST", route, json=body)

    def send(self, route: str, method: str = "POST", **data: object) -> httpx.Response:
        return self.ask(method, route, files={"file": next(self.pictures)}, data=data)

    def found(self, **asked: object) -> list[dict[str, Any]]:
        """A search that finds nothing has not timed its feature."""
        if not (results := self.get("search", **asked).json()["results"]):
            raise AssertionError(f"{asked} found nothing.")
        return list(results)

    def ids_in(self, folder: object) -> Iterator[str]:
        return cycle([result["id"] for result in self.found(folder=str(folder), k=100)])

    def done(self, response: httpx.Response) -> None:
        if (job := finished(self.client, response))["state"] != "done":
            raise AssertionError(job)


def archive_rows(size: Size) -> Iterator[Row]:
    with copy_of(size.archive()) as library, serving(library, "--no-text") as client:
        wait_until_idle(client)
        for cases in (_searching, _browsing, _analysing, _changing):
            yield from (case.timed("HTTP") for case in cases(_Api(client), size))


def shop_rows(size: Size) -> Iterator[Row]:
    environment = {**os.environ, "LIKENESS_TOKEN": "owner"}
    with copy_of(size.shop()) as library, serving(library, env=environment) as client:
        client.headers["Authorization"] = "Bearer owner"
        wait_until_idle(client)
        for cases in (_listing_items, _using_tokens, _changing_items):
            yield from (case.timed("HTTP") for case in cases(_Api(client), size))


def _searching(api: _Api, size: Size) -> Iterator[Case]:
    text, ids, things = size.text, api.ids_in(SCENES), iter(_THINGS)
    year = api.found(k=1)[0]["taken_at"][:4]

    def composed() -> object:
        terms = [{"photo": next(ids)}, {"text": text()}, {"text": text(), "weight": -0.5}]
        return api.post("search", terms=terms)

    def batch() -> object:
        return api.post("search/batch", searches=[{"terms": [{"text": q}]} for q in size.texts()])

    yield Case("Search by sentence", lambda: api.found(q=text()), 100, 9)
    yield Case("The same, `plain`", lambda: api.found(q=text(), plain=True), 100, 9)
    yield Case("The same, 1,000 results", lambda: api.found(q=text(), k=1000), 300)
    yield Case("The same, from result 5,000", lambda: api.get("search", q=text(), offset=5000), 300)
    yield Case("Filtered", lambda: api.found(q=text(), shape="portrait", format="jpeg"), 100, 9)
    yield Case("`only_matches`", lambda: api.get("search", q=text(), only_matches=True), 100, 9)
    yield Case("`min_score`", lambda: api.get("search", q=text(), min_score=0.1), 100, 9)
    yield Case("A sentence with a year", lambda: api.found(q=f"{text()} in {year}"), 100, 9)
    yield Case(
        "With a country and a season", lambda: api.found(q=f"{text()} in Italy in summer"), 100, 9
    )
    yield Case("A year alone", lambda: api.found(q=year), 100)
    yield Case("`without` a thing", lambda: api.found(q=f"{text()} without {next(things)}"), 100, 9)
    yield Case("A code that a picture shows", lambda: api.found(q=CODE), 100)
    yield Case("The `text` filter", lambda: api.found(text="total"), 100)
    yield Case("Videos and their moments", lambda: api.found(q=text(), media="video"), 100, 9)
    yield Case("Suggestions", lambda: api.get("suggestions", q=f"{text()} in sa"), 100, 9)
    yield Case("Composed, of three", composed, 300)
    yield Case("A batch of N", batch, 50 * size.many + 50, 3)
    yield Case("By picture, the first time", lambda: api.send("search/image"), 1000, 1)
    yield Case("By picture", lambda: api.send("search/image"), 300)
    yield Case("Similar", lambda: api.get(f"photos/{next(ids)}/similar"), 100, 9)
    yield Case("By words", lambda: api.found(words="scenes png"), 100, 9)


def _browsing(api: _Api, size: Size) -> Iterator[Case]:
    ids, video, moments = api.ids_in(SCENES), next(api.ids_in(VIDEOS)), count()
    years = cycle(api.get("timeline/years").json()["years"])
    receipt, large = api.found(text=CODE)[0]["id"], api.ids_in(CAMERA)

    def download() -> object:
        url = api.post("downloads", photos=list(islice(ids, size.many))).json()["url"]
        return api.client.get(url).raise_for_status()

    def played() -> object:
        return api.ask("GET", f"photos/{video}/file", headers={"Range": "bytes=100000-400000"})

    yield Case("Newest", lambda: api.found(k=100), 100, 9)
    yield Case("Oldest", lambda: api.found(k=100, order="oldest"), 100, 9)
    yield Case("The timeline's years", lambda: api.get("timeline/years"), 100)
    yield Case("The same, filtered", lambda: api.get("timeline/years", shape="portrait"), 100)
    yield Case(
        "The timeline at a year",
        lambda: api.get("timeline", start=next(years), k=100, before=50),
        100,
    )
    yield Case("Facets, the first time", lambda: api.get("facets"), 500, 1)
    yield Case("Facets", lambda: api.get("facets"), 300, 3)
    yield Case("Status", lambda: api.get("status"), 100, 9)
    yield Case("A photo's details and text", lambda: api.get(f"photos/{receipt}"), 100)
    yield Case("Thumbnail", lambda: api.get(f"photos/{next(ids)}/thumbnail"), 10, 30)
    yield Case(
        "A video's frame",
        lambda: api.get(f"photos/{video}/thumbnail", moment=next(moments)),
        10,
        30,
    )
    yield Case("A range of a video", played, 100)
    yield Case("Preview of a camera photo", lambda: api.get(f"photos/{next(large)}/preview"), 300)
    yield Case("The same, at full size", lambda: api.get(f"photos/{next(large)}/full-size"), 1000)
    yield Case("Download N as a ZIP", download, 10 * size.many + 100, 3)


def _analysing(api: _Api, size: Size) -> Iterator[Case]:
    ids, many = api.ids_in(SCENES), size.many

    def evaluation() -> object:
        """The labels are wrong, so each query is read as deep as any is."""
        queries = [{"text": text, "relevant": [next(ids)]} for text in size.texts()]
        return api.post("evaluations", queries=queries)

    yield Case("Duplicate lookup", lambda: api.send("duplicates/lookup"), 600)
    yield Case("Duplicate report", lambda: api.get("duplicates"), 1000, 3)
    yield Case("The same, as CSV", lambda: api.get("duplicates.csv"), 1000, 3)
    yield Case(
        "Classify, N labels", lambda: api.send("classify", labels=size.texts()), 50 * many + 300, 3
    )
    yield Case(
        "Embed N texts", lambda: api.post("embeddings", input=size.texts()), 50 * many + 50, 3
    )
    yield Case("Evaluate N queries", evaluation, 100 * many, 1)


def _changing(api: _Api, size: Size) -> Iterator[Case]:
    to_hide, to_restore = api.ids_in(SCENES), api.ids_in(SCENES)

    def upload() -> None:
        files = [("files", next(api.pictures)) for _ in range(size.many)]
        api.done(api.ask("POST", "photos", files=files))

    def upload_video() -> None:
        video = DATA / "videos/mapillary_tools/sample-5s.mp4"
        api.done(api.ask("POST", "photos", files={"files": (video.name, video.read_bytes())}))

    yield Case("Hide a photo", lambda: api.ask("POST", f"photos/{next(to_hide)}/hide"), 100)
    yield Case("List the hidden", lambda: api.get("hidden"), 100)
    yield Case("Restore one", lambda: api.ask("POST", f"photos/{next(to_restore)}/restore"), 100)
    yield Case("Upload N, until searchable", upload, 200 * size.many + 3000, 1)
    yield Case("Upload a video of 5 s, until searchable", upload_video, 5000, 1)


def _listing_items(api: _Api, size: Size) -> Iterator[Case]:
    text, shops = size.text, count()

    def facets(**asked: object) -> object:
        return api.get("facets", field=_FIELDS, q=text(), **asked)

    yield Case("Items: a total and three facets, the first time", facets, 500, 1)
    yield Case("Items: a total and three facets", facets, 100)
    yield Case(
        "The same, under a new `where`", lambda: facets(where=f"price<{500 + next(shops)}"), 100
    )
    yield Case("The same, of the matches only", lambda: facets(only_matches=True), 300)
    yield Case("Search with `where`", lambda: api.found(q=text(), where=f"shop:{next(shops)}"), 100)
    yield Case(
        "The same, with `!=`", lambda: api.found(q=text(), where=f"shop!={next(shops)}"), 100
    )
    yield Case("Search with `group_by`", lambda: api.found(q=text(), group_by="product"), 100)
    yield Case("An item's key in the box", lambda: api.found(q=f"sku-{next(shops) + 500}"), 100)
    yield Case("List 100 items", lambda: api.get("items", k=100, after=f"sku-{next(shops)}"), 100)
    yield Case(
        "The same, where half pass",
        lambda: api.get("items", k=100, where=f"price<{500 + next(shops)}"),
        100,
    )


def _using_tokens(api: _Api, size: Size) -> Iterator[Case]:
    tokens: list[dict[str, str]] = []

    def create() -> None:
        where = [f"shop:{len(tokens)}"]
        tokens.append(api.post("tokens", name=where[0], where=where).json())

    def as_tenant(route: str, **asked: object) -> object:
        tokens.append(token := tokens.pop(0))
        headers = {"Authorization": f"Bearer {token['token']}"}
        return api.ask("GET", route, params=asked, headers=headers)

    yield Case("Create a token", create, 100)
    yield Case("List the tokens", lambda: api.get("tokens"), 100)
    yield Case("Search with a token", lambda: as_tenant("search", q=size.text()), 100)
    yield Case("Facets with a token", lambda: as_tenant("facets", field=_FIELDS), 100)
    yield Case("List items with a token", lambda: as_tenant("items", k=100), 100)
    yield Case("Revoke a token", lambda: api.ask("DELETE", f"tokens/{tokens.pop()['id']}"), 100)


def _changing_items(api: _Api, size: Size) -> Iterator[Case]:
    keys = count()

    def put() -> object:
        return api.send(f"items/new-{next(keys)}", "PUT", metadata='{"new": true}')

    def put_batch() -> None:
        listed = json.dumps([{"key": f"new-{next(keys)}"} for _ in range(size.many)])
        files = [("files", next(api.pictures)) for _ in range(size.many)]
        api.done(api.ask("POST", "items", files=files, data={"items": listed}))

    def delete_a_tenth() -> None:
        api.done(api.ask("DELETE", "items", params={"where": "tenth:3"}))
        eventually(lambda: not api.get("items", where="tenth:3").json()["total"], 1)

    yield Case("Put an item", put, 300)
    token = api.post("tokens", name="new", where=["new:true"]).json()["token"]
    found = api.ask("GET", "search", headers={"Authorization": f"Bearer {token}"})
    signed = found.json()["results"][0]["thumbnail_url"]
    with httpx.Client(base_url=api.client.base_url, trust_env=False) as stranger:
        yield Case(
            "A thumbnail by its signed URL", lambda: stranger.get(signed).raise_for_status(), 10, 30
        )
    yield Case(
        "Patch an item", lambda: api.ask("PATCH", "items/new-0", json={"n": next(keys)}), 100
    )
    yield Case("Delete an item", lambda: api.ask("DELETE", f"items/sku-{next(keys)}"), 100)
    yield Case("Put N items, until searchable", put_batch, 200 * size.many + 3000, 1)
    yield Case("Delete a tenth of the items, until gone", delete_a_tenth, 3000 + size.items / 10, 1)
