import json
import socket
import subprocess

import numpy as np
import pytest

from indexer.library import Library
from service.monitoring.library_status import status_of
from tests.support.dask_cluster import end, running_cluster
from tests.support.running import LIKENESS, answer, eventually, refusal, use_encoder
from tests.support.samples import photo, save
from tests.support.videos import shots, write_video

pytestmark = pytest.mark.system


@pytest.fixture
def photos(folder):
    for number in range(400):
        save(photo("coffee").rotate(number / 2), folder / str(number % 5) / f"{number}.jpg")
    (folder / "broken.jpg").write_bytes(b"no picture")
    return folder


def indexing(library, photos, address):
    line = [LIKENESS, "index", photos, "--scheduler", address, "--json", "--library"]
    run = subprocess.Popen(
        [*line, library.directory], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    eventually(lambda: status_of(library).photos or run.poll() is not None)
    assert (run.poll(), status_of(library).photos < 400) == (None, True)
    return run


def test_a_cluster_builds_the_same_library_though_a_worker_is_killed(quick, tiny, photos, tmp_path):
    with running_cluster(tmp_path) as (address, processes):
        run = indexing(quick, photos, address)
        end(processes[1])
        report = json.loads(run.communicate(timeout=200)[0])
    with Library(tmp_path / "local", quick.model_cache) as local:
        use_encoder(local, tiny / "clip")
        assert report == answer(local.directory, "index", photos)
        assert (report["embedded"], len(report["failed"])) == (400, 1)
        for library in (quick, local):
            answer(library.directory, "export", tmp_path / f"{library.directory.name} export")
        (first,) = answer(local.directory, "search", "--k", 1)["results"]
        assert quick.thumbnails.get(first["id"]) == local.thumbnail(first["id"])
    theirs, ours = tmp_path / "library export", tmp_path / "local export"
    assert (theirs / "photos.csv").read_text() == (ours / "photos.csv").read_text()
    assert np.allclose(np.load(theirs / "vectors.npy"), np.load(ours / "vectors.npy"), atol=1e-3)


def test_a_lost_scheduler_is_explained_and_a_local_run_goes_on(quick, photos, tmp_path):
    with running_cluster(tmp_path, workers=1) as (address, processes):
        run = indexing(quick, photos, address)
        end(processes[0])
        said = run.communicate(timeout=200)[1].decode()
    assert (run.returncode, "Lost the scheduler" in said, "Traceback" in said) == (
        1,
        True,
        False,
    ), said
    report = answer(quick.directory, "index")
    assert (report["unchanged"] > 0, report["unchanged"] + report["added"]) == (True, 400)


def test_an_address_with_no_scheduler_is_explained(quick, album):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "No Dask scheduler" in refusal(
            quick.directory, "index", album, "--scheduler", address
        )


def test_a_cluster_gives_a_video_its_moments_and_frames(quick, folder, tmp_path):
    write_video(folder / "clip.mp4", shots("chelsea", "coffee"))
    with running_cluster(tmp_path, workers=1) as (address, _):
        answer(quick.directory, "index", folder, "--scheduler", address)
    frame = save("coffee", tmp_path / "frame.png")
    (found,) = answer(quick.directory, "search", "--like", frame)["results"]
    assert found["moment"] // 2 == 1
    assert quick.frames.nearest(found["id"], 0) != quick.frames.nearest(found["id"], 3)
