"""Runs the product as its users do: as a command, and as a server on loopback."""

import json
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from indexer.analysers.runner import run_analysers
from indexer.encoders.sources import resolve
from indexer.ingest.scan import scan
from indexer.ingest.watched_folders import add_folders
from indexer.jobs.leases import run_as_job
from indexer.maintenance.encoder_switch import switch_encoder

ROOT = Path(__file__).parents[2]
LIKENESS = str(Path(sys.executable).with_name("likeness"))


def index(library, *folders):
    with run_as_job(library.catalog, "scan", {}) as progress:
        return scan(library, add_folders(library, folders), progress)


def examine_duplicates(library):
    with run_as_job(library.catalog, "analysis", {}) as progress:
        run_analysers(library, progress, ["duplicates"])


def use_encoder(library, model):
    with run_as_job(library.catalog, "scan", {}) as progress:
        switch_encoder(library, resolve(str(model)), [], progress)


def command(directory, *words, program=(LIKENESS,), **options):
    line = [*program, *map(str, words), "--library", str(directory)]
    return subprocess.run(line, capture_output=True, text=True, timeout=900, **options)


def answer(directory, *words, **options):
    done = command(directory, *words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(directory, *words, **options):
    done = command(directory, *words, **options)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def finished(client, response):
    """The job that a request started, once it has ended."""
    assert response.status_code == 202, response.text
    url = f"/v1/jobs/{response.json()['id']}"
    eventually(lambda: client.get(url).json()["state"] not in ("queued", "running"))
    return client.get(url).json()


def wait_until_idle(client):
    eventually(lambda: not client.get("/v1/status").json()["jobs"])


@contextmanager
def serving(directory, *words, program=(LIKENESS,), **options):
    """A client of a real server that is ready to search."""
    log = Path(f"{directory}.log")
    line = [*program, "serve", *map(str, words), "--port", "0", "--library", str(directory)]
    with log.open("w") as output:
        server = subprocess.Popen(line, stdout=output, stderr=output, **options)
    try:
        eventually(lambda: "Ready to" in log.read_text() or server.poll() is not None, 280)
        assert server.poll() is None, log.read_text()
        url = re.search(r"http://[\w.]+:\d+", log.read_text())[0].replace("0.0.0.0", "127.0.0.1")
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
            client.server = server
            yield client
    finally:
        server.send_signal(signal.SIGINT)
        try:
            server.wait(20)
        finally:
            server.kill()
    assert "Traceback" not in log.read_text(), log.read_text()
