"""Two tenants and a family in one library. Every route of the OpenAPI document is walked."""

import hashlib
import json
import re
import time
from types import SimpleNamespace

import pytest

from indexer.library import Library
from service.settings import Settings
from tests.support.edits import jpeg
from tests.support.running import (
    answer,
    eventually,
    finished,
    refusal,
    serving,
    use_encoder,
    wait_until_idle,
)
from tests.support.samples import photo

SHARED, OURS, THEIRS, FAMILY = (
    jpeg(photo(name).resize((300, 200))) for name in ("chelsea", "coffee", "rocket", "astronaut")
)
SIDECAR = {
    "photoTakenTime": {"timestamp": "1563105600"},
    "geoData": {"latitude": 38.71, "longitude": -9.14},
    "description": "Grandma",
}
UNKNOWN_ID = "0" * 64


def id_of(content):
    return hashlib.sha256(content).hexdigest()


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def new_token(client, **scope):
    made = client.post("/v1/tokens", json={"name": "test", **scope}).raise_for_status().json()
    return bearing(made["token"])


def put(client, key, picture, headers=None, **metadata):
    form = {"files": {"file": picture}, "data": {"metadata": json.dumps(metadata)}}
    return client.put(f"/v1/items/{key}", headers=headers, **form)


def put_batch(client, listed, headers=None):
    files = [("files", ("x.jpg", THEIRS))] * len(listed)
    return client.post(
        "/v1/items", files=files, data={"items": json.dumps(listed)}, headers=headers
    )


def routes_of(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [f"{method.upper()} {path}" for path in paths for method in paths[path]]


SEARCHES = [
    {},
    {"k": 1, "offset": 1},
    {"where": ["tenant:b"]},
    {"where": ["tenant!=a"]},
    {"where": ["launch:secret"]},
    {"where": ["lunch:secret"]},
    {"where": ["price>0"], "group_by": "launch"},
    {"words": "grandma"},
    {"words": "secret"},
    {"words": "private"},
    {"words": "mug"},
    {"place": "Portugal"},
    {"near": "38.71,-9.14"},
    {"taken_from": "2019"},
    {"camera": "a"},
    {"format": "JPEG"},
    {"folder": "/"},
    {"order": "oldest"},
]
SENTENCES = ["a cat", "Grandma in Portugal", "secret", "July 2019", "private x"]
TERMS = [
    *({"photo": id_of(content)} for content in (SHARED, THEIRS, FAMILY)),
    *({"item": key} for key in ("a/mug", "a/theirs", "b/cat")),
    *({"text": text} for text in SENTENCES),
]
PICTURES = [{"files": {"file": content}} for content in (SHARED, OURS, THEIRS, FAMILY)]
FILTERS = [search for search in SEARCHES if not {"k", "order", "group_by"} & set(search)]
# What is sent to each route that a token may read. Any other route must refuse every token.
READS = {
    "GET /health": [{}],
    "GET /v1/search": [{"params": asked} for asked in (*SEARCHES, *({"q": q} for q in SENTENCES))],
    "POST /v1/search": [{"json": asked} for asked in (*SEARCHES, *({"terms": [t]} for t in TERMS))],
    "POST /v1/search/batch": [{"json": {"searches": [{}, {"terms": [term]}]}} for term in TERMS],
    "POST /v1/search/image": PICTURES,
    "POST /v1/duplicates/lookup": PICTURES,
    "GET /v1/duplicates": [{}, *({"params": {name: "/"}} for name in ("folder", "prefer"))],
    "GET /v1/facets": [{"params": {**asked, "field": ["tenant", "launch"]}} for asked in FILTERS],
    "GET /v1/photos/{id}": [{}],
    "GET /v1/photos/{id}/similar": [{}],
    "GET /v1/photos/{id}/thumbnail": [{}],
    "GET /v1/items": [{}, {"params": {"where": "tenant:b"}}, {"params": {"where": "lunch:x"}}],
    "GET /v1/items/{key}": [{}],
    "GET /v1/jobs": [{}],
    "GET /v1/jobs/{id}": [{}],
}
WRITES = {
    "PUT /v1/items/{key}",
    "PATCH /v1/items/{key}",
    "DELETE /v1/items/{key}",
    "POST /v1/items",
    "DELETE /v1/items",
    "POST /v1/jobs/{id}/cancel",
}
IN_PATH = {
    "/v1/photos/{id}": [*map(id_of, (SHARED, OURS, THEIRS, FAMILY)), UNKNOWN_ID],
    "/v1/items/{key}": ["a/mug", "a/theirs", "a/none", "b/cat", "b/none"],
    "/v1/jobs/{id}": list(map(str, range(1, 15))),
}


def all_that_is_seen(client, headers):
    seen = {}
    for route, requests in READS.items():
        method, path = route.split()
        start = next((start for start in IN_PATH if path.startswith(start)), None)
        for value in IN_PATH.get(start, [""]):
            url = re.sub("{.*?}", value, path)
            for number, sent in enumerate(requests):
                response = client.request(method, url, headers=headers, **sent)
                body = re.sub(rb'\?signer=[^"]*', b"", response.content)
                seen[method, url, number] = response.status_code, body
    return seen


@pytest.fixture(scope="module")
def shops(tmp_path_factory, database, tiny):
    """What tenant a saw while it was alone, and the library after the others have moved in."""
    home = tmp_path_factory.mktemp("tenants")
    (family := home / "private").mkdir()
    with Library(home / "library", Settings().cache, database_url=database()) as library:
        use_encoder(library, tiny / "clip")
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("LIKENESS_TOKEN", "owner")
        environment.setenv("LIKENESS_READ_TOKEN", "public")
        with serving(library.directory, family, "--no-watch") as client:
            environment.undo()
            client.headers.update(bearing("owner"))
            a, b = (
                new_token(client, access="write", where=[f"tenant:{name}"], key_prefix=f"{name}/")
                for name in "ab"
            )
            visitor = new_token(client, where=["tenant:a"])
            put(client, "a/cat", SHARED, a, tenant="a", price=5).raise_for_status()
            put(client, "a/mug", OURS, a, tenant="a", price=9).raise_for_status()
            wait_until_idle(client)
            alone = [all_that_is_seen(client, headers) for headers in (a, visitor)]

            for name, content in {"x": SHARED, "y": FAMILY}.items():
                (family / f"{name}.jpg").write_bytes(content)
                (family / f"{name}.jpg.json").write_text(json.dumps(SIDECAR))
            finished(client, client.post("/v1/scans"))
            put(client, "b/cat", SHARED, b, tenant="b", launch="secret").raise_for_status()
            put(client, "a/theirs", THEIRS, tenant="b", price=1).raise_for_status()
            listed = [{"key": "b/rocket", "metadata": {"tenant": "b"}}]
            their_job = finished(client, put_batch(client, listed, b))
            wait_until_idle(client)
            yield SimpleNamespace(
                client=client,
                a=a,
                visitor=visitor,
                alone=alone,
                their_job=their_job,
                home=home,
                family=family,
                directory=library.directory,
            )


def test_what_a_tenant_sees_does_not_depend_on_anything_else_in_the_library(shops):
    for headers, alone in zip((shops.a, shops.visitor), shops.alone, strict=True):
        now = all_that_is_seen(shops.client, headers)
        assert {asked: now[asked] for asked in now if now[asked] != alone[asked]} == {}
        assert not any(bytes(shops.home) in body for _, body in now.values())
        assert all(status < 500 for status, _ in now.values())
    answered = {
        (method, url) for (method, url, _), (status, _) in shops.alone[0].items() if status == 200
    }
    assert len(answered) >= len(READS)


def test_every_other_route_refuses_every_token(shops):
    client, routes = shops.client, routes_of(shops.client)
    assert set(READS) | WRITES <= set(routes)
    for route in set(routes) - set(READS):
        method, url = re.sub("{.*?}", id_of(SHARED), route).split()
        for headers in (bearing("public"), shops.visitor, *[shops.a] * (route not in WRITES)):
            assert client.request(method, url, headers=headers).status_code == 403, route


def test_no_route_ignores_a_parameter(shops):
    for route in routes_of(shops.client):
        method, url = re.sub("{.*?}", "1", route).split()
        response = shops.client.request(method, url, params={"tenant": "a"})
        assert (response.status_code, "'tenant'" in response.text) == (422, True), route


def test_a_token_sees_items_and_none_of_the_owners_facts(shops):
    results = shops.client.get("/v1/search", headers=bearing("public")).json()["results"]
    assert {result["id"] for result in results} == set(map(id_of, (SHARED, OURS, THEIRS)))
    shown = {name for result in results for name in result if result[name] not in (None, [])}
    assert shown - {"media"} == {"id", "width", "height", "items", "item_count", "thumbnail_url"}


def test_a_folders_token_sees_its_photos_and_nothing_said_of_them(shops):
    client, gallery = shops.client, new_token(shops.client, folder=str(shops.family))
    found = client.get("/v1/search?q=a cat", headers=gallery)
    assert {result["id"] for result in found.json()["results"]} == {id_of(SHARED), id_of(FAMILY)}
    assert not re.search("private|Grandma|Portugal|2019-|tenant", found.text)
    for headers in (gallery, bearing("public")):
        for asked, (_, body) in all_that_is_seen(client, headers).items():
            is_picture = asked[1].endswith("/thumbnail")
            assert is_picture or not re.search(rb"Lisbon|38\.71|2019-07|\.jpg|JPEG", body), asked
    assert client.get("/v1/search?words=grandma", headers=gallery).json()["results"] == []
    assert client.get("/v1/search?taken_from=2019", headers=gallery).status_code == 403
    assert client.post("/v1/tokens", json={"name": "x", "folder": "/nowhere"}).status_code == 422


def test_the_owners_where_shows_only_that_tenants_files_and_their_facts(shops):
    def cat(**asked):
        results = shops.client.get("/v1/search", params=asked).json()["results"]
        return next((result for result in results if result["id"] == id_of(SHARED)), None)

    assert (cat()["taken_at"][:7], cat()["words"]) == ("2019-07", ["Grandma"])
    assert [cat(where="tenant:a")[fact] for fact in ("taken_at", "position")] == [None, None]
    for asked in ({"taken_from": "2019"}, {"place": "Portugal"}, {"near": "38.71,-9.14"}):
        assert (cat(**asked)["path_count"], cat(**asked, where="tenant:a")) == (1, None)
    facets = shops.client.get("/v1/facets?where=tenant:a&field=tenant").json()
    assert (facets["total"], facets["places"]) == (2, [])
    assert facets["fields"] == {"tenant": [{"value": "a", "items": 2}]}


def test_a_field_that_no_item_has_is_explained_within_the_scope(shops):
    def search(*where):
        return shops.client.get("/v1/search", params={"where": where})

    misspelt, absent = search("tenant:a", "prise<9"), search("tenant:a", "launch:secret")
    assert (misspelt.status_code, "Did you mean 'price'" in misspelt.text) == (422, True)
    assert absent.json()["warnings"] == [
        "No item here has the field 'launch'. The fields are: price, tenant."
    ]
    assert search("tenant:a", "price>100").json()["warnings"] == []
    assert "tenant=A|B" in search("tenant:a", "tenant:b").text


def test_a_writing_token_changes_nothing_outside_its_scope(shops):
    client, a = shops.client, shops.a
    before = client.get("/v1/items").json()
    refused = [
        *(put(client, key, OURS, a, tenant="a") for key in ("b/cat", "b/none", "a/theirs")),
        *(put(client, "a/new", OURS, a, tenant=value) for value in ("b", ["a", "b"], [], None)),
        *(client.patch("/v1/items/a/mug", json={"Tenant": to}, headers=a) for to in ("b", None)),
        *(client.patch(f"/v1/items/b/{key}", json={}, headers=a) for key in ("cat", "none")),
        *(client.delete(f"/v1/items/b/{key}", headers=a) for key in ("cat", "none")),
        put_batch(client, [{"key": "a/new", "metadata": {"tenant": "a"}}, {"key": "a/2"}], a),
        put_batch(client, [{"key": "b/cat", "metadata": {"tenant": "a"}}], a),
        put_batch(client, [{"key": "a/theirs", "metadata": {"tenant": "a"}}], a),
    ]
    assert [response.status_code for response in refused] == [403] * len(refused)
    unseen = [
        client.patch("/v1/items/a/theirs", json={"tenant": "a"}, headers=a),
        client.delete("/v1/items/a/theirs", headers=a),
        client.post(f"/v1/jobs/{shops.their_job['id']}/cancel", headers=a),
    ]
    assert [response.status_code for response in unseen] == [404] * 3
    assert client.get("/v1/items").json() == before
    unbounded = {"name": "x", "access": "write", "where": ["tenant:a"]}
    assert "key_prefix" in client.post("/v1/tokens", json=unbounded).json()["detail"]


def test_a_tenant_lists_and_deletes_its_own_items_and_leaves_a_hidden_photo_hidden(shops):
    client = shops.client
    c = new_token(client, access="write", where=["tenant:c"], key_prefix="c/")
    before, family_url = client.get("/v1/items").json(), f"/v1/photos/{id_of(FAMILY)}"
    client.delete(family_url).raise_for_status()
    put(client, "c/0", FAMILY, c, tenant="c", price=1).raise_for_status()
    assert client.get(family_url).status_code == 404
    listed = [{"key": f"c/{n}", "metadata": {"tenant": "c", "price": n}} for n in (1, 2, 3)]
    batch = finished(client, put_batch(client, listed, c))

    first = client.get("/v1/items?k=3", headers=c).json()
    last = client.get("/v1/items", params={"after": first["next"]}, headers=c).json()
    assert [item["key"] for item in first["items"] + last["items"]] == ["c/0", "c/1", "c/2", "c/3"]
    assert (first["total"], last["total"], last["next"]) == (4, 4, None)

    assert client.delete("/v1/items", headers=c).status_code == 422
    waiting = put_batch(client, [{"key": "c/4", "metadata": {"tenant": "c", "price": 4}}], c)
    deletion = finished(client, client.delete("/v1/items?where=price>0", headers=c))
    finished(client, waiting)
    assert (deletion["state"], deletion["total"]) == ("done", 5)
    own_jobs = [job["id"] for job in client.get("/v1/jobs", headers=c).json()["jobs"]]
    assert own_jobs == [deletion["id"], waiting.json()["id"], batch["id"]]
    client.post(f"{family_url}/restore").raise_for_status()
    assert client.get("/v1/items").json() == before


def test_duplicate_groups_keep_to_a_where_and_show_a_token_no_files(shops):
    client, d = shops.client, new_token(shops.client, where=["tenant:d"])
    for key, side in {"d/large": 300, "d/small": 200, "e/other": 250}.items():
        put(client, key, jpeg(photo("camera").resize((side, side))), tenant=key[0])
    eventually(lambda: not client.get("/v1/duplicates").json()["pending"])
    own, asked = (
        client.get("/v1/duplicates", headers=d),
        client.get("/v1/duplicates?where=tenant:d"),
    )
    for response in (own, asked):
        (group,) = response.json()["groups"]
        assert [member["items"][0]["key"] for member in group["photos"]] == ["d/large", "d/small"]
        assert group["redundant_paths"] == []
    assert (str(shops.home) in own.text, str(shops.home) in asked.text) == (False, True)
    assert client.get("/v1/duplicates?where=tenant:e").json()["groups"] == []
    finished(client, client.delete("/v1/items?where=tenant=d|e"))


def test_a_thumbnails_url_needs_no_token_and_opens_nothing_else(shops):
    client = shops.client
    made = answer(shops.directory, "tokens", "create", "shop b", "--where", "tenant:b")
    found = client.get("/v1/search", headers=bearing(made["token"])).json()["results"][0]
    url, image = found["thumbnail_url"], {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}

    def load(url):
        return client.get(url, headers={**image, "Authorization": ""})

    assert load(url).headers["cross-origin-resource-policy"] == "cross-origin"
    assert load(url).content == client.get(url.partition("?")[0]).content
    expires = int(re.search(r"expires=(\d+)", url)[1])
    assert expires < time.time() + 7201
    for old, new in {
        "thumbnail": "preview",
        found["id"]: id_of(FAMILY),
        made["id"]: "owner",
        str(expires): str(expires + 1),
    }.items():
        assert load(url.replace(old, new)).status_code == 403

    listed = client.get("/v1/tokens")
    assert (made["id"] in listed.text, made["token"] in listed.text) == (True, False)
    stored = b"".join(file.read_bytes() for file in shops.directory.glob("catalog.sqlite*"))
    assert made["token"].encode() not in stored
    assert client.delete(f"/v1/tokens/{made['id']}").status_code == 204
    assert load(url).status_code == 403
    assert client.get("/v1/search", headers=bearing(made["token"])).status_code == 401
    assert "no token with the id" in refusal(shops.directory, "tokens", "revoke", made["id"])
