import hashlib
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from indexer.catalog.scope import Scope
from indexer.jobs.handlers import request_analysis
from indexer.jobs.job_queue import add_job
from indexer.jobs.leases import live_jobs, run_as_job
from service.monitoring import job_status
from tests.support.edits import jpeg
from tests.support.running import eventually, finished, index, serving, wait_until_idle
from tests.support.samples import photo, save


def upload(client, *files):
    return client.post("/v1/photos", files=[("files", file) for file in files])


def test_uploads_are_indexed_once_fail_singly_and_can_be_deleted(quick):
    cat = jpeg(photo("chelsea"))
    batch = [
        ("../../IMG-20200314-WA0001.jpg", cat),
        ("again.jpg", cat),
        ("notes.txt", b"no picture"),
    ]
    with serving(quick.directory) as client:
        states = []
        for _ in range(2):
            job = finished(client, upload(client, *batch))
            assert (job["state"], job["done"], job["total"]) == ("done", 3, 3)
            assert [file["path"] for file in job["failed"]] == ["notes.txt"]
            states.append([file["state"] for file in job["files"]])
        assert states == [["added", "known", "failed"], ["known", "known", "failed"]]
        assert job["files"][1]["id"] == hashlib.sha256(cat).hexdigest()
        (failure,) = client.get("/v1/failures").json()["failed"]
        assert Path(failure["path"]).read_bytes() == b"no picture"
        assert client.delete(f"/v1/photos/{failure['upload_id']}").status_code == 204
        assert client.get("/v1/status").json()["failed_files"] == 0
        url = f"/v1/photos/{job['files'][0]['id']}"
        (stored,) = quick.directory.glob("originals/*/*/*")
        assert client.get(url).json()["paths"] == [str(stored)]
        assert client.get(url).json()["taken_at"] == "2020-03-14T00:00:00"
        assert client.get(f"{url}/file").content == cat
        assert job in client.get("/v1/jobs").json()["jobs"]
        wait_until_idle(client)
        assert [client.delete(url).status_code for _ in range(2)] == [204, 404]
        assert client.get("/v1/hidden").json() == {"photos": []}
    assert not [file for file in quick.directory.rglob("*") if job["files"][0]["id"] in file.name]


def test_a_photo_in_a_folder_is_only_hidden_and_scans_stay_inside_folders(quick, folder, tmp_path):
    file = save("chelsea", folder / "inner" / "a.jpg")
    (folder / "way out").symlink_to(tmp_path)
    with serving(quick.directory, folder, "--no-watch") as client:
        wait_until_idle(client)
        url = f"/v1/photos/{hashlib.sha256(file.read_bytes()).hexdigest()}"
        assert client.delete(url).status_code == 204
        save("coffee", folder / "inner" / "b.jpg")
        assert (
            finished(client, client.post("/v1/scans", json={"folder": str(file.parent)}))["done"]
            == 1
        )
        assert finished(client, client.post("/v1/scans"))["state"] == "done"
        assert [client.get(url + suffix).status_code for suffix in ("", "/file", "/thumbnail")] == [
            404
        ] * 3
        assert [hidden["path"] for hidden in client.get("/v1/hidden").json()["photos"]] == [
            str(file)
        ]
        assert client.post(f"{url}/restore").status_code == 204
        assert client.get(f"{url}/file").content == file.read_bytes()
        for outside in (tmp_path, folder / "..", folder / "way out", folder / "absent", "inner"):
            assert client.post("/v1/scans", json={"folder": str(outside)}).status_code == 422


def test_a_queued_upload_outlives_a_kill_and_a_cancelled_one_is_dropped(quick):
    with run_as_job(quick.catalog, "scan", {}), serving(quick.directory) as client:
        kept, dropped = (
            upload(client, (f"{name}.jpg", jpeg(photo(name)))) for name in ("chelsea", "coffee")
        )
        assert client.post(f"/v1/jobs/{dropped.json()['id']}/cancel").json()["state"] == "cancelled"
        client.server.kill()
    with serving(quick.directory) as client:
        assert finished(client, kept)["state"] == "done"
        wait_until_idle(client)
        assert client.get("/v1/status").json()["photos"] == 1
        assert client.post(f"/v1/jobs/{kept.json()['id']}/cancel").status_code == 422


def test_a_running_scan_can_be_cancelled(library, folder):
    for number in range(150):
        save(photo("chelsea").rotate(number), folder / f"{number}.jpg")
    with serving(library.directory, folder) as client:
        eventually(lambda: client.get("/v1/status").json()["photos"])
        client.post("/v1/jobs/1/cancel").raise_for_status()
        wait_until_idle(client)
        assert client.get("/v1/jobs/1").json()["state"] == "cancelled"
        assert client.get("/v1/status").json()["photos"] < 150


def test_a_full_queue_refuses_more_work(library):
    with library.catalog.write() as db:
        for _ in range(job_status.MOST_QUEUED):
            add_job(db, "upload", {})
    with pytest.raises(job_status.UnavailableError, match="waiting already"):
        job_status.request_scan(library, None)


def test_a_token_fills_only_its_own_part_of_the_queue(library):
    with library.catalog.write() as db:
        for _ in range(job_status.MOST_QUEUED):
            add_job(db, "items", {"token": "a"})
    with pytest.raises(job_status.QueueFullError, match="50 of your jobs"):
        job_status.check_room(library, Scope(token_id="a"))
    job_status.check_room(library, Scope(token_id="b"))
    assert job_status.request_scan(library, None).state == "queued"


def decoders_of(client):
    """The server's own, and its worker's."""
    family = psutil.Process(client.server.pid).children(recursive=True)
    spawned = [child for child in family if "spawn_main" in " ".join(child.cmdline())]
    return [child for child in spawned if not child.children()]


def test_killing_decoders_costs_no_upload_and_no_later_request(quick):
    pictures = [jpeg(photo("chelsea").rotate(angle).resize((3000, 2000))) for angle in range(8)]
    with serving(quick.directory) as client:
        response = upload(client, *((f"{number}.jpg", pictures[number]) for number in range(8)))

        def reading_an_upload():
            with suppress(psutil.Error):
                for decoder in decoders_of(client):
                    if any("originals" in file.path for file in decoder.open_files()):
                        return decoder
            return client.get("/v1/status").json()["photos"] == 8

        if (decoder := eventually(reading_an_upload)) is not True:
            decoder.kill()
        assert [file["state"] for file in finished(client, response)["files"]] == ["added"] * 8
        wait_until_idle(client)
        for _ in range(2):
            assert client.put("/v1/items/a", files={"file": pictures[0]}).status_code == 200
            assert client.post("/v1/search/image", files={"file": pictures[1]}).status_code == 200
            with suppress(psutil.Error):
                for decoder in decoders_of(client):
                    decoder.kill()


def test_a_stopped_analysis_stays_stopped_until_a_scan_is_asked_for(quick, folder):
    for angle in range(6):
        save(photo("chelsea").rotate(angle), folder / f"{angle}.jpg")
    index(quick, folder)
    with serving(quick.directory, "--no-watch") as client:
        wait_until_idle(client)
        with run_as_job(quick.catalog, "check", {}):  # So that the analysis cannot begin.
            client.put("/v1/items/a", files={"file": jpeg(photo("coffee"))}).raise_for_status()
            request_analysis(quick)
            (waiting,) = [job for job in live_jobs(quick.catalog) if job.kind == "analysis"]
            client.post(f"/v1/jobs/{waiting.id}/cancel").raise_for_status()
        time.sleep(2.5)
        assert client.get("/v1/status").json()["pending"]["duplicates"] > 0
        finished(client, client.post("/v1/scans"))
        wait_until_idle(client)
        assert not any(client.get("/v1/status").json()["pending"].values())
