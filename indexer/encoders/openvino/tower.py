"""One side of the model, as OpenVINO runs it."""

import io
import mmap
import queue
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from indexer.encoders.protocol import Vectors, unit
from indexer.system.resources import usable_cores

# OpenVINO deadlocks if two threads make its first exchange with numpy at the same moment.
_NUMPY_BRIDGE = threading.Lock()
_PRECISIONS = {"bfloat16": "bf16", "mixed int8": "dynamic"}  # The last: as the graph has it.


class _Requests(queue.SimpleQueue[Any]):
    """One compiled model's idle requests."""

    blob: ov.Tensor
    """The model reads its weights in place, so they must live as long as it does."""

    has_all_cores: bool
    has_run = False


def number_formats() -> list[str]:
    """The formats narrower than float32 that this CPU has fast matrix products for."""
    core = ov.Core()
    if core.get_property("CPU", "DEVICE_ARCHITECTURE") != "intel64":
        return []
    if "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        return ["mixed int8", "grouped int8", "bfloat16"]
    return ["int8", "grouped int8"]


def compiled(graph: ov.Model, number_format: str) -> ov.CompiledModel:
    return ov.Core().compile_model(graph, "CPU", settings_for(number_format, None))


def write_compiled(graph: ov.Model, number_format: str, file: Path) -> None:
    """Loading this takes a third of the time that compiling the graph does."""
    with file.open("wb") as stream:
        compiled(graph, number_format).export_model(_FileAsBytesIO(stream))


class _FileAsBytesIO(io.BytesIO):
    """OpenVINO exports only to a BytesIO, and a real one would hold another copy of the model."""

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__()
        vars(self).update(write=stream.write, seek=stream.seek, tell=stream.tell)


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
        self._last_used: dict[int | None, float] = {}
        self._blob: ov.Tensor | None = None
        self._waiting = 0
        self._lock = threading.Lock()

    def embed(self, inputs: Sequence[NDArray[Any]]) -> Vectors:
        return np.stack([unit(outputs[0].ravel()) for outputs in self.run(inputs)])

    def run(self, inputs: Sequence[NDArray[Any]]) -> list[list[Vectors]]:
        """For each input, all of the graph's outputs."""
        with self._lock:
            in_a_burst = self._wide and self._waiting + len(inputs) > 2 * self._wide
            streams = self._wide if in_a_burst else self._workers
            idle = self._requests(streams)
            self._waiting += len(inputs)
        try:
            if len(inputs) == 1 or streams is None:
                return [_infer(idle, values) for values in inputs]
            with ThreadPoolExecutor(streams) as threads:
                return list(threads.map(lambda values: _infer(idle, values), inputs))
        finally:
            with self._lock:
                self._waiting -= len(inputs)
                self._last_used[streams] = time.monotonic()

    def load_ahead(self, mapped: bool = False) -> None:
        """Starts loading in another thread, which leaves the interpreter free for other work.

        A `mapped` file loads sooner. Cutting it would kill the process, so a server reads it.
        """

        def load() -> None:
            with self._lock, suppress(Exception):  # `run` tries again, and reports the error.
                self._requests(self._workers, mapped)

        if self._workers not in self._streams:
            threading.Thread(target=load, daemon=False).start()

    def release_idle(self, seconds: float, stay_loaded: bool = False) -> None:
        """Frees the streams that have not run for so long: with `stay_loaded`, only a burst's."""
        with self._lock:
            idle = [
                streams
                for streams in self._streams
                if time.monotonic() - self._last_used[streams] >= seconds
                and not (stay_loaded and streams == self._workers)
            ]
            # A run that is under way holds its own streams, and they hold the blob.
            released = [self._streams.pop(streams) for streams in idle]
            blob, self._blob = self._blob, self._blob if self._streams else None
        del released, blob  # Outside the lock, because it takes a tenth of a second.

    def _requests(self, streams: int | None, mapped: bool = False) -> _Requests:
        if streams not in self._streams:
            if self._blob is None:
                self._blob = _blob_of(self._file, mapped)
            self._streams[streams] = self._load(self._blob, streams)
        self._last_used[streams] = time.monotonic()
        return self._streams[streams]

    def _load(self, blob: ov.Tensor, streams: int | None) -> _Requests:
        settings = settings_for(self._format, streams)
        try:
            model = ov.Core().import_model(blob, "CPU", settings)
        except TypeError:  # OpenVINO 2025.2, the last for Arm with glibc 2.31, takes only bytes.
            model = ov.Core().import_model(blob.data.tobytes(), "CPU", settings)
        idle = _Requests()
        idle.blob, idle.has_all_cores = blob, streams is None
        for _ in range(streams or 1):
            idle.put(model.create_infer_request())
        return idle


def _blob_of(file: Path, mapped: bool) -> ov.Tensor:
    with file.open("rb") as stream:
        if mapped:
            content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
        else:  # Into pages of its own, which go back to the system with it.
            content = mmap.mmap(-1, file.stat().st_size, access=mmap.ACCESS_COPY)
            stream.readinto(content)
    with _NUMPY_BRIDGE:
        return ov.Tensor(np.frombuffer(content, np.uint8), shared_memory=True)


def _infer(idle: _Requests, values: NDArray[Any]) -> list[Vectors]:
    request = idle.get()
    try:
        if idle.has_all_cores and idle.has_run:  # In this thread: waking another takes 0.7 ms.
            return [output[0] for output in request.infer([values[np.newaxis]]).values()]
        with _NUMPY_BRIDGE:
            request.start_async([values[np.newaxis]])
        request.wait()
        with _NUMPY_BRIDGE:
            outputs = [output[0] for output in request.results.values()]
        idle.has_run = True
        return outputs
    finally:
        idle.put(request)


def settings_for(number_format: str, workers: int | None) -> dict[str, Any]:
    return {
        "PERFORMANCE_HINT": "THROUGHPUT" if (workers or 1) > 1 else "LATENCY",
        "NUM_STREAMS": workers or 1,
        "INFERENCE_PRECISION_HINT": _PRECISIONS.get(number_format, "f32"),
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
        "ENABLE_CPU_PINNING": False,  # Decoders and searches share these cores.
        "INFERENCE_NUM_THREADS": workers or usable_cores(),
    }
