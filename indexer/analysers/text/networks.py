"""RapidOCR's detector and recogniser, from the files in its wheel, on OpenVINO.

RapidOCR's own engine classes can download models and fonts, so none of them is used.
"""

import indexer.encoders.openvino  # noqa: F401  It turns OpenVINO's telemetry off.

# isort: split
from functools import cached_property
from importlib.resources import files
from typing import Any

import cv2
import numpy as np
import openvino as ov
import openvino.opset13 as ops
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""Rows of bytes, in the order blue, green, red."""

STRIDE = 32

_DETECTOR = "PP-OCRv6_det_small.onnx"
_RECOGNISER = "PP-OCRv6_rec_small.onnx"
_LINE_HEIGHT = 48
_WIDEST_LINE = 3200
_WIDTH_STEP = 48  # A shape that is new to OpenVINO costs as much again as the run.


class TextNetworks:
    """For one thread. Each network is loaded on first use, and most photos need only the first."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._core = ov.Core()

    def text_map(self, pixels: Pixels) -> NDArray[np.float32]:
        """For each pixel, the chance that it is in a line's core. Sides are multiples of STRIDE."""
        chances: NDArray[np.float32] = self._detector.infer([pixels[np.newaxis]])[0][0, 0]
        return chances

    def recognise(self, line: Pixels) -> tuple[str, float]:
        """The text of one level line, and the mean confidence in its characters."""
        request, alphabet = self._recogniser
        width = min(_WIDEST_LINE, max(8, round(_LINE_HEIGHT * line.shape[1] / line.shape[0])))
        padded = np.full((1, _LINE_HEIGHT, (width // _WIDTH_STEP + 1) * _WIDTH_STEP, 3), 127, "u1")
        padded[0, :, :width] = cv2.resize(line, (width, _LINE_HEIGHT))
        chances, classes = (output.ravel() for output in request.infer([padded]).to_tuple())
        # CTC: class 0 is a blank, and a class that repeats is one character.
        kept = (classes != 0) & (np.diff(classes, prepend=0) != 0)
        text = "".join(alphabet[index] for index in classes[kept]).strip()
        return text, float(chances[kept].mean()) if text else 0.0

    @cached_property
    def _detector(self) -> Any:
        return self._compiled(self._read(_DETECTOR))

    @cached_property
    def _recogniser(self) -> tuple[Any, list[str]]:
        model = self._read(_RECOGNISER)
        characters = model.get_rt_info()["framework"]["character"].value.splitlines()
        # Only the likeliest of 18,000 classes leaves the graph.
        chances = model.get_results()[0].input_value(0)
        best = ops.topk(chances, 1, axis=2, mode="max", sort="none")
        graph = ov.Model(best.outputs(), model.get_parameters())
        return self._compiled(graph), ["", *characters, " "]

    def _read(self, name: str) -> Any:
        return self._core.read_model(str(files("rapidocr") / "models" / name))

    def _compiled(self, model: Any) -> Any:
        steps = ov.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().model().set_layout(ov.Layout("NCHW"))
        steps.input().preprocess().convert_element_type(ov.Type.f32).mean(127.5).scale(127.5)
        settings = {"INFERENCE_NUM_THREADS": self._threads, "ENABLE_CPU_PINNING": False}
        return self._core.compile_model(steps.build(), "CPU", settings).create_infer_request()
