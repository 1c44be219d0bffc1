"""Nothing is lost, and nothing needs repair by hand."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
from PIL import Image

from indexer.ingest.scan import scan
from indexer.jobs.leases import run_as_job
from service.monitoring.library_status import status_of
from tests.support.running import (
    LIKENESS,
    answer,
    command,
    eventually,
    index,
    serving,
    wait_until_idle,
)
from tests.support.samples import save


def fill(folder, count, start=0):
    for number in range(start, start + count):
        noise = np.random.default_rng(number).integers(0, 255, (96, 96, 3), np.uint8)
        save(Image.fromarray(noise), folder / str(number % 7) / f"{number}.jpg")


def indexing(library, folder, **options):
    line = [LIKENESS, "index", folder, "--json", "--library", library.directory]
    return subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


@pytest.mark.parametrize("kills", [5, pytest.param(100, marks=pytest.mark.system)])
def test_kills_at_random_moments_lose_nothing(quick, folder, kills):
    moments, seen = random.Random(0), 0
    for kill in range(kills):
        fill(folder, 40, start=40 * kill)
        run = indexing(quick, folder, start_new_session=True)
        eventually(lambda run=run: run.poll() is not None or status_of(quick).jobs)
        time.sleep(moments.uniform(0, 1.3))
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
        before, seen = seen, status_of(quick).photos
        assert seen >= before
    report = index(quick, folder)
    assert (report.failed, status_of(quick).photos) == ([], len(list(folder.glob("*/*"))))
    assert report.unchanged == seen
    assert answer(quick.directory, "check") == {
        "photos": status_of(quick).photos,
        "thumbnails_rebuilt": 0,
        "problems": [],
    }


@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_an_interrupted_indexer_stops_at_once_and_leaves_no_process(quick, folder, how):
    def heed_ctrl_c():  # A shell starts its background jobs, perhaps these tests, deaf to it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    fill(folder, 1500)
    run = indexing(quick, folder, start_new_session=True, preexec_fn=heed_ctrl_c)
    eventually(lambda: status_of(quick).photos)
    children = psutil.Process(run.pid).children(recursive=True)
    os.killpg(run.pid, signal.SIGINT) if how == "Ctrl-C" else run.kill()
    assert "Traceback" not in run.communicate(timeout=10)[1]
    assert all(child.status() == "zombie" for child in psutil.wait_procs(children, 2)[1])
    assert (status_of(quick).jobs, 0 < status_of(quick).photos < 1500) == ([], True)


def test_two_indexers_at_once_embed_each_photo_once(quick, folder):
    fill(folder, 300)
    runs = [indexing(quick, folder) for _ in range(2)]
    assert sorted(json.loads(run.communicate()[0])["embedded"] for run in runs) == [0, 300]


def test_a_disk_unplugged_during_a_scan_loses_no_photo(quick, folder, tmp_path):
    def unplug(done, _):
        if done and folder.exists():
            folder.rename(tmp_path / "unplugged")

    fill(folder, 7)
    index(quick, folder)
    fill(folder, 200, start=7)
    with run_as_job(quick.catalog, "scan", {}, unplug) as progress:
        assert scan(quick, [], progress).missing == 0
    assert index(quick).offline == [str(folder)]
    assert status_of(quick).photos >= 7
    (tmp_path / "unplugged").rename(folder)
    assert (index(quick).failed, status_of(quick).photos) == ([], 207)


@pytest.mark.system
def test_a_full_disk_is_explained_and_the_next_run_goes_on(tiny, folder, tmp_path):
    fill(folder, 400)
    (tmp_path / "disk").mkdir()
    script = """
        mount -t tmpfs -o size=4m none disk && export LIKENESS_LIBRARY=disk/library
        "$0" index photos --encoder "$1" 2>full.log && exit 1
        mount -o remount,size=64m disk && "$0" index --encoder "$1" >&2 && "$0" check --json
    """
    line = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, LIKENESS, tiny / "clip"]
    found = json.loads(subprocess.check_output(line, cwd=tmp_path, timeout=200))
    assert (found["photos"], found["problems"]) == (400, [])
    assert (tmp_path / "full.log").read_text().startswith("Error: ")
    assert "space" in (tmp_path / "full.log").read_text()


@pytest.mark.system
def test_an_unreadable_folder_is_reported_and_its_photos_stay(quick, folder):
    fill(folder, 7)
    index(quick, folder)
    (folder / "3").chmod(0)
    without_privilege = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", LIKENESS]
    report = answer(
        quick.directory, "index", program=without_privilege if os.geteuid() == 0 else [LIKENESS]
    )
    assert report["failed"] == [
        {"path": str(folder / "3"), "reason": "cannot be read: no permission"}
    ]
    assert status_of(quick).photos == 7


@pytest.mark.system
def test_caches_come_back_even_under_a_running_server(quick, album, tmp_path, monkeypatch):
    def scores(client):
        return {
            result["id"]: result["score"]
            for result in client.get("/v1/search?q=a").json()["results"]
        }

    monkeypatch.setenv("LIKENESS_CACHE", str(tmp_path / "models"))
    index(quick, album)
    with serving(quick.directory) as client:
        wait_until_idle(client)  # Grouping would rebuild the thumbnails itself.
        before = scores(client)
        for file in [
            *(tmp_path / "models").glob("*/*.blob"),
            *quick.directory.glob("cache/t*/*/*"),
        ]:
            os.truncate(file, 100)
        assert scores(client) == pytest.approx(before, abs=0.02)
    assert answer(quick.directory, "check") == {
        "photos": 8,
        "thumbnails_rebuilt": 8,
        "problems": [],
    }


def test_check_finds_a_damaged_vector(quick, album):
    index(quick, album)
    with closing(sqlite3.connect(quick.directory / "catalog.sqlite")) as db, db:
        db.execute("UPDATE vectors SET vector = zeroblob(64) WHERE key = 3")
    done = command(quick.directory, "check")
    assert (done.returncode, "vectors in the catalog are damaged" in done.stdout) == (1, True)
