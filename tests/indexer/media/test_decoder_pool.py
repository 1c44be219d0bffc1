import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from indexer.errors import DecoderFailedError, UndecodableError
from indexer.media.decoder_pool import Decoders
from tests.support.running import eventually


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ((os._exit, 7), "crashed"),
        ((time.sleep, 60), "took over 1 seconds"),
        ((int, "x"), "ValueError"),
    ],
)
def test_a_crash_or_a_hang_is_one_failure_and_the_next_file_decodes(fault, reason):
    with closing(Decoders(1, time_limit=1)) as decoders:
        with pytest.raises(DecoderFailedError, match=reason):
            decoders.run(*fault)
        assert decoders.run(abs, -3) == 3


def test_a_decoder_that_was_killed_while_idle_is_replaced():
    with closing(Decoders(2)) as decoders:
        for _ in range(3):
            os.kill(decoders.run(os.getpid), signal.SIGKILL)
            assert decoders.run(abs, -3) == 3


def test_a_decoder_that_is_killed_at_work_is_asked_again(tmp_path):
    once = (
        f"import os\nif not os.path.exists(m := {str(tmp_path / 'm')!r}): os.mkdir(m); os.abort()"
    )
    with closing(Decoders(1)) as decoders:
        assert decoders.run(exec, once) is None
    assert (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("cause", "raised"), [("MemoryError()", DecoderFailedError), ("EOFError()", UndecodableError)]
)
def test_a_lack_of_memory_is_no_verdict_on_the_file(cause, raised):
    decoding = (
        "from indexer.errors import UndecodableError\n"
        f"try: raise {cause}\n"
        "except Exception: raise UndecodableError('the picture is damaged') from None"
    )
    with closing(Decoders(1)) as decoders, pytest.raises(raised):
        decoders.run(exec, decoding)


def test_only_a_decoder_that_has_been_idle_for_long_enough_is_ended(tmp_path):
    wait = f"import os, time\nos.mkdir({str(tmp_path / 'busy')!r})\n"
    wait += f"while os.path.exists({str(tmp_path / 'busy')!r}): time.sleep(0.01)"
    with closing(Decoders(1)) as decoders, ThreadPoolExecutor(1) as caller:
        pid = decoders.run(os.getpid)
        decoders.release_idle(3600)
        waiting = caller.submit(decoders.run, exec, wait)
        eventually((tmp_path / "busy").exists)
        decoders.release_idle(0)
        (tmp_path / "busy").rmdir()
        waiting.result()
        assert decoders.run(os.getpid) == pid
        decoders.release_idle(0)
        assert not psutil.pid_exists(pid)
        assert decoders.run(abs, -3) == 3
