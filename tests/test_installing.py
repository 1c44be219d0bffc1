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


def compose(*options, **variables):
    program = [path] if (path := shutil.which("docker-compose")) else ["docker", "compose"]
    line = [*program, *options, "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], "PHOTOS": "/mnt/photos", **variables}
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
    environment = os.environ | dict([dict(STEPS)["ARG"].split("=")])
    for step in (line for kind, line in STEPS if kind == "RUN"):
        step = re.sub("^python", sys.executable, within(root, step))
        run("sh", "-c", step, cwd=source, env=environment)
    shutil.rmtree(source)
    yield root
    run("rm", "-rf", root)  # Gigabytes, and pytest keeps its last three runs.


def test_compose_guards_the_photos_and_publishes_one_port_on_loopback():
    assert list(compose()) == ["likeness"]
    services = compose("--env-file", "cluster.env")
    ports = [
        (name, port["host_ip"]) for name in services for port in services[name].get("ports", [])
    ]
    assert (ports, services["postgresql"]["network_mode"]) == ([("likeness", "127.0.0.1")], "none")
    mounts = [
        mount
        for service in services.values()
        for mount in service["volumes"]
        if mount["type"] == "bind"
    ]
    assert [(mount["source"], mount["read_only"]) for mount in mounts] == [
        ("/mnt/photos", True)
    ] * 2
    assert (
        {service["user"] for service in services.values() if "build" in service}
        == {dict(STEPS)["USER"]}
        == {"1000:1000"}
    )


def test_the_image_has_torch_only_if_it_is_asked_for(image):
    plain, full = (
        compose(**given)["likeness"]["build"]["args"] for given in ({}, {"EXTRAS": "torch"})
    )
    assert dict(STEPS)["ARG"] == f"EXTRAS={plain['EXTRAS']}"
    assert full["EXTRAS"] == f"{plain['EXTRAS']},torch"
    assert not list(image.glob("opt/likeness/lib/*/site-packages/torch"))


@pytest.mark.parametrize(("driver", "extra"), [("true", "'.[torch]'"), ("false", ".")])
def test_make_run_adds_torch_where_there_is_an_nvidia_driver(tmp_path, driver, extra):
    (tmp_path / "nvidia-smi").symlink_to(shutil.which(driver))
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    line = ["make", "--dry-run", "--always-make", "run"]
    assert f"--editable {extra}\n" in subprocess.check_output(
        line, cwd=ROOT, env=environment, text=True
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
        text = re.sub("|".join(map(re.escape, moved)), lambda found: moved[found[0]], text)
        return postgresql() if text.startswith("postgresql:") else within(image, text)

    shutil.copytree(album, image / "photos", dirs_exist_ok=True)
    shutil.rmtree(image / "data/library", ignore_errors=True)
    given = {name: native(value) for name, value in re.findall(r"(\w+)=(\S+)", dict(STEPS)["ENV"])}
    given["PATH"] = given["PATH"].replace("$PATH", os.environ["PATH"])
    given["HF_HUB_CACHE"] = HF_HUB_CACHE  # The download is tested elsewhere.
    environment = {**os.environ, **given}
    with ExitStack() as running, (tmp_path / "log").open("w") as log:
        for service in (service for service in services.values() if "build" in service):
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
    kibibytes = int(subprocess.check_output(["du", "-sk", programs.parent]).split()[0])
    assert kibibytes * 1024 < 1.2e9
