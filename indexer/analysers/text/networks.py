"""RapidOCR's detector and recogniser, from the files in its wheel, on OpenVINO.

RapidOCR's own engine classes can download models and fonts, so none of them is used.
"""

import indexer.encoders.openvino  # noqa: F401  It turns OpenVINO's telemetry off.

# isort: split
from functools import cached_property
from importlib.resources import files
from math import ceil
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
# A short line is quicker to read without the padding that the recogniser was trained with. It gets
# that padding only if the first reading is less sure than this.
_TRAINED_WIDTH, _SURE = 320, 0.97
_MAYBE_UPSIDE_DOWN = 0.9
_WIDTH_STEP = 64  # Each new width costs OpenVINO 10 ms and 6 MB, so there are about twenty.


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
        """The text of one level line, either way up, and the mean confidence in its characters."""
        width = min(_WIDEST_LINE, max(8, ceil(_LINE_HEIGHT * line.shape[1] / line.shape[0])))
        resized = cv2.resize(line, (width, _LINE_HEIGHT))
        step = max(_WIDTH_STEP, 2 ** width.bit_length() // 8)
        padded_width = (width // step + 1) * step
        text, confidence = self._decode(resized, padded_width)
        if confidence >= _SURE or (len(text) < 2 and width < 2 * _LINE_HEIGHT):
            return text, confidence
        if confidence < _MAYBE_UPSIDE_DOWN:
            turned, turned_confidence = self._decode(resized[::-1, ::-1], padded_width)
            if turned_confidence > _MAYBE_UPSIDE_DOWN and len(turned) >= max(2, len(text)):
                return turned, turned_confidence
        if text and padded_width < _TRAINED_WIDTH:
            return self._decode(resized, _TRAINED_WIDTH)
        return text, confidence

    def _decode(self, line: Pixels, padded_width: int) -> tuple[str, float]:
        request, alphabet = self._recogniser
        padded = np.full((1, _LINE_HEIGHT, padded_width, 3), 127, np.uint8)
        padded[0, :, : line.shape[1]] = line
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
