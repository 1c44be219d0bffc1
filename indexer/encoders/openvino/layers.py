"""A linear layer as graph nodes: in floating point, or as an exact product of 8-bit integers.

One scale for a whole tensor ruins this model, because a few channels of a few tokens are a
thousand times the rest. So each token gets its own scale as it passes, and the channels are evened
out first, with the inverse folded into the weights. docs/encoders.md has the reasoning.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import openvino as ov
import openvino.opset13 as op
from numpy.typing import ArrayLike, NDArray

Node: TypeAlias = Any
Array: TypeAlias = NDArray[np.floating[Any]]

# Channels mixed by one rotation. It halves the error for 3% of the time (everyday photos, Zen 3).
_ROTATION_BLOCK = 64


@dataclass(frozen=True)
class Channels:
    """What each input channel of a layer looked like on sample inputs."""

    mean: Array
    deviation: Array
    peak: Array
    tokens: int

    @classmethod
    def of(cls, rows: Array) -> "Channels":
        return cls(rows.mean(axis=0), rows.std(axis=0), np.abs(rows).max(axis=0), len(rows))

    @classmethod
    def merged(cls, samples: Sequence["Channels"]) -> "Channels":
        """As if all their tokens had been measured together."""
        tokens = sum(sample.tokens for sample in samples)
        shares = np.array([sample.tokens / tokens for sample in samples], np.float32)
        mean = shares @ [sample.mean for sample in samples]
        variance = shares @ [sample.deviation**2 + (sample.mean - mean) ** 2 for sample in samples]
        peak = np.max([sample.peak for sample in samples], axis=0)
        return cls(mean, np.sqrt(variance), peak, tokens)


def constant(values: ArrayLike) -> Node:
    return op.constant(np.ascontiguousarray(values, np.float32))


def float_linear(x: Node, weight: Array, bias: Array) -> Node:
    return op.matmul(x, constant(weight), False, True) + constant(bias)


def bfloat16_linear(x: Node, weight: Array, bias: Array) -> Node:
    """Rounded here, as OpenVINO would round it, so that the graph takes half the memory."""
    return op.matmul(x, op.convert(_bfloat16(weight), np.float32), False, True) + constant(bias)


def mixed_bfloat16_linear(x: Node, weight: Array, bias: Array) -> Node:
    """Amid float32. Not for a graph's last step: OpenVINO would leave its output in bfloat16."""
    product = op.matmul(op.convert(x, ov.Type.bf16), _bfloat16(weight), False, True)
    return op.convert(product, np.float32) + constant(bias)


def grouped_int8_linear(x: Node, weight: Array, bias: Array) -> Node:
    """8-bit weights alone. With VNNI, OpenVINO rounds the inputs itself, in groups of channels."""
    low, high = weight.min(axis=1, keepdims=True), weight.max(axis=1, keepdims=True)
    scale = (np.maximum(high, 0) - np.minimum(low, 0)) / 255 + 1e-12
    zero = np.rint(-np.minimum(low, 0) / scale)
    integers, zeros = (
        op.convert(op.constant(values.clip(0, 255).astype(np.uint8)), np.float32)
        for values in (np.rint(weight / scale) + zero, zero)
    )
    return op.matmul(x, (integers - zeros) * constant(scale), False, True) + constant(bias)


@dataclass(frozen=True)
class Smoothing:
    """Evens out a layer's input channels: centres, balances and rotates them."""

    mean: Array
    balance: Array
    rotation: Array

    @classmethod
    def of(cls, weight: Array, channels: Channels, group: int) -> "Smoothing":
        """Channels are mixed only within each `group` of so many."""
        # Splits each channel's size evenly between input and weight, as SmoothQuant does.
        balance = np.sqrt((channels.deviation + 1e-6) / _reach(weight))
        balance = np.clip(balance / np.median(balance), 0.05, 50)
        return cls(channels.mean, balance, _hadamard(math.gcd(_ROTATION_BLOCK, group)))

    def apply(self, x: Node) -> Node:
        x = x * constant(1 / self.balance) - constant(self.mean / self.balance)
        blocks = op.reshape(x, [-1, len(self.rotation)], False)
        x = op.matmul(blocks, constant(self.rotation), False, False)
        return op.reshape(x, [1, -1, len(self.mean)], False)

    def applied_by(self, weight: Array, bias: Array) -> tuple[Array, Array]:
        """The layer before, changed so that its outputs are smooth already, at no cost."""
        centred = (bias - self.mean) / self.balance
        return self._rotated(weight.T / self.balance).T, self._rotated(centred)

    def undone_by(self, weight: Array, bias: Array) -> tuple[Array, Array]:
        """The layer itself, changed so that smooth inputs give its old outputs."""
        return self._rotated(weight * self.balance), bias + weight @ self.mean

    def _rotated(self, rows: Array) -> Array:
        return (rows.reshape(-1, len(self.rotation)) @ self.rotation).reshape(rows.shape)


def int8_linear(x: Node, weight: Array, bias: Array, channels: Channels) -> Node:
    """For inputs of either sign."""
    smoothing = Smoothing.of(weight, channels, weight.shape[1])
    return int8_linear_of_smooth(smoothing.apply(x), *smoothing.undone_by(weight, bias))


def int8_linear_of_smooth(x: Node, weight: Array, bias: Array) -> Node:
    step = (op.reduce_max(op.abs(x), [-1], True) + constant(1e-6)) * constant(1 / 127)
    return _integer_product(x, step, constant(128), *round_weights(weight)) + constant(bias)


def int8_linear_after_gelu(x: Node, weight: Array, bias: Array, channels: Channels) -> Node:
    """For inputs that are sparse and hardly ever negative, which a rotation would only blur."""
    # Finer steps for the channels that count most, and coarser ones for the few that peak.
    peaks = np.maximum(1, channels.peak / np.percentile(channels.peak, 99))
    damping = np.sqrt(peaks) / _reach(weight)
    x = x * constant(1 / damping)
    integers, scale = round_weights(weight * damping)
    rounding_error = weight - integers * scale[:, np.newaxis] / damping

    below = op.maximum(op.negative(op.reduce_min(x, [-1], True)), constant(1e-6))
    step = (op.maximum(op.reduce_max(x, [-1], True), constant(0)) + below) * constant(1 / 254)
    # A whole number, so that the many inputs near zero stay near zero beside a huge one.
    zero = op.round(below / step, "half_to_even")
    product = _integer_product(x, step, zero, integers, scale)
    return product + constant(bias + rounding_error @ channels.mean)


def round_weights(weight: Array) -> tuple[NDArray[np.int8], Array]:
    """Integer weights and a scale for each row.

    Without VNNI, x86 adds each two neighbouring products in 16 bits and saturates. Keeping every
    pair's sum within 128 makes that impossible, so all x86 CPUs compute the same integers.
    """
    pairs = weight[:, ::2] + weight[:, 1::2]
    scale = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1)) / 127 + 1e-12
    return np.rint(weight / scale[:, np.newaxis]).astype(np.int8), scale


def _integer_product(
    x: Node, step: Node, zero: Node, integers: NDArray[np.int8], scale: Array
) -> Node:
    """`x @ (integers * scale).T`, with each token rounded to `zero` plus a count of its `step`."""
    outputs, inputs = integers.shape
    byte_range = [constant(0), constant(255)]
    x = op.fake_quantize(x * (constant(1) / step) + zero, *byte_range, *byte_range, 256)
    # As a 1 x 1 convolution: on AVX2 that kernel is twice as fast as the int8 matrix product's.
    x = op.transpose(op.reshape(x, [1, 1, -1, inputs], False), [0, 3, 1, 2])
    kernel = op.convert(op.constant(integers.reshape(outputs, inputs, 1, 1)), np.float32)
    kernel = kernel * constant(scale.reshape(outputs, 1, 1, 1))
    y = op.convolution(x, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
    y = op.reshape(op.transpose(y, [0, 2, 3, 1]), [1, -1, outputs], False)
    return (y - zero * constant(scale * integers.sum(axis=1))) * step


def _bfloat16(values: Array) -> Node:
    bits = np.ascontiguousarray(values, np.float32).view(np.uint32)
    halves = ov.Tensor(ov.Type.bf16, values.shape)
    halves.data.view(np.uint16)[:] = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return op.constant(halves)


def _reach(weight: Array) -> Array:
    """How much each input channel moves the output."""
    reach: Array = np.sqrt((weight**2).mean(axis=0)) + 1e-6
    return reach


def _hadamard(size: int) -> Array:
    """An orthogonal matrix that spreads each channel evenly over `size` channels."""
    index = np.arange(size)
    signs = (-1.0) ** np.bitwise_count(index[:, np.newaxis] & index)
    return np.asarray(signs / np.sqrt(size), np.float32)
