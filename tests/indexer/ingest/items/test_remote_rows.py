"""Manifests whose files are addresses: on a web server that misbehaves, and on a real S3 server."""

import hashlib
import http.server
import io
import os
import threading

import pytest

from indexer.catalog.items import get_item
from indexer.errors import LikenessError
from indexer.ingest.items.manifest_sync import sync_manifest
from indexer.ingest.items.manifests import read_manifest
from indexer.ingest.items.writes import delete_item
from indexer.jobs.progress import JobProgress
from indexer.storage import object_stores
from tests.support.running import answer, command
from tests.support.s3_server import BUCKET, free_ports, running_s3, s3_environment
from tests.support.samples import photo


def jpeg(name):
    photo(name).save(data := io.BytesIO(), "JPEG")
    return data.getvalue()


def id_of(name):
    return hashlib.sha256(jpeg(name)).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    """`files` maps a request's target to its bytes, or to a way of failing."""

    def do_HEAD(self):
        self.server.requests.append((self.command, self.path))
        content = self.server.files.get(self.path, 404)
        if content == "hang":
            self.server.released.wait()
        elif isinstance(content, int):
            self.send_error(content)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(content) + 9 * ("short" in self.path)))
            if "untagged" not in self.path:
                self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


class WebServer(http.server.ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture
def web():
    with WebServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.released = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def sync(quick, web, folder):
    def run(*rows):
        web.requests.clear()
        lines = [row.replace(",/", f",{web.url}/", 1) for row in rows]
        (folder / "shop.csv").write_text("\n".join(["key,file,price", *lines]))
        report = sync_manifest(quick, read_manifest(folder / "shop.csv"), JobProgress())
        run.failures = {each.path.removeprefix(web.url): each.reason for each in report.failed}
        run.downloads = sorted(path for method, path in web.requests if method == "GET")
        return report.added, report.unchanged, report.missing, report.embedded

    return run


def held(library, *keys):
    with library.catalog.read() as db:
        found = [get_item(db, key) for key in keys]
    return [(photo_id, item.metadata.get("price")) for item, photo_id in found]


def kept_files(library):
    return sorted(file.name for file in library.store.items.rglob("*") if file.is_file())


def test_a_second_run_downloads_only_what_changed(quick, web, sync):
    web.files |= {"/a%20b.jpg?sig=x%2Fy": jpeg("chelsea"), "/c": jpeg("coffee")}
    cat, cup = "/a b.jpg?sig=x%2Fy", "/c"
    assert sync(f"a,{cat},1", f"b,{cat},2", f"c,{cup},3") == (3, 0, 0, 2)
    assert len(sync.downloads) == 2
    assert (sync(f"a,{cat},1", f"b,{cat},9", f"c,{cup},3"), sync.downloads) == ((1, 2, 0, 0), [])
    assert (sync(f"a,{cup},1", f"c,{cat},3"), sync.downloads) == ((2, 0, 1, 0), [])
    web.files["/c"] = jpeg("rocket")
    assert (sync(f"a,{cup},1", f"c,{cat},3"), sync.downloads) == ((1, 1, 0, 1), ["/c"])
    delete_item(quick, "a")
    assert (sync(f"a,{cup},1", f"c,{cat},3"), sync.downloads) == ((1, 1, 0, 0), ["/c"])
    assert held(quick, "a", "c") == [(id_of("rocket"), 1), (id_of("chelsea"), 3)]
    assert kept_files(quick) == sorted(
        f"{id_of(name)}.thumbnail.jpeg" for name in ("rocket", "chelsea")
    )


def test_a_file_with_no_version_is_downloaded_each_time(web, sync):
    web.files["/untagged"] = jpeg("chelsea")
    assert [sync("a,/untagged,"), sync("a,/untagged,")] == [(1, 0, 0, 1), (0, 1, 0, 0)]
    web.files["/untagged"] = jpeg("coffee")
    assert sync("a,/untagged,") == (1, 0, 0, 1)


def test_a_failing_store_costs_its_rows_and_removes_nothing(quick, web, sync, monkeypatch):
    names = ["gone", "broken", "slow", "text", "huge", "fine"]
    web.files |= {f"/{name}?secret": jpeg("chelsea") for name in names}
    sync(*(f"{name},/{name}?secret,1" for name in names))
    monkeypatch.setattr(object_stores, "_PATIENCE_SECONDS", 3)
    monkeypatch.setattr(object_stores, "_LARGEST_FILE", 2**20)
    faults = [404, 503, "hang", b"<html>", bytes(2**20 + 1), jpeg("coffee")]
    web.files |= {f"/{name}?secret": fault for name, fault in zip(names, faults, strict=True)}
    web.files["/short"] = jpeg("rocket")
    rows = [f"{name},/{name}?secret,2" for name in names]
    assert sync(*rows, "short,/short,") == (1, 0, 0, 1)
    assert held(quick, *names) == [(id_of("chelsea"), 1)] * 5 + [(id_of("coffee"), 2)]
    assert sync.failures.keys() == {"/gone", "/broken", "/slow", "/text", "/huge", "/short"}
    for path, words in {
        "/gone": "404",
        "/broken": "503",
        "/slow": "slow",
        "/huge": "limit",
    }.items():
        assert words in sync.failures[path]
    assert "secret" not in str(sync.failures)
    assert len(kept_files(quick)) == 2


def test_a_store_that_has_stopped_answering_is_given_up(web, sync):
    web.files["/a"] = jpeg("chelsea")
    (closed,) = free_ports(1)
    dead = [f"{number},http://127.0.0.1:{closed}/{number}," for number in range(100)]
    assert sync(*dead, "a,/a,")[0] == 1
    assert len(sync.failures) == 100
    assert sum("not tried" in reason for reason in sync.failures.values()) > 40


def test_the_metadata_address_is_off_unless_the_user_turns_it_on(monkeypatch):
    for name, value in s3_environment(*free_ports(1)).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    object_stores.ObjectStores(["s3://shop/a.jpg"])  # It has credentials, and sends no request.
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"


def test_without_the_extra_the_error_names_it(sync, monkeypatch):
    monkeypatch.setattr(object_stores, "find_spec", lambda _: None)
    with pytest.raises(LikenessError, match=r"pip install '\.\[s3\]'"):
        sync("a,/a,")


@pytest.mark.system
def test_items_come_from_a_real_s3_server(quick, folder):
    table, keys = folder / "shop.csv", {"cat": "a b/Käse+1.jpg", "cup": "cup", "gone": "gone.jpg"}
    index = ("index", "--manifest", table)
    with running_s3() as (client, variables):
        environment = {**os.environ, **variables}

        def run():
            report = answer(quick.directory, *index, env=environment)
            failures = [failure["reason"] for failure in report["failed"]]
            return report["added"], report["unchanged"], report["embedded"], failures

        for key, name in {"cat": "chelsea", "cup": "coffee"}.items():
            client.put_object(Bucket=BUCKET, Key=keys[key], Body=jpeg(name))
        signed = client.generate_presigned_url("get_object", {"Bucket": BUCKET, "Key": keys["cat"]})
        rows = [f"{key},s3://{BUCKET}/{path}" for key, path in keys.items()]
        table.write_text("\n".join(["key,file", *rows, f"signed,{signed}"]))
        assert run() == (3, 0, 2, ["the store has no such file"])
        client.put_object(Bucket=BUCKET, Key="cup", Body=jpeg("rocket"))
        assert run()[:3] == (1, 2, 1)
        refused = command(quick.directory, *index, env=environment | {"AWS_ACCESS_KEY_ID": "wrong"})
        assert "Check the credentials" in refused.stdout
    unreachable = command(quick.directory, *index, env=environment)
    assert unreachable.returncode != 0
    assert "Traceback" not in unreachable.stderr
    assert [photo_id for photo_id, _ in held(quick, "cat", "cup", "signed")] == [
        id_of(name) for name in ("chelsea", "rocket", "chelsea")
    ]
