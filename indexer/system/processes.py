"""Child processes: always spawned, and never outliving their parent."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, ProcessPoolExecutor, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar

T = TypeVar("T")

# A forked child would inherit FAISS, the model's threads and open database connections.
SPAWN = multiprocessing.get_context("spawn")

# Children are ended by killing them. Python's resource tracker, a process that reads this variable
# when it starts, then removes the semaphores of their own children, and need not warn of that.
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


def _start_child(environment: dict[str, str]) -> None:
    os.environ.update(environment)
    follow_parent()


class ChildDiedError(Exception):
    """A child process ended before it answered: it crashed, or was killed."""


class ChildTimeoutError(Exception):
    """A child process did not answer within its time limit, and was killed."""


class ChildProcess:
    """Runs functions in one process, which starts on first use and again after it has died."""

    def __init__(self, **environment: str) -> None:
        """It sets these variables before it imports a function."""
        self._environment = environment
        self._executor: ProcessPoolExecutor | None = None
        self._process: BaseProcess | None = None
        self._closed = False
        self._running, self._last_used = 0, 0.0
        self._lock = threading.Lock()

    def run(
        self, function: Callable[..., T], *arguments: object, time_limit: float | None = None
    ) -> T:
        with self._lock:
            self._running += 1
        try:
            return self._run(function, arguments, time_limit)
        finally:
            with self._lock:
                self._running, self._last_used = self._running - 1, time.monotonic()

    def stop_if_idle(self, seconds: float) -> None:
        """End the process if it has had nothing to run for so long."""
        with self._lock:
            if not self._running and time.monotonic() - self._last_used >= seconds:
                self._stop()

    def _run(
        self, function: Callable[..., T], arguments: tuple[object, ...], time_limit: float | None
    ) -> T:
        executor = None
        try:
            with self._lock:
                if self._closed:
                    raise CancelledError
                if self._process and not self._process.is_alive():
                    self._stop()
                executor = self._executor = self._executor or ProcessPoolExecutor(
                    1, SPAWN, _start_child, (self._environment,)
                )
                if self._process is None:
                    pid = executor.submit(os.getpid).result()
                    children = multiprocessing.active_children()
                    self._process = next((child for child in children if child.pid == pid), None)
                task = executor.submit(function, *arguments)
            if wait([task], time_limit).done:
                return task.result()
            error: Exception = ChildTimeoutError()
        except BrokenExecutor:
            error = ChildDiedError()
        with self._lock:
            if self._executor is executor:
                self._stop()
        raise error

    def close(self) -> None:
        """End the process at once. A thread that is waiting in `run` gets an exception."""
        with self._lock:
            self._closed = True
            self._stop()

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
        if self._executor:
            self._executor.shutdown()
        self._executor = self._process = None
