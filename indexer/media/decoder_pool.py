"""Worker processes that do all decoding, so that a crash or a hang costs one file."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, TimeoutError
from functools import cache
from importlib.metadata import version
from typing import Any, TypeVar
from weakref import WeakSet

import pebble

from indexer.errors import UndecodableError
from indexer.system.processes import close_pool, process_pool

if sys.platform == "linux":
    import resource

T = TypeVar("T")

# A 200-megapixel HEIC takes a tenth of this on two cores.
TIME_LIMIT = 120.0
_MEMORY_LIMIT = 6 * 2**30

# Raise this when our own decoding learns to read more, so that failed files are tried again.
_DECODING_VERSION = 1


@cache
def decoder_version() -> str:
    libraries = ("pillow", "pillow-heif", "pillow-jxl-plugin", "rawpy")
    return " ".join([str(_DECODING_VERSION), *map(version, libraries)])


class Decoders:
    """Starts its processes on first use."""

    def __init__(self, workers: int, time_limit: float = TIME_LIMIT) -> None:
        self._pool = process_pool(workers)
        self._time_limit = time_limit
        self._scheduling = threading.Lock()
        self._tasks: WeakSet[Future[Any]] = WeakSet()

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        with self._scheduling:
            task = self._pool.schedule(_capped, [function, *arguments], timeout=self._time_limit)
            self._tasks.add(task)
        try:
            result: T = task.result()
        except TimeoutError:
            raise UndecodableError(f"decoding took over {self._time_limit:.0f} seconds") from None
        except pebble.ProcessExpired as crash:
            raise UndecodableError(f"the decoder crashed (exit code {crash.exitcode})") from None
        return result

    def close(self) -> None:
        """Threads that are waiting in `run` get an exception."""
        with self._scheduling:
            close_pool(self._pool)
            for task in list(self._tasks):
                task.cancel()


def _capped(function: Callable[..., T], *arguments: object) -> T:
    """Some decoders allocate before we can see a picture's size. They fail, not the machine."""
    if sys.platform == "linux":
        limit, hard = _MEMORY_LIMIT, resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (limit if hard < 0 else min(limit, hard), hard))
    return function(*arguments)
