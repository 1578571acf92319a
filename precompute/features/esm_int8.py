"""ESM-2's encoder layers, rewritten for CPUs.

Weights are int8 per output channel and activations int8 per token, so a window's result does not
depend on what else is being embedded. Attention runs in bfloat16, a few heads at a time, which
keeps its score matrix in the core's cache; torch's fused attention is half as fast on CPUs.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

HEADS_AT_ONCE = 2

# (Phi(x) - 1/2) / x as a polynomial in x^2, fitted on [-4, 4]. GELU's error is under 0.001.
NORMAL_CDF = (
    0.3978778,
    -0.06458637,
    0.008784141,
    -0.0008171998,
    4.833573e-05,
    -1.619431e-06,
    2.320903e-08,
)


def gelu(x: Tensor) -> Tensor:
    inside = x.clamp(-4, 4)
    series = torch.zeros_like(x)
    for coefficient in reversed(NORMAL_CDF):
        series = series * (inside * inside) + coefficient
    return x * (0.5 + inside * series).clamp(0, 1)


def attention_weights(scores: Tensor) -> Tensor:
    """exp(score - row maximum), as exp(x/32)^32: exact to bfloat16 wherever the weight matters."""
    scores = scores.float()
    x = ((scores - scores.amax(-1, keepdim=True)) * (1 / 32)).clamp_min(-1)
    weights = 1 + x * (1 + x * (1 / 2 + x * (1 / 6)))
    for _ in range(5):
        weights = weights * weights
    return weights.bfloat16()


class Linear(torch.nn.Module):
    """One or several linear layers of the same input, side by side."""

    def __init__(self, *layers: torch.nn.Linear) -> None:
        super().__init__()
        weight = torch.cat([layer.weight for layer in layers]).detach()
        self.bias = torch.cat([layer.bias for layer in layers]).detach()
        self.step = weight.abs().amax(1).clamp_min(1e-12) / 127
        self.weight = weight.div_(self.step[:, None]).round_().to(torch.int8).T
        self.response_to_one = weight.sum(1) * self.step

    def forward(self, x: Tensor) -> Tensor:
        low, high = x.amin(-1, keepdim=True), x.amax(-1, keepdim=True)
        step = (high - low).clamp_min(1e-12) / 253
        centre = ((high + low) / 2 / step).round() * step  # keeps zero, GELU's commonest, exact
        product = torch._int_mm(((x - centre) * (1 / step)).round().to(torch.int8), self.weight)
        return product * step * self.step + centre * self.response_to_one + self.bias


class Layer(torch.nn.Module):
    def __init__(self, layer: Any, heads: int) -> None:
        super().__init__()
        attention = layer.attention.self
        self.heads = heads
        self.attention_norm, self.feed_forward_norm = layer.attention.LayerNorm, layer.LayerNorm
        self.project = Linear(attention.query, attention.key, attention.value)
        self.merge = Linear(layer.attention.output.dense)
        self.expand, self.contract = Linear(layer.intermediate.dense), Linear(layer.output.dense)


def before_attention(layer: Layer, x: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, ...]:
    def rotate(vectors: Tensor) -> Tensor:
        a, b = vectors.chunk(2, -1)
        return torch.cat([a * cos - b * sin, b * cos + a * sin], -1).bfloat16()

    projected = layer.project(layer.attention_norm(x)).unflatten(1, (3, layer.heads, -1))
    query, key, value = projected.permute(1, 2, 0, 3)
    # Columns of ones make the product with the weights deliver the softmax's denominator too.
    value = torch.cat([value, torch.ones_like(value[..., :16])], -1).bfloat16()
    return rotate(query * query.shape[-1] ** -0.5), rotate(key), value


def after_attention(layer: Layer, x: Tensor, sums: Tensor) -> Tensor:
    size = x.shape[1] // layer.heads
    attended = sums[..., :size].float() / sums[..., size : size + 1].float()
    x = x + layer.merge(attended.transpose(0, 1).flatten(1))
    return x + layer.contract(gelu(layer.expand(layer.feed_forward_norm(x))))


class Encoder:
    """Compiling needs a C++ compiler and half a minute, which hundreds of proteins repay."""

    def __init__(self, model: Any, compiled: bool) -> None:
        heads = model.config.num_attention_heads
        self.layers = [Layer(layer, heads) for layer in model.esm.encoder.layer]
        pairs = model.config.hidden_size // heads // 2
        self.frequencies = 10000 ** (-torch.arange(pairs) / pairs)
        options = {"cpp.enable_floating_point_contract_flag": "fast"}
        steps: list[Callable[..., Any]] = [before_attention, attention_weights, after_attention]
        self.before, self.weights, self.after = (
            torch.compile(step, dynamic=True, options=dict(options)) if compiled else step
            for step in steps
        )

    def __call__(self, x: Tensor) -> Iterator[Tensor]:
        """Each layer's output, for one window's token embeddings."""
        angles = torch.arange(len(x))[:, None] * self.frequencies
        cos, sin = angles.cos(), angles.sin()
        for layer in self.layers:
            parts = (part.split(HEADS_AT_ONCE) for part in self.before(layer, x, cos, sin))
            sums = [self.weights(q @ k.mT) @ v for q, k, v in zip(*parts, strict=True)]
            x = self.after(layer, x, torch.cat(sums))
            yield x
