import os
import subprocess
import sys

from tests.support.running import ROOT

KILLED_WITH_A_CHILD = """
import os, signal
from indexer.system.processes import ChildProcess
child = ChildProcess()
print(child.run(abs, -7), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_killed_process_with_children_leaves_no_warning():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONWARNINGS"}
    line = [sys.executable, "-c", KILLED_WITH_A_CHILD]
    done = subprocess.run(line, capture_output=True, text=True, cwd=ROOT, env=environment)
    assert (done.stdout, done.stderr) == ("7\n", "")
