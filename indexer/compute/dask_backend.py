"""A backend whose steps run on Dask's workers, which read the files from shared storage."""

import logging
import multiprocessing
import os
import threading
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from indexer.compute.backend import LocalBackend, Reading, Reuse
from indexer.encoders.sources import Source
from indexer.errors import LikenessError, UnavailableError, missing_extra
from indexer.media.preparation import Prepared
from indexer.system.resources import default_model_cache, usable_cores

try:
    import distributed
except ImportError:
    raise missing_extra("dask") from None

_WAIT = 15  # Seconds, for the scheduler and then for its first worker.
_TASKS_A_THREAD = 3
_LOADING = threading.Lock()


class DaskBackend:
    def __init__(self, address: str, source: Source) -> None:
        self._source = source
        self._address = address
        for name in ("distributed", "distributed.client"):  # Our own errors say what went wrong.
            logging.getLogger(name).handlers = [logging.NullHandler()]
        try:
            self._client = distributed.Client(address, timeout=_WAIT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UnavailableError(
                f"No Dask scheduler answers at {address} ({error}). Start one: dask scheduler"
            ) from None
        try:
            self._client.wait_for_workers(1, _WAIT)
            # All load the model at once, and not each when its first file comes.
            loading = [
                self._submit("space", workers=[worker], allow_other_workers=True)
                for worker in self._client.nthreads()
            ]
            self.space, *others = map(self._result, loading)
            if set(others) - {self.space}:
                raise LikenessError("The workers' copies of the encoder differ.")
        except BaseException as error:
            self.close()
            if isinstance(error, TimeoutError):
                raise UnavailableError(
                    f"The scheduler has no worker. Start some: dask worker {address}"
                ) from None
            raise
        self.width = _TASKS_A_THREAD * max(1, sum(self._client.nthreads().values()))

    def identify(self, path: str) -> str:
        photo_id: str = self._result(self._submit("identify", path))
        return photo_id

    def prepare(self, path: str) -> Prepared:
        prepared: Prepared = self._result(self._submit("prepare", path))
        return prepared

    def read(self, path: str, reuse: Reuse, prepared: Prepared | None = None) -> Reading:
        """Workers have no catalog to ask, so they embed even a photo whose tags alone are new."""
        reading: Reading = self._result(self._submit("read", path, {}.get))
        vector = reuse(reading.prepared.look_id)
        return reading if vector is None else Reading(reading.prepared, vector, embedded=False)

    def interrupt(self) -> None:
        self._client.close()

    close = interrupt

    def _submit(self, *step: object, **options: Any) -> Any:
        return self._client.submit(_on_worker, self._source, *step, pure=False, **options)

    def _result(self, task: Any) -> Any:
        try:
            return task.result()
        except distributed.KilledWorker:
            raise OSError("several workers died while they had it") from None
        except CancelledError:
            raise UnavailableError(
                f"Lost the scheduler at {self._address}. What was finished is kept; run this again."
            ) from None


def _on_worker(source: Source, member: str, *arguments: object) -> Any:
    with _LOADING:
        found = getattr(_backend(source), member)
    result = found(*arguments) if arguments else found
    if isinstance(result, Reading):  # The model's input is most of its size, and has served.
        return replace(result, prepared=replace(result.prepared, pixels=np.zeros(0, np.uint8)))
    return result


@cache
def _backend(source: Source) -> LocalBackend:
    # Dask makes its workers daemons, which may not start decoders. Ours end with their parent.
    multiprocessing.current_process().daemon = False
    cache = Path(os.environ.get("LIKENESS_CACHE") or default_model_cache())
    threads = min(distributed.get_worker().state.nthreads, usable_cores())
    return LocalBackend.load(source, cache, threads)
