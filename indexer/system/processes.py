"""Child processes: always spawned, and never outliving their parent."""

import multiprocessing
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import NamedTuple, TypeVar

T = TypeVar("T")

# A forked child would inherit FAISS, the model's threads and open database connections.
SPAWN = multiprocessing.get_context("spawn")

# Children are ended by killing them. Python's resource tracker, a process that reads this variable
# when it starts, then removes the semaphores that their libraries made, and need not warn of that.
_QUIET_TRACKER = "ignore:resource_tracker:UserWarning:multiprocessing.resource_tracker"
if _QUIET_TRACKER not in (_filters := os.environ.get("PYTHONWARNINGS", "")):
    os.environ["PYTHONWARNINGS"] = f"{_QUIET_TRACKER},{_filters}".rstrip(",")


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit when it does, even if it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def exit_after_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_after_parent, daemon=True).start()


class ChildDiedError(Exception):
    """A child process ended before it answered: it crashed, or was killed."""


class ChildTimeoutError(Exception):
    """A child process did not answer within its time limit, and was killed."""


class _Child(NamedTuple):
    process: BaseProcess
    pipe: Connection


class ChildProcess:
    """Runs functions in one process, which starts on first use and again after it has died.

    It is no ProcessPoolExecutor, because that waits for ever for a child that dies in mid-answer.
    """

    def __init__(self, **environment: str) -> None:
        """It sets these variables before it imports a function."""
        self._environment = environment
        self._child: _Child | None = None
        self._closed = False
        self._last_used = 0.0
        self._in_use = threading.Lock()
        self._starting_or_stopping = threading.Lock()

    def run(
        self, function: Callable[..., T], *arguments: object, time_limit: float | None = None
    ) -> T:
        request = pickle.dumps((function, arguments))
        with self._in_use:
            pipe = self._started().pipe
            try:
                pipe.send_bytes(request)
                if not pipe.poll(time_limit):
                    raise ChildTimeoutError
                answer = pipe.recv_bytes()
            except BaseException as error:  # Even after Ctrl-C: the next caller must not get it.
                self._stop()
                if isinstance(error, EOFError | OSError):
                    raise ChildDiedError from None
                raise
            self._last_used = time.monotonic()
        result: T
        result, failure, its_traceback = pickle.loads(answer)
        if failure is not None:
            raise failure from RuntimeError(f"In a child process:\n{its_traceback}")
        return result

    def stop_if_idle(self, seconds: float) -> None:
        """End the process if it has had nothing to run for so long."""
        if self._in_use.acquire(blocking=False):
            try:
                if time.monotonic() - self._last_used >= seconds:
                    self._stop()
            finally:
                self._in_use.release()

    def close(self) -> None:
        """End the process at once. A thread that is waiting in `run` gets an exception."""
        self._closed = True
        self._stop()

    def _started(self) -> _Child:
        with self._starting_or_stopping:
            if self._closed:
                raise CancelledError
            if self._child is None or not self._child.process.is_alive():
                ours, theirs = SPAWN.Pipe()
                with theirs:  # With only the child holding its end, the pipe closes if it dies.
                    arguments = theirs, self._environment
                    process = SPAWN.Process(target=_serve, args=arguments, daemon=True)
                    process.start()
                self._child = _Child(process, ours)
            return self._child

    def _stop(self) -> None:
        with self._starting_or_stopping:
            if self._child:
                self._child.process.kill()
                self._child.process.join()
            self._child = None


def _serve(pipe: Connection, environment: dict[str, str]) -> None:
    os.environ.update(environment)
    follow_parent()
    with suppress(EOFError, ConnectionError):  # The parent has let go.
        while True:
            pipe.send_bytes(_answer_to(pipe.recv_bytes()))


def _answer_to(request: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps((function(*arguments), None, None))
    except Exception as error:
        return pickle.dumps((None, error, traceback.format_exc()))
