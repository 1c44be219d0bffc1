"""Worker processes that do all decoding, so that a crash or a hang costs one file."""

import queue
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from typing import TypeVar

from indexer.errors import DecoderFailedError, LikenessError, UndecodableError
from indexer.system.processes import ChildDiedError, ChildProcess, ChildTimeoutError

if sys.platform == "linux":
    import resource

T = TypeVar("T")

# A 200-megapixel HEIC takes a tenth of this on two cores.
TIME_LIMIT = 120.0
_MEMORY_LIMIT = 6 * 2**30
_ATTEMPTS = 3
# How Pillow, libheif, libavif, libjxl and LibRaw word it.
_OUT_OF_MEMORY = re.compile(
    r"MemoryError|bad_alloc|(out of |[iu]nsufficient ?|allocate )memory|memory allocation",
    re.IGNORECASE,
)

# Raise this when our own decoding learns to read more, so that failed files are tried again.
_DECODING_VERSION = 2


@cache
def decoder_version() -> str:
    libraries = ("pillow", "pillow-heif", "pillow-jxl-plugin", "rawpy", "av")
    return " ".join([str(_DECODING_VERSION), *map(version, libraries)])


class Decoders:
    """Starts each process when it is first needed, and replaces one that has died."""

    def __init__(self, workers: int, time_limit: float = TIME_LIMIT) -> None:
        self._time_limit = time_limit
        # There is a decoder for each core, so numpy's own threads would only spin.
        self._processes = [ChildProcess(OPENBLAS_NUM_THREADS="1") for _ in range(workers)]
        self._idle = queue.LifoQueue[ChildProcess]()
        for process in self._processes:
            self._idle.put(process)

    def run(
        self, function: Callable[..., T], *arguments: object, time_limit: float | None = None
    ) -> T:
        """A kill or a lack of memory is retried at once; a time-out is left to a later run."""
        limit = time_limit or self._time_limit
        task = partial(_with_memory_limit, function, *arguments)
        process = self._idle.get()
        try:
            for _ in range(_ATTEMPTS):
                try:
                    return process.run(task, time_limit=limit)
                except ChildDiedError:
                    reason = "the decoder crashed or was killed"
                except MemoryError:
                    reason = "the decoder ran out of memory"
                except ChildTimeoutError:
                    reason = f"decoding took over {limit:.0f} seconds"
                    break
            raise DecoderFailedError(reason)
        finally:
            self._idle.put(process)

    def release_idle(self, seconds: float) -> None:
        for process in self._processes:
            process.stop_if_idle(seconds)

    def close(self) -> None:
        """Threads that are waiting in `run` get an exception."""
        for process in self._processes:
            process.close()


def _with_memory_limit(function: Callable[..., T], *arguments: object) -> T:
    """Some decoders allocate before we can see a picture's size. They fail, not the machine."""
    if sys.platform == "linux":
        limit, hard = _MEMORY_LIMIT, resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (limit if hard < 0 else min(limit, hard), hard))
    try:
        return function(*arguments)
    except UndecodableError as error:
        cause = error.__context__
        while cause is not None:  # The decoding library's own error, under ours.
            if _OUT_OF_MEMORY.search(repr(cause)):
                raise MemoryError from None
            cause = cause.__context__
        raise
    except (LikenessError, OSError, MemoryError):
        raise
    except Exception as error:  # A fault that one file brings out must not end the whole job.
        raise DecoderFailedError(f"the decoder failed: {error!a}"[:300]) from None
