"""What is particular to PostgreSQL. The other tests run on it with `--catalog postgresql`."""

import json
import shutil
import subprocess
import time

import pytest
from sqlalchemy import select

from indexer.catalog.schema import metadata
from indexer.library import Library
from service.settings import Settings
from tests.support.edits import jpeg
from tests.support.running import ROOT, answer, eventually, finished, refusal, serving, use_encoder
from tests.support.samples import photo

pytestmark = pytest.mark.system


def contents(directory):
    with Library(directory, Settings().cache) as library, library.catalog.read() as db:
        return {
            table.name: sorted(map(repr, db.execute(select(table))))
            for table in metadata.sorted_tables
            if table.name != "library"
        }


def test_one_command_moves_a_library_whole_but_not_under_a_server(tmp_path, postgresql, album):
    library = shutil.copytree(ROOT / "tests/fixtures/format-0001", tmp_path / "library")
    (tmp_path / "shop.csv").write_text(f"key,file,price\ncat,{album}/chelsea.jpg,5")
    answer(library, "index", album, "--manifest", tmp_path / "shop.csv")
    url = postgresql()
    with serving(library):
        assert "Another process has this library open" in refusal(library, "move-catalog", url)
    answer(library, "duplicates")
    before, found = contents(library), answer(library, "search", "a green square")
    assert answer(library, "move-catalog", url)["rows"] == sum(map(len, before.values())) + 1
    assert (contents(library), (library / "catalog.sqlite").exists()) == (before, False)
    assert answer(library, "search", "a green square") == found
    assert len(answer(library, "search", "--words", "cat", "--where", "price<6")["results"]) == 1
    with serving(library) as client:
        job = finished(client, client.post("/v1/photos", files={"files": jpeg(photo("moon"))}))
        assert client.get(f"/v1/photos/{job['files'][0]['id']}/similar").json()["results"]
    assert answer(library, "check")["problems"] == []


def test_replicas_see_each_others_photos_and_a_job_runs_once(tmp_path, postgresql, tiny):
    with Library(tmp_path / "library", Settings().cache, database_url=postgresql()) as library:
        use_encoder(library, tiny / "clip")
    (tmp_path / "again").symlink_to("library")  # The same directory, with a log of its own.
    with serving(tmp_path / "library") as one, serving(tmp_path / "again") as other:
        for writer, reader, name in ((one, other, "chelsea"), (other, one, "coffee")):
            picture = {"file": jpeg(photo(name))}
            photo_id = writer.put(f"/v1/items/{name}", files=picture).json()["id"]
            best = reader.post("/v1/search/image", files=picture).json()["results"][0]
            assert (best["id"], reader.get(f"/v1/photos/{photo_id}/file").content) == (
                photo_id,
                picture["file"],
            )
        job = finished(other, one.post("/v1/photos", files={"files": jpeg(photo("rocket"))}))
        eventually(lambda: not one.get("/v1/status").json()["jobs"])
        time.sleep(1)
        assert [len(client.get("/v1/search?q=a").json()["results"]) for client in (one, other)] == [
            3,
            3,
        ]
    logs = "".join(log.read_text() for log in tmp_path.glob("*.log"))
    assert logs.count(f"Job {job['id']} (upload)") == 1


def test_a_directory_and_a_database_never_take_another(tmp_path, postgresql, monkeypatch):
    answer(tmp_path / "sqlite", "status")
    url = postgresql().replace("likeness@", "likeness:hunter2@")
    monkeypatch.setenv("LIKENESS_DATABASE_URL", url)
    answer(tmp_path / "ours", "status")
    assert "hunter2" not in json.loads((tmp_path / "ours/postgresql.json").read_text())["url"]
    assert "Replicas must share" in refusal(tmp_path / "theirs", "status")
    assert "move-catalog" in refusal(tmp_path / "sqlite", "status")
    assert "holds another catalog" in refusal(tmp_path / "sqlite", "move-catalog", url)
    for wrong, message in (
        (postgresql(), "is not the catalog of"),
        (url.replace("host=", "host=/nowhere"), "Check that the server runs"),
        ("mysql://likeness:hunter2@localhost/x", "should read postgresql://"),
    ):
        monkeypatch.setenv("LIKENESS_DATABASE_URL", wrong)
        said = refusal(tmp_path / "ours", "status")
        assert (message in said, "hunter2" in said) == (True, False)


def test_a_copy_of_the_directory_cannot_take_the_catalog_but_a_move_can(tmp_path, postgresql):
    live = shutil.copytree(ROOT / "tests/fixtures/format-0002", tmp_path / "live")
    answer(live, "move-catalog", postgresql())
    before = answer(live, "search")
    copy = shutil.copytree(live, tmp_path / "copy")
    assert "is a copy" in refusal(copy, "check")
    with Library(live, Settings().cache):  # As if it ran on a host whose disk we cannot see.
        moved = live.rename(tmp_path / "moved")
        assert "is a copy" in refusal(copy, "status")
        moved.rename(live)
    assert answer(live, "search") == before
    live.rename(moved)
    assert all(file["path"].startswith(str(moved)) for file in answer(moved, "search")["results"])


def test_a_restored_dump_opens_with_the_copy_of_the_directory(tmp_path, postgresql, monkeypatch):
    live = shutil.copytree(ROOT / "tests/fixtures/format-0002", tmp_path / "live")
    answer(live, "move-catalog", first := postgresql())
    answer(live, "status")
    copy, second = shutil.copytree(live, tmp_path / "copy"), postgresql()
    dump = subprocess.check_output(["pg_dump", first])
    subprocess.run(["psql", "--quiet", second], input=dump, check=True, capture_output=True)
    with monkeypatch.context() as patch:
        patch.setenv("LIKENESS_DATABASE_URL", second)
        assert answer(copy, "search")["results"][0]["path"].startswith(str(copy))
    assert answer(live, "search")["results"][0]["path"].startswith(str(live))
