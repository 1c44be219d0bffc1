"""A real Dask scheduler and its workers, as processes on loopback."""

import json
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.running import eventually

DASK = str(Path(sys.executable).with_name("dask"))
_ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def end(process):
    """With all that it started."""
    with suppress(psutil.NoSuchProcess):
        for each in [top := psutil.Process(process.pid), *top.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@contextmanager
def running_cluster(directory, workers=2):
    """Gives the scheduler's address, and its process followed by the workers'."""
    about, log, processes = directory / "scheduler.json", directory / "cluster.log", []

    def start(*words):
        with log.open("a") as output:
            line = [DASK, *words, *_ON_LOOPBACK]
            processes.append(subprocess.Popen(line, stdout=output, stderr=output, cwd=directory))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", about)
        eventually(lambda: about.exists() and about.read_text().endswith("}"))
        address = json.loads(about.read_text())["address"]
        for _ in range(workers):
            start("worker", address, "--nthreads", "1", "--memory-limit", "0")
        eventually(lambda: log.read_text().count("Registered to") >= workers)
        yield address, processes
    finally:
        for process in processes:
            end(process)
