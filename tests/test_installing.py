"""The product works away from its checkout, with only the dependencies that it declares.

No container engine is needed: the Dockerfile's steps and the services' commands run as they are, in
a temporary directory that stands in for the container's root.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from tests.support.dask_cluster import end
from tests.support.main_job import main_job
from tests.support.running import ROOT, eventually

pytestmark = pytest.mark.system

STEPS = re.findall(r"^([A-Z]+) (.*)", (ROOT / "Dockerfile").read_text().replace("\\\n", ""), re.M)


def run(*line, **options):
    subprocess.run(line, check=True, timeout=1500, **options)


def within(root, text):
    return re.sub(r"(?<![\w/])/(source|opt|data|photos)\b", rf"{root}/\1", text)


def compose(*options):
    program = [it] if (it := shutil.which("docker-compose")) else ["docker", "compose"]
    line = [*program, *options, "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], "PHOTOS": "/mnt/photos"}
    return json.loads(subprocess.check_output(line, cwd=ROOT, env=environment))["services"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    root = tmp_path_factory.mktemp("image")
    (source := root / "source").mkdir()
    for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    for step in (it for kind, it in STEPS if kind == "RUN"):
        run("sh", "-c", re.sub("^python", sys.executable, within(root, step)), cwd=source)
    shutil.rmtree(source)
    yield root
    run("rm", "-rf", root)  # Gigabytes, and pytest keeps its last three runs.


def test_compose_guards_the_photos_and_publishes_one_port_on_loopback():
    assert list(compose()) == ["likeness"]
    services = compose("--env-file", "cluster.env")
    ports = [(name, it["host_ip"]) for name in services for it in services[name].get("ports", [])]
    assert (ports, services["postgresql"]["network_mode"]) == ([("likeness", "127.0.0.1")], "none")
    mounts = [
        it for service in services.values() for it in service["volumes"] if it["type"] == "bind"
    ]
    assert [(it["source"], it["read_only"]) for it in mounts] == [("/mnt/photos", True)] * 2
    assert (
        {it["user"] for it in services.values() if "build" in it}
        == {dict(STEPS)["USER"]}
        == {"1000:1000"}
    )


@pytest.mark.parametrize("profile", [[], ["--env-file", "cluster.env"]], ids=["plain", "cluster"])
def test_the_services_commands_serve_a_folder(image, album, postgresql, profile, tmp_path):
    port, services = free_port(), compose(*profile)
    moved = {
        "0.0.0.0": "127.0.0.1",
        "//scheduler": "//127.0.0.1",
        "8000": port,
        "8786": free_port(),
    }

    def native(text):
        text = re.sub("|".join(map(re.escape, moved)), lambda it: moved[it[0]], text)
        return postgresql() if text.startswith("postgresql:") else within(image, text)

    shutil.copytree(album, image / "photos", dirs_exist_ok=True)
    shutil.rmtree(image / "data/library", ignore_errors=True)
    given = {name: native(value) for name, value in re.findall(r"(\w+)=(\S+)", dict(STEPS)["ENV"])}
    given["PATH"] = given["PATH"].replace("$PATH", os.environ["PATH"])
    given["HF_HUB_CACHE"] = HF_HUB_CACHE  # The download is tested elsewhere.
    environment = {**os.environ, **given}
    with ExitStack() as running, (tmp_path / "log").open("w") as log:
        for service in (it for it in services.values() if "build" in it):
            own = {name: native(value) for name, value in service.get("environment", {}).items()}
            line = map(native, service.get("command") or json.loads(dict(STEPS)["CMD"]))
            options = {
                "env": environment | own,
                "cwd": image / "data",
                "stdout": log,
                "stderr": log,
            }
            running.callback(end, subprocess.Popen(list(line), **options))
        health = list(map(native, services["likeness"]["healthcheck"]["test"][1:]))
        eventually(
            lambda: not subprocess.run(health, env=environment, capture_output=True).returncode, 280
        )
        url = f"http://127.0.0.1:{port}/v1/search?q=a cat"
        eventually(lambda: len(httpx.get(url, trust_env=False).json()["results"]) == 8)
        assert httpx.get(url, trust_env=False).json()["results"][0]["path"].endswith("chelsea.jpg")
    assert (image / "data/library/postgresql.json").exists() == bool(profile)
    assert ("Receive client connection" in (tmp_path / "log").read_text()) == bool(profile)


def test_a_copy_installed_from_git_does_the_main_job(image, album, tmp_path, monkeypatch):
    programs = image / "opt/likeness/bin"
    run(programs / "pip", "uninstall", "--quiet", "--yes", "likeness", "distributed", "psycopg")
    run(programs / "pip", "install", "--quiet", f"git+{ROOT.as_uri()}")
    monkeypatch.setenv("LIKENESS_CACHE", str(image / "data/cache"))
    main_job(programs / "likeness", album, tmp_path / "library", cwd=tmp_path)
