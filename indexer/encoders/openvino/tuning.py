"""Chooses the number format for one graph, by trying each that the CPU offers.

A format must give the float32 graph's vectors on samples that its calibration has not seen. Memory
is given back between the steps, or one step's hundreds of megabytes would add to the next's.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from indexer.encoders.openvino.graph import Graphs
from indexer.encoders.openvino.layers import Channels, Node
from indexer.encoders.openvino.tower import Tower, compiled, number_formats, write_compiled
from indexer.encoders.protocol import Vectors, unit
from indexer.encoders.samples import agrees
from indexer.encoders.weights import UnsupportedModelError
from indexer.system.resources import return_free_memory

Inputs = Sequence[NDArray[Any]]

_TIMED_ROUNDS = 5
# Another format must save this share of the first one's time to win, so that noise decides nothing.
_CLEAR_GAIN = 0.1


@dataclass(frozen=True)
class Tuning:
    graphs: Graphs
    build: Callable[[Graphs], ov.Model]
    file_for: Callable[[str], Path]
    """Where the graph of a number format is written."""

    def formats(self, calibration: Inputs, check: Inputs) -> list[str]:
        """Those that are right, best first, each with its file written."""
        channels, expected = self._run_in_float32(calibration, check)
        graphs = replace(self.graphs, channels=channels)
        for tier in (number_formats(), ["float32"]):
            if passed := [name for name in tier if self._passes(graphs, name, check, expected)]:
                first, *others = passed
                costs = {name: self._relative_time(name, first, check[0]) for name in others}
                return best_first(first, costs)
        raise UnsupportedModelError("OpenVINO gives no steady answer for it on this processor")

    def _run_in_float32(
        self, calibration: Inputs, check: Inputs
    ) -> tuple[dict[str, Channels], Vectors]:
        """What each linear layer sees on the first inputs, and the vectors of the second."""
        return_free_memory()
        taps: dict[str, Node] = {}
        graph = self.build(replace(self.graphs, taps=taps))
        first_tap = len(graph.outputs)
        graph.add_outputs(list(taps.values()))
        request = compiled(graph, "float32").create_infer_request()
        seen: dict[str, list[Channels]] = defaultdict(list)
        for values in calibration:
            request.infer([values[np.newaxis]], share_outputs=True)
            for layer, tensor in zip(taps, request.output_tensors[first_tap:], strict=True):
                seen[layer].append(Channels.of(tensor.data))
        expected = []
        for values in check:
            request.infer([values[np.newaxis]], share_outputs=True)
            expected.append(unit(request.get_output_tensor(0).data[0]))
        channels = {layer: Channels.merged(samples) for layer, samples in seen.items()}
        return channels, np.concatenate(expected)

    def _passes(self, graphs: Graphs, number_format: str, check: Inputs, expected: Vectors) -> bool:
        file = self.file_for(number_format)
        try:
            return_free_memory()
            graphs = replace(graphs, number_format=number_format)
            write_compiled(self.build(graphs), number_format, file)
            return_free_memory()
            outputs = Tower(file, number_format, None).run(check)
        except RuntimeError:  # OpenVINO has no kernel for this graph on this CPU.
            return False
        return agrees(unit(np.concatenate([output[0] for output in outputs])), expected)

    def _relative_time(self, number_format: str, other: str, values: NDArray[Any]) -> float:
        """CPU time on one thread, taken in turns, so that other programs' load does not count."""
        return_free_memory()
        towers = [Tower(self.file_for(name), name, workers=1) for name in (number_format, other)]
        rounds = [[_cpu_seconds(tower, values) for tower in towers] for _ in range(_TIMED_ROUNDS)]
        return median(ours / theirs for ours, theirs in rounds)


def best_first(first: str, relative_times: Mapping[str, float]) -> list[str]:
    costs = {first: 1 - _CLEAR_GAIN, **relative_times}
    return sorted(costs, key=costs.__getitem__)


def _cpu_seconds(tower: Tower, values: NDArray[Any]) -> float:
    start = time.process_time()
    tower.run([values])
    return max(time.process_time() - start, 1e-6)
