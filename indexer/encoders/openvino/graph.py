"""The towers of CLIP, SigLIP and SigLIP 2 as OpenVINO graphs that take one picture or one sentence.

Built from the weights rather than traced, so that each linear layer can be replaced by its
integer form and work that no output depends on is left out.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import openvino as ov
import openvino.opset13 as op

from indexer.encoders.checkpoint import TowerConfig
from indexer.encoders.openvino.activations import activation
from indexer.encoders.openvino.layers import (
    Array,
    Channels,
    Node,
    Smoothing,
    bfloat16_linear,
    constant,
    float_linear,
    grouped_int8_linear,
    int8_linear,
    int8_linear_after_gelu,
    int8_linear_of_smooth,
    mixed_bfloat16_linear,
)
from indexer.media.preprocessing import Fit

PROJECTION = "projection"
"""Among a tower's weights, CLIP's final matrix, which transformers keeps outside the tower."""

_Int8Linear = Callable[[Node, Array, Array, Channels], Node]

_PATCH_EMBEDDING = "embeddings.patch_embedding"
# Rounding this early sets some photos on another course: with the first block's two in int8,
# 4 of 1,000 Flickr8k photos fall below a cosine of 0.99.
SENSITIVE_PICTURE_LAYERS = (
    _PATCH_EMBEDDING,
    "encoder.layers.0.self_attn.out_proj",
    "encoder.layers.0.mlp.fc2",
)


@dataclass(frozen=True)
class Graphs:
    config: TowerConfig
    weights: Mapping[str, Array]
    """The tower's own parameters, under their names in the files."""

    channels: Mapping[str, Channels] = field(default_factory=dict)
    """Each linear layer's inputs on samples."""

    number_format: str = "float32"

    kept_wide: tuple[str, ...] = ()
    """Layers that stay in floating point, by the start of their names."""

    taps: dict[str, Node] | None = None
    """For calibration: building a graph fills this with each linear layer's input."""

    def picture(self, fit: Fit, mean: Sequence[float], deviation: Sequence[float]) -> ov.Model:
        """From fitted 8-bit RGB pixels to a vector; for SigLIP, also to its patches' outputs, and
        their `centred_cosines`."""
        side, patch = -1 if fit.way == "patches" else fit.side, self.config.patch_size
        pixels = op.parameter([1, side, side, 3], np.uint8)
        grid = op.gather(op.shape_of(pixels), [1, 2], 0) / op.constant(patch, np.int64)
        x = self._patch_embeddings(pixels, grid, np.array(mean), np.array(deviation))
        positions = self.weights["embeddings.position_embedding.weight"]
        if self._is_clip:
            first = constant(self.weights["embeddings.class_embedding"][np.newaxis, np.newaxis])
            x = op.concat([first, x], 1) + constant(positions)
            x = self._norm(self._blocks(self._norm(x, "pre_layrnorm"), only=0), "post_layernorm")
            return ov.Model([self._project(x)], [pixels])
        x = x + (self._stretched(positions, grid) if side < 0 else constant(positions))
        patches = self._norm(self._blocks(x), "post_layernorm")
        centred = op.normalize_l2(patches - op.reduce_mean(patches, [1], True), [2], 1e-12, "add")
        cosines = op.matmul(centred, centred, False, True)
        return ov.Model([self._pool(patches), patches, cosines], [pixels])

    def region_head(self) -> ov.Model:
        """From means of patches to vectors: the pooling head, as if it attended to them evenly."""
        width = self.config.hidden_size
        means = op.parameter([1, -1, width], np.float32)
        value = self.weights["head.attention.in_proj_weight"][-width:]
        value_bias = self.weights["head.attention.in_proj_bias"][-width:]
        weight, bias = self._parameters("head.attention.out_proj")
        x = self._product(means, "head.attention", weight @ value, weight @ value_bias + bias)
        return ov.Model([x + self._mlp(self._norm(x, "head.layernorm"), "head.mlp")], [means])

    def text(self) -> ov.Model:
        """From a sentence's rows of the token table to a vector. CLIP's need no padding."""
        length = -1 if self._is_clip else self.config.max_position_embeddings
        tokens = op.parameter([1, length, self.config.hidden_size], np.float32)
        positions = constant(self.weights["embeddings.position_embedding.weight"])
        positions = op.slice(positions, [0], op.gather(op.shape_of(tokens), [1], 0), [1], [0])
        x = self._blocks(tokens + positions, only=-1, causal=self._is_clip)
        x = self._norm(x, "final_layer_norm")
        x = self._project(x) if self._is_clip else float_linear(x, *self._parameters("head"))
        return ov.Model([x], [tokens])

    @property
    def _is_clip(self) -> bool:
        return PROJECTION in self.weights

    @property
    def _is_mixed(self) -> bool:
        """Whether attention and the layers kept wide are in bfloat16, among int8 and float32."""
        return self.number_format == "mixed int8"

    def _is_int8(self, layer: str) -> bool:
        return self.number_format in ("int8", "mixed int8") and not layer.startswith(self.kept_wide)

    def _project(self, x: Node) -> Node:
        return op.matmul(x, constant(self.weights[PROJECTION]), False, True)

    def _patch_embeddings(self, pixels: Node, grid: Node, mean: Array, deviation: Array) -> Node:
        """One linear layer on each patch's pixels, with their normalisation folded in."""
        name, patch = _PATCH_EMBEDDING, self.config.patch_size
        kernel = self.weights[f"{name}.weight"]
        if kernel.ndim == 4:  # All but NaFlex have it as a convolution.
            kernel = kernel.transpose(0, 2, 3, 1)
        kernel = kernel.reshape(len(kernel), -1, 3) / deviation
        # Less 128, pixels are still exact in bfloat16, and their sums are small.
        bias = (kernel * (128 / 255 - mean)).sum(axis=(1, 2)) + self.weights.get(f"{name}.bias", 0)
        whole = op.slice(pixels, [0, 0], grid * op.constant(patch, np.int64), [1, 1], [1, 2])
        shape = op.concat(
            [op.constant([-1, patch]), op.gather(grid, [1], 0), op.constant([3 * patch])], 0
        )
        x = op.transpose(op.reshape(whole, shape, False), [0, 2, 1, 3])
        x = op.convert(op.reshape(x, [1, -1, 3 * patch**2], False), np.float32) - constant(128)
        return self._product(x, name, kernel.reshape(len(kernel), -1) / 255, bias)

    def _stretched(self, positions: Array, grid: Node) -> Node:
        """NaFlex learns a square of positions, and resizes it to each picture's grid."""
        side = math.isqrt(len(positions))
        square = constant(positions.T.reshape(1, -1, side, side))
        resized = op.interpolate(square, grid, "bilinear_pillow", "sizes", axes=[2, 3])
        return op.reshape(op.transpose(resized, [0, 2, 3, 1]), [1, -1, positions.shape[1]], False)

    def _blocks(self, x: Node, only: int | None = None, causal: bool = False) -> Node:
        """With `only`, the last block works out that one token and no other."""
        depth = self.config.num_hidden_layers
        if only is not None and self.taps is not None:  # Calibration needs every token.
            return op.gather(self._blocks(x, causal=causal), [only], 1)
        for number in range(depth):
            block = f"encoder.layers.{number}"
            kept = only if number == depth - 1 else None
            normed = self._norm(x, f"{block}.layer_norm1")
            attended = self._attention(normed, f"{block}.self_attn", kept, causal)
            x = (x if kept is None else op.gather(x, [kept], 1)) + attended
            x = x + self._mlp(self._norm(x, f"{block}.layer_norm2"), f"{block}.mlp")
        return x

    def _pool(self, x: Node) -> Node:
        """One learned query attends to all patches. Being fixed, it is folded into the keys."""
        heads, width = self.config.num_attention_heads, self.config.hidden_size
        query, key, value = self.weights["head.attention.in_proj_weight"].reshape(
            3, heads, -1, width
        )
        biases = self.weights["head.attention.in_proj_bias"].reshape(3, heads, -1)
        probe = query @ self.weights["head.probe"].ravel() + biases[0]
        keys = np.einsum("hd,hdw->hw", probe, key) / np.sqrt(probe.shape[1])
        attention = op.softmax(op.matmul(constant(keys[np.newaxis]), x, False, True), -1)
        x = op.reshape(op.matmul(attention, x, False, False), [heads, 1, width], False)
        x = op.reshape(op.matmul(x, constant(value), False, True), [1, 1, width], False)
        x = self._linear(x + constant(biases[2].ravel()), "head.attention.out_proj")
        return x + self._mlp(self._norm(x, "head.layernorm"), "head.mlp")

    def _attention(self, x: Node, name: str, only: int | None, causal: bool) -> Node:
        head_width = self.config.hidden_size // self.config.num_attention_heads
        for_query, for_key, for_value, for_output = (
            self._parameters(f"{name}.{part}_proj") for part in ("q", "k", "v", "out")
        )
        for_query = for_query[0] * head_width**-0.5, for_query[1] * head_width**-0.5
        output, smoothing = f"{name}.out_proj", None
        if self._is_int8(output):
            # A head only averages its values, so they can be smoothed in place of its output.
            smoothing = Smoothing.of(for_output[0], self.channels[output], head_width)
            for_value = smoothing.applied_by(*for_value)
        weight, bias = map(np.concatenate, zip(for_query, for_key, for_value, strict=True))
        joined = self._product(x, f"{name}.q_proj", weight, bias)
        if self._is_mixed:
            joined = op.convert(joined, ov.Type.bf16)
        query, key, value = op.split(joined, -1, 3).outputs()
        if only is not None:
            query, causal = op.gather(query, [only], 1), False
        x = self._attend(query, key, value, causal=causal)
        if self._is_mixed:
            x = op.convert(x, np.float32)
        if smoothing:
            return int8_linear_of_smooth(x, *smoothing.undone_by(*for_output))
        return self._product(x, output, *for_output)

    def _attend(self, *query_key_value: Node, causal: bool) -> Node:
        """The queries are scaled already."""
        heads_first = [0, 2, 1, 3]
        heads, width = self.config.num_attention_heads, self.config.hidden_size
        split = [0, 0, heads, width // heads]
        query, key, value = (
            op.transpose(op.reshape(x, split, True), heads_first) for x in query_key_value
        )
        # OpenVINO's own attention step would first transpose the keys, for a sixth more time.
        scores = op.matmul(query, key, False, True)
        if causal:
            scores = scores + self._causal_mask(op.gather(op.shape_of(key), [2, 2], 0))
        x = op.matmul(op.softmax(scores, -1), value, False, False)
        return op.reshape(op.transpose(x, heads_first), [0, 0, width], True)

    def _causal_mask(self, shape: Node) -> Node:
        longest = self.config.max_position_embeddings
        mask = constant(np.triu(np.full((longest, longest), -1e9), 1))
        return op.slice(mask, [0, 0], shape, [1, 1], [0, 1])

    def _mlp(self, x: Node, name: str) -> Node:
        x = self._linear(x, f"{name}.fc1")
        x = activation(self.config.hidden_act, x, approximate=self._is_int8(f"{name}.fc1"))
        return self._linear(x, f"{name}.fc2", int8=int8_linear_after_gelu)

    def _norm(self, x: Node, name: str) -> Node:
        gain, bias = self._parameters(name)
        x = op.mvn(x, [-1], True, self.config.layer_norm_eps, "inside_sqrt")
        return x * constant(gain) + constant(bias)

    def _linear(self, x: Node, name: str, int8: _Int8Linear = int8_linear) -> Node:
        return self._product(x, name, *self._parameters(name), int8)

    def _product(
        self, x: Node, name: str, weight: Array, bias: Array, int8: _Int8Linear = int8_linear
    ) -> Node:
        wide = name.startswith(self.kept_wide)
        if self.taps is not None and not wide:
            self.taps[name] = op.reshape(x, [-1, weight.shape[1]], False).output(0)
        if self._is_int8(name):
            return int8(x, weight, bias, self.channels[name])
        if self._is_mixed:
            return mixed_bfloat16_linear(x, weight, bias)
        if self.number_format == "bfloat16":
            return bfloat16_linear(x, weight, bias)
        if self.number_format == "grouped int8" and not wide:
            return grouped_int8_linear(x, weight, bias)
        return float_linear(x, weight, bias)

    def _parameters(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
