"""Nothing leaves the machine: every system call that names an address is traced."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.running import LIKENESS, ROOT

pytestmark = pytest.mark.system


def addresses_tried(tmp_path, *line):
    """Run a command in a network namespace that has only loopback, and list what it addressed."""
    # Some libraries stay quiet when they see CI, or an opt-out that a user would not have set.
    quieting = re.compile("^CI$|TELEMETRY|OFFLINE|DO_NOT_TRACK")
    environment = {name: value for name, value in os.environ.items() if not quieting.search(name)}
    environment["LIKENESS_CACHE"] = str(tmp_path / "cache")  # So that the export runs too.
    trace = ["strace", "-f", "--seccomp-bpf", "-o", tmp_path / "trace"]
    trace += ["-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    inside = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh"]
    subprocess.run([*inside, *trace, *line], check=True, env=environment, cwd=ROOT, timeout=600)
    pattern = r'sa_family=AF_INET6?, sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"'
    return {
        (host, int(port)) for port, host in re.findall(pattern, (tmp_path / "trace").read_text())
    }


def test_tuning_indexing_and_serving_address_only_our_own_server(tmp_path, album, indexed):
    job = [sys.executable, "-m", "tests.support.main_job", LIKENESS, album, tmp_path / "library"]
    tried = addresses_tried(tmp_path, *job)
    url = re.search(r"http://([\d.]+):(\d+)", (tmp_path / "library.log").read_text())
    assert tried == {(url[1], int(url[2]))}


def test_the_trace_sees_a_native_childs_connection(tmp_path):
    tried = addresses_tried(tmp_path, "bash", "-c", "(: >/dev/tcp/127.0.0.9/9) 2>&-; true")
    assert tried == {("127.0.0.9", 9)}
