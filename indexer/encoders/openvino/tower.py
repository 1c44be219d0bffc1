"""One side of the model, as OpenVINO runs it."""

import queue
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from indexer.encoders.protocol import Vectors, unit
from indexer.system.resources import usable_cores

# OpenVINO deadlocks if two threads make its first exchange with numpy at the same moment.
_NUMPY_BRIDGE = threading.Lock()
_WIDE_FOR = 30  # Seconds after the last rush. Then the streams' 200 MB are let go.

_Requests = queue.SimpleQueue[Any]


def compiled(graph: ov.Model, number_format: str, workers: int | None) -> memoryview:
    """Loading this takes a third of the time that compiling the graph does."""
    model = ov.Core().compile_model(graph, "CPU", _settings(number_format, workers))
    blob: memoryview = model.export_model().getbuffer()
    return blob


class Tower:
    """Loaded on first use. With `workers`, each has a stream of one core; otherwise one has all.

    One that `widens` goes over to a stream for each core while inputs queue up, two for each core.
    That is quicker than a batch in one graph, and gives the same vectors.
    """

    def __init__(
        self, file: Path, number_format: str, workers: int | None, widens: bool = False
    ) -> None:
        self._file = file
        self._format = number_format
        self._workers = workers
        self._wide = usable_cores() if widens and usable_cores() > 1 else None
        self._streams: dict[int | None, _Requests] = {}
        self._waiting, self._last_rush = 0, 0.0
        self._lock = threading.Lock()

    def embed(self, inputs: Sequence[NDArray[Any]]) -> Vectors:
        with self._lock:
            streams = self._streams_for(self._waiting + len(inputs))
            if streams not in self._streams:
                self._streams[streams] = self._load(streams)
            idle = self._streams[streams]
            self._waiting += len(inputs)
        try:
            if len(inputs) == 1 or streams is None:
                return np.stack([_run(idle, values) for values in inputs])
            with ThreadPoolExecutor(streams) as threads:
                return np.stack(list(threads.map(lambda values: _run(idle, values), inputs)))
        finally:
            with self._lock:
                self._waiting -= len(inputs)

    def _streams_for(self, waiting: int) -> int | None:
        if self._wide and waiting > 2 * self._wide:
            self._last_rush = time.monotonic()
            return self._wide
        if self._wide and time.monotonic() > self._last_rush + _WIDE_FOR:
            self._streams.pop(self._wide, None)
        return self._workers

    @cached_property
    def _blob(self) -> ov.Tensor:
        """Read, not mapped: cutting a mapped file kills its reader."""
        content = np.fromfile(self._file, np.uint8)
        with _NUMPY_BRIDGE:
            return ov.Tensor(content, shared_memory=True)

    def _load(self, streams: int | None) -> _Requests:
        model = ov.Core().import_model(self._blob, "CPU", _settings(self._format, streams))
        idle = _Requests()
        for _ in range(streams or 1):
            idle.put(model.create_infer_request())
        return idle


def _run(idle: _Requests, values: NDArray[Any]) -> Vectors:
    request = idle.get()
    try:
        with _NUMPY_BRIDGE:
            request.start_async([values[np.newaxis]])
        request.wait()
        with _NUMPY_BRIDGE:
            return unit(request.get_output_tensor().data.ravel())
    finally:
        idle.put(request)


def _settings(number_format: str, workers: int | None) -> dict[str, Any]:
    return {
        "PERFORMANCE_HINT": "THROUGHPUT" if (workers or 1) > 1 else "LATENCY",
        "NUM_STREAMS": workers or 1,
        "INFERENCE_PRECISION_HINT": "bf16" if number_format == "bfloat16" else "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
        "ENABLE_CPU_PINNING": False,  # Decoders and searches share these cores.
        "INFERENCE_NUM_THREADS": workers or usable_cores(),
    }
