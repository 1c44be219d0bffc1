import os
import subprocess
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing

import pytest

from indexer.system.processes import ChildDiedError, ChildProcess
from tests.support.running import ROOT

KILLED_WITH_A_CHILD = """
import os, signal
from indexer.system.processes import ChildProcess
child = ChildProcess()
child.run(exec, "import multiprocessing; multiprocessing.kept = multiprocessing.RLock()", {})
print(child.run(abs, -7), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_killed_process_with_children_leaves_no_warning():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONWARNINGS"}
    line = [sys.executable, "-c", KILLED_WITH_A_CHILD]
    done = subprocess.run(line, capture_output=True, text=True, cwd=ROOT, env=environment)
    assert (done.stdout, done.stderr) == ("7\n", "")


DIES_IN_MID_ANSWER = """
import os
from multiprocessing.connection import Connection
def send_half(self, data):
    os.write(self.fileno(), (2 * len(data)).to_bytes(4) + bytes(data))
    os._exit(1)
Connection._send_bytes = send_half
"""


def test_a_child_that_dies_in_the_midst_of_its_answer_is_replaced():
    with closing(ChildProcess()) as child:
        with pytest.raises(ChildDiedError):
            child.run(exec, DIES_IN_MID_ANSWER, {})
        assert child.run(abs, -7) == 7


def test_threads_get_their_own_answers_and_errors():
    with closing(ChildProcess()) as child, ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda n: child.run(abs, -n), range(40))) == list(range(40))
        with pytest.raises(ValueError, match="seven"):
            child.run(int, "seven")
    with pytest.raises(CancelledError):
        child.run(abs, -7)
