"""How fast this processor can multiply matrices, and where a picture's time goes."""

from collections import Counter

import numpy as np

from indexer.encoders.openvino.layers import constant, float_linear
from indexer.encoders.openvino.runtime import export_directory, graph_file, manifest_of
from indexer.encoders.openvino.tower import settings_for
from indexer.encoders.sources import DEFAULT
from indexer.system.resources import usable_cores
from service.settings import Settings

import openvino as ov  # isort: skip  After ours, which keeps it from reporting home.
import openvino.opset13 as op  # isort: skip

PICTURE_GOP = 35
_ROWS, _WIDTH = 1024, 3072
_ONE_CORE = {"INFERENCE_NUM_THREADS": 1, "PERF_COUNT": True}


def one_product(number_format: str) -> ov.Model:
    x = op.parameter(
        [1, _WIDTH, 1, _ROWS] if number_format == "int8" else [_ROWS, _WIDTH], np.float32
    )
    weights = np.random.default_rng(0).integers(-60, 60, (_WIDTH, _WIDTH), np.int8)
    if number_format != "int8":
        return ov.Model([float_linear(x, weights / 60, np.zeros(_WIDTH))], [x])
    byte_range = [constant(0), constant(255)]
    kernel = op.convert(op.constant(weights[..., None, None]), np.float32) * constant(0.01)
    rounded = op.fake_quantize(x, *byte_range, *byte_range, 256)
    return ov.Model([op.convolution(rounded, kernel, [1, 1], [0, 0], [0, 0], [1, 1])], [x])


def seconds_by_step(model: ov.CompiledModel) -> Counter[str]:
    request = model.create_infer_request()
    request.get_input_tensor().data[:] = 1
    for _ in range(10):
        request.infer()
    steps = Counter[str]()
    for step in request.profiling_info:
        steps[f"{step.node_type} ({step.exec_type})"] += step.real_time.total_seconds()  # type: ignore[assignment]
    return steps


def main() -> None:
    core, peaks = ov.Core(), {}
    hints = {"int8": "f32", "float32": "f32", "bfloat16": "bf16"}
    has_bfloat16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    for name in list(hints)[: 2 + has_bfloat16]:
        model = core.compile_model(
            one_product(name), "CPU", _ONE_CORE | {"INFERENCE_PRECISION_HINT": hints[name]}
        )
        peaks[name] = (
            usable_cores() * 2 * _ROWS * _WIDTH**2 / max(seconds_by_step(model).values()) / 1e9
        )
        print(
            f"{name}: {peaks[name]:.0f} GOP/s, or {peaks[name] / PICTURE_GOP:.1f} pictures a second"
        )
    directory = export_directory(Settings().cache, DEFAULT)
    chosen = (manifest_of(directory) or {})["formats"]["indexing"]
    blob = graph_file(directory, "picture", chosen).read_bytes()
    steps = seconds_by_step(core.import_model(blob, "CPU", settings_for(chosen, 1) | _ONE_CORE))
    print(f"a picture in {chosen}: {1000 * steps.total():.0f} ms of one core")
    for name, took in steps.most_common(6):
        print(f"{took / steps.total():5.0%} {name}")


if __name__ == "__main__":
    main()
