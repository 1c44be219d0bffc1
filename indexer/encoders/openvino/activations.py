"""The activation functions of CLIP and SigLIP as graph nodes."""

import math
from collections.abc import Callable

import numpy as np
import openvino.opset13 as op

from indexer.encoders.openvino.layers import Array, Node, constant
from indexer.encoders.weights import UnsupportedModelError

_LINEAR, _CUBIC = 1.595769122, 0.07135481627
_EXACT: dict[str, Callable[[Node], Node]] = {
    # The tanh form, rewritten with a sigmoid: equal, and four times as fast on AVX2.
    "gelu_pytorch_tanh": lambda x: (
        x * op.sigmoid(x * (x * x * constant(_CUBIC) + constant(_LINEAR)))
    ),
    "quick_gelu": lambda x: x * op.sigmoid(x * constant(1.702)),
    "gelu": lambda x: op.gelu(x, "erf"),
}

_SATURATED = 3.75  # Beyond this, GELU is within 0.0003 of its input or of zero.
_TERMS = 7


def activation(name: str, x: Node, approximate: bool = False) -> Node:
    """An `approximate` one is within 0.0005, which is far less than a step of int8."""
    if name not in _EXACT:
        raise UnsupportedModelError(f"its activation is {name}")
    return _polynomial_gelu(x) if approximate and name == "gelu_pytorch_tanh" else _EXACT[name](x)


def _polynomial_gelu(x: Node) -> Node:
    """With no exponential or division, it takes two fifths of the time (Zen 5)."""
    clamped = op.clamp(x, -_SATURATED, _SATURATED)
    square = clamped * clamped
    *lower, highest = _gate_coefficients()
    series = constant(highest)
    for coefficient in reversed(lower):
        series = square * series + constant(coefficient)
    return x * (clamped * series + constant(0.5))


def _gate_coefficients() -> Array:
    """Of the odd powers in the sigmoid of the tanh form, fitted to reach exactly 0 and 1."""
    x = _SATURATED * np.sin(np.linspace(0, math.pi / 2, 200))
    gate, weights = np.tanh((_CUBIC * x**3 + _LINEAR * x) / 2) / 2, x.copy()
    gate[-1], weights[-1] = 0.5, 1e6
    odd = list(range(1, 2 * _TERMS, 2))
    coefficients: Array = np.polynomial.polynomial.polyfit(x, gate, odd, w=weights)[odd]
    return coefficients
