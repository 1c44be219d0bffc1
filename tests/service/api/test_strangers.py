import http.client
import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.edits import jpeg
from tests.support.running import LIKENESS, answer, index, serving
from tests.support.samples import photo, save


def test_with_a_token_every_route_but_health_needs_it(quick, client, monkeypatch):
    paths = client.get("/openapi.json").json()["paths"]
    routes = [(method, re.sub("{.*?}", "1", path)) for path in paths for method in paths[path]]
    monkeypatch.setenv("LIKENESS_TOKEN", "sesame")
    with serving(quick.directory) as locked:
        for headers in ({}, {"Authorization": "Bearer sesam"}, {"Cookie": "likeness=sesame"}):
            open_to = {
                url
                for method, url in routes
                if locked.request(method, url, headers=headers).status_code != 401
            }
            assert open_to == {"/health"}
        assert locked.get("/v1/status?token=sesame").status_code == 401
        session = locked.post("/v1/session", headers={"Authorization": "Bearer sesame"})
        assert "HttpOnly" in session.headers["set-cookie"]
        assert locked.get("/v1/status").status_code == 200


def test_a_server_with_no_token_holds_a_new_one_to_its_scope_and_says_that_it_is_open(client):
    made = client.post("/v1/tokens", json={"name": "a", "where": ["tenant:a"]}).json()

    def search(authorization):
        return client.get("/v1/search", headers={"Authorization": authorization})

    try:
        assert "Restart it" in made["warnings"][0]
        assert search(f"Bearer {made['token']}").json()["results"] == []
        for mistaken in ("{}", "Token {}", 'Bearer "{}"'):
            assert search(mistaken.format(made["token"])).status_code == 401
    finally:
        client.delete(f"/v1/tokens/{made['id']}").raise_for_status()
    assert search(f"Bearer {made['token']}").status_code == 401


@pytest.mark.system
def test_beyond_loopback_a_token_is_made_kept_and_printed(quick):
    """In a network namespace that has only loopback, so that nothing is really exposed."""
    script = 'ip link set lo up && exec timeout 6 "$0" serve --host 0.0.0.0 --library "$1"'
    line = ["unshare", "--map-root-user", "--net", "sh", "-c", script, LIKENESS, quick.directory]
    logs = [subprocess.run(line, capture_output=True, text=True).stderr for _ in range(2)]
    token = quick.directory / "token"
    assert all(f"need the token {token.read_text()}\n" in log for log in logs)
    assert token.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("url", "size"),
    [("/v1/search/image", 2**29), ("/v1/photos", 2**32), ("/v1/evaluations", 2**25)],
)
def test_a_body_past_the_limit_is_refused_before_it_is_sent(client, url, size):
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=5)
    kind = "application/json" if "eval" in url else "multipart/form-data; boundary=x"
    connection.request("POST", url, headers={"Content-Length": str(size), "Content-Type": kind})
    response = connection.getresponse()
    assert (response.status, response.headers["content-type"]) == (413, "application/problem+json")
    assert b"limit" in response.read()
    connection.close()


def test_too_many_files_are_refused_and_none_is_stored(client, indexed):
    response = client.post("/v1/photos", files=[("files", ("a.jpg", b"x"))] * 1001)
    assert (response.status_code in (400, 413), "1000" in response.json()["detail"]) == (True, True)
    assert not any(indexed.directory.glob("originals/*"))


def test_metrics_count_by_route_and_hold_no_query(client):
    client.get("/v1/search?q=private words")
    text = client.get("/metrics").text
    assert "likeness_photos 8.0" in text
    assert 'likeness_requests_total{method="GET",route="/v1/search",status="200"}' in text
    assert "private" not in text


@pytest.mark.system
def test_schemathesis_finds_no_server_error(quick, album, tmp_path):
    index(quick, album)
    with serving(quick.directory) as client:
        line = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{client.base_url}/openapi.json",
        ]
        line += ["--checks", "not_a_server_error", "--seed", "1", "--max-examples", "25"]
        done = subprocess.run(
            [*line, "--phases", "examples,coverage,fuzzing"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert done.returncode == 0, done.stdout[-6000:]


@pytest.mark.system
def test_32_clients_during_indexing_get_no_server_error_and_memory_stays_flat(quick, folder):
    small = photo("chelsea").resize((120, 80))
    for number in range(1500):
        save(small.rotate(number / 5), folder / f"{number}.jpg")

    def visit(seed):
        source, statuses, end = random.Random(seed), Counter(), time.monotonic() + 12
        with httpx.Client(base_url=client.base_url, timeout=60, trust_env=False) as own:
            while time.monotonic() < end:
                picture = jpeg(small.rotate(source.randrange(50), fillcolor="red"))
                found = own.get("/v1/search", params={"q": f"cat {source.randrange(99)}"})
                some = source.choice(found.json().get("results") or [{"id": "none"}])["id"]
                for response in (
                    found,
                    own.post("/v1/photos", files={"files": picture}),
                    own.post("/v1/search/image", files={"file": picture}),
                    own.get(f"/v1/photos/{some}/thumbnail"),
                    own.delete(f"/v1/photos/{some}"),
                ):
                    statuses[response.status_code, "retry-after" in response.headers] += 1
        return statuses

    with serving(quick.directory, folder) as client, ThreadPoolExecutor(32) as threads:
        statuses, memory = Counter(), []
        for turn in range(3):
            statuses += sum(threads.map(visit, range(32 * turn, 32 * turn + 32)), Counter())
            memory.append(psutil.Process(client.server.pid).memory_info().rss)
        assert {status for status in statuses if status[0] >= 500} <= {(503, True)}
        assert min(statuses[200, False], statuses[202, False], statuses[204, False]) > 0
        assert memory[-1] < memory[0] * 1.1
    assert answer(quick.directory, "check")["problems"] == []


def test_a_picture_may_be_larger_than_json_may(client):
    padded = jpeg(photo("chelsea")) + b"tail" * 5_000_000
    assert client.post("/v1/search/image", files={"file": padded}).status_code == 200


def test_an_endless_body_is_cut_off_at_the_limit_and_not_kept_in_memory(client):
    server = psutil.Process(client.server.pid)
    before, start = server.memory_info().rss, time.monotonic()
    body = (b" " * 2**20 for _ in range(400))
    response = client.post(
        "/v1/evaluations", content=body, headers={"Content-Type": "application/json"}
    )
    assert (response.status_code, "limit" in response.json()["detail"]) == (413, True)
    assert server.memory_info().rss - before < 100 * 2**20
    assert time.monotonic() - start < 30
