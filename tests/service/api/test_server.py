import re
import socket
import threading

import psutil
import pytest
from fastapi.testclient import TestClient

from service.api.app import create_app
from service.settings import Settings
from tests.support.running import answer, eventually, refusal, serving, wait_until_idle
from tests.support.samples import photo, save


@pytest.mark.system
def test_it_answers_while_indexing_and_sees_another_indexers_photos(tmp_path, folder):
    for number in range(60):
        save(photo("chelsea").rotate(number), folder / f"{number}.jpg")
    save("rocket", tmp_path / "more" / "rocket.jpg")
    with serving(tmp_path / "library", folder) as client:
        early = eventually(lambda: client.get("/v1/search?q=cat&k=100").json()["results"])
        assert len(early) < 60
        children = psutil.Process(client.server.pid).children(recursive=True)
        assert 19 in [child.nice() for child in children]
        wait_until_idle(client)
        assert client.get("/v1/status").json()["photos"] == 60
        answer(tmp_path / "library", "index", tmp_path / "more")
        best = client.get("/v1/search?q=a rocket").json()["results"][0]
        assert best["path"].endswith("rocket.jpg")


def test_it_listens_on_loopback_and_loads_no_torch(client):
    server = psutil.Process(client.server.pid)
    assert {connection.laddr.ip for connection in server.net_connections()} == {"127.0.0.1"}
    assert not [mapping.path for mapping in server.memory_maps() if "libtorch" in mapping.path]


def test_health_and_search_say_when_the_model_is_not_ready(library):
    app = create_app(library, Settings(), threading.Event())
    client = TestClient(app, base_url="http://localhost")
    for url in ("/health", "/v1/search?q=cat"):
        assert (client.get(url).status_code, client.get(url).headers["retry-after"]) == (503, "2")
    assert client.get("/v1/status").json()["photos"] == 0


def test_the_docs_load_from_the_server_alone(client):
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(links) >= 2
    assert all(link.startswith("/") and client.get(link).status_code == 200 for link in links)


def test_a_port_in_use_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = refusal(tmp_path / "library", "serve", "--port", taken.getsockname()[1])
    assert "another --port" in message
