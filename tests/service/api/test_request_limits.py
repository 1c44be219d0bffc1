"""Bodies that are large, many, stalled or misplaced, on a server with few file descriptors."""

import io
import json
import socket
import time

import psutil
import pytest

from indexer.library import Library
from service.api.request_limits import LARGEST_FILE, check_json_size
from service.settings import Settings
from tests.support.edits import jpeg
from tests.support.running import LIKENESS, finished, serving, use_encoder
from tests.support.samples import photo

CAT = jpeg(photo("chelsea").resize((90, 60)))
FEW_FILES = ("sh", "-c", 'ulimit -n 128 && LIKENESS_STALL_SECONDS=1.5 exec "$0" "$@"', LIKENESS)


@pytest.fixture(scope="module")
def server(tmp_path_factory, database, tiny):
    directory = tmp_path_factory.mktemp("limits") / "library"
    with Library(directory, Settings().cache, database_url=database()) as library:
        use_encoder(library, tiny / "clip")
    with serving(directory, program=FEW_FILES) as client:
        yield client


def test_an_upload_may_have_more_large_files_than_the_server_may_open(server):
    padded = [CAT + bytes([number % 3]) * (2**20 + number % 3) for number in range(130)]
    files = [("files", (f"{number}.jpg", content)) for number, content in enumerate(padded)]
    job = finished(server, server.post("/v1/photos", files=files))
    assert (job["state"], job["failed"], len(job["files"])) == ("done", [], 130)
    for file, content in list(zip(job["files"], padded, strict=True))[-3:]:
        assert server.get(f"/v1/photos/{file['id']}/file").content == content


@pytest.mark.system
@pytest.mark.parametrize(
    ("route", "field", "more"),
    [
        ("PUT /v1/items/large", "file", {"metadata": '{"size": "large"}'}),
        ("POST /v1/search/image", "file", {}),
        ("POST /v1/duplicates/lookup", "file", {}),
        ("POST /v1/classify", "file", {"labels": ["a cat", "a dog"]}),
        ("POST /v1/photos", "files", {}),
        ("POST /v1/items", "files", {"items": '[{"key": "larger"}]'}),
    ],
)
def test_every_route_takes_a_file_of_exactly_the_limit_and_no_more(server, route, field, more):
    def send(size):
        file = ("large.jpg", io.BytesIO(CAT.ljust(size, b"x")))
        return server.request(*route.split(), files={field: file}, data=more)

    assert send(LARGEST_FILE).status_code in (200, 202)
    refused = send(LARGEST_FILE + 1)
    assert (refused.status_code, "large.jpg is over" in refused.text) == (413, True)


def test_a_body_of_empty_terms_is_refused_before_it_is_parsed(server):
    process, body = psutil.Process(server.server.pid), b'{"terms":[' + b"{}," * 5_000_000 + b"{}]}"
    before = process.memory_info().rss
    for method, url in (("POST", "/v1/search"), ("PATCH", "/v1/items/a"), ("POST", "/v1/scans")):
        headers = {"Content-Type": "application/json"}
        response = server.request(method, url, content=body, headers=headers)
        assert (response.status_code, "over the limit" in response.text) == (422, True)
    assert process.memory_info().rss - before < 150 * 2**20


def test_punctuation_inside_strings_does_not_count():
    check_json_size(json.dumps({"text": '",{[\\' * 1000}), most_pieces=3)
    with pytest.raises(Exception, match="over the limit"):
        check_json_size(json.dumps(["\\", 1, 2]), most_pieces=3)


_UPLOAD = (
    b"POST /v1/photos HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n"
    b"Content-Type: multipart/form-data; boundary=x\r\n\r\n"
    b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.jpg"\r\n\r\n'
)


def test_a_stalled_request_is_closed_and_a_slow_one_is_not(server):
    address = ("127.0.0.1", server.base_url.port)
    silent, in_headers, in_body, slow = (socket.create_connection(address, 30) for _ in range(4))
    with silent, in_headers, in_body, slow:
        in_headers.sendall(_UPLOAD[:40])
        in_body.sendall(_UPLOAD)
        slow.sendall(_UPLOAD)
        for _ in range(25):
            slow.sendall(b"x" * 2000)
            time.sleep(0.1)
        assert (silent.recv(100), in_headers.recv(100)) == (b"", b"")
        assert in_body.makefile("rb").read().startswith(b"HTTP/1.1 408")
        slow.setblocking(False)
        with pytest.raises(BlockingIOError):
            slow.recv(100)


PICTURE = {"file": ("cat.jpg", CAT)}


@pytest.mark.parametrize(
    ("route", "sent", "advice"),
    [
        ("GET /v1/search?limit=3", {}, "It takes: "),
        ("GET /v1/search?taken_form=2019", {}, "is it 'taken_from'?"),
        ("GET /v1/search?folder=/a&folder=/b", {}, "given twice"),
        ("GET /v1/search", {"json": {"where": ["tenant:a"]}}, "takes no body"),
        ("POST /v1/search?where=tenant:a", {"json": {}}, "belongs in the body"),
        ("POST /v1/search", {"json": {"q": "a cat"}}, "It takes: "),
        ("POST /v1/search", {"json": {"terms": [{"txt": "a cat"}]}}, "is it 'text'?"),
        ("POST /v1/search", {"data": {"k": "1"}}, "application/json"),
        ("POST /v1/search/image", {"files": PICTURE, "data": {"where": "a:b"}}, "URL's query"),
        ("POST /v1/search/image", {"files": {"file": (None, "cat.jpg")}}, "file=@photo.jpg"),
        ("POST /v1/search/image", {"json": {"file": "cat.jpg"}}, "multipart/form-data"),
        ("PUT /v1/items/a", {"files": {**PICTURE, "metadata": b"{}"}}, "should be text"),
        ("PUT /v1/items/a", {"files": PICTURE, "data": {"colour": "red"}}, "metadata"),
        ("POST /v1/embeddings", {"json": {"input": [[64, 9]]}}, "check_embedding_ctx_length"),
    ],
)
def test_what_would_be_ignored_is_refused_with_what_is_wanted(server, route, sent, advice):
    response = server.request(*route.split(), **sent)
    assert (response.status_code, advice in response.json()["detail"]) == (422, True), response.text
