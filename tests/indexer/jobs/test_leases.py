import socket
import subprocess
import sys
import threading
import time

import pytest

from indexer.jobs.job_queue import add_job, job_by_id
from indexer.jobs.leases import live_jobs, run_as_job, take_background_job
from tests.support.running import eventually


def test_a_second_indexer_waits_its_turn_and_says_so(library, caplog):
    caplog.set_level("INFO", "indexer")
    order = []

    def second():
        with run_as_job(library.catalog, "scan", {}):
            order.append("second")

    thread = threading.Thread(target=second)
    with run_as_job(library.catalog, "scan", {}):
        thread.start()
        eventually(lambda: "Waiting for it to finish" in caplog.text)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]
    assert live_jobs(library.catalog) == []


@pytest.mark.parametrize("lost_by", ["death", "silence"])
def test_an_abandoned_background_job_is_taken_up_again(library, lost_by):
    dead = subprocess.Popen([sys.executable, "-c", ""])
    dead.wait()
    lease = {
        "death": {"owner": f"{socket.gethostname()}:{dead.pid}", "lease": time.time() + 60},
        "silence": {"owner": "elsewhere:1", "lease": time.time() - 1},
    }[lost_by]
    with library.catalog.write() as db:
        job_id = add_job(db, "scan", {}, state="running", **lease)
    assert take_background_job(library.catalog).id == job_id
    assert take_background_job(library.catalog) is None


def test_a_job_that_raises_is_recorded_as_failed(library):
    with pytest.raises(OSError, match="disk"), run_as_job(library.catalog, "scan", {}) as progress:
        raise OSError("the disk is full")
    with library.catalog.read() as db:
        job = job_by_id(db, progress.job_id)
    assert (job.state, job.error) == ("failed", "the disk is full")
