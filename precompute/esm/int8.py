"""Runs ESM-2's layers on ONNX Runtime's kernels, with their linear parts in 8-bit integers."""

from typing import Any

import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import InferenceSession, SessionOptions
from torch import Tensor, nn

from annotator.support.arrays import Array
from precompute.esm.windows import WINDOW

# Weights use 7 bits, because processors without VNNI add pairs of products in 16, which would
# overflow. The integer sums are then exact on every processor.
LARGEST_WEIGHT = 63
_DOMAIN = "com.microsoft"


class Graph:
    """Builds a computation from the input `x`. Each method gives the name of its result."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def constant(self, values: Tensor) -> str:
        name = f"constant {len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values.detach().numpy(), name))
        return name

    def apply(self, operator: str, *inputs: str, domain: str = _DOMAIN, **settings: Any) -> str:
        name = f"result {len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **settings))
        return name

    def linear(self, x: str, layer: nn.Linear) -> str:
        """Each output channel's weights have a step of their own, and `x` one at each call."""
        steps = layer.weight.abs().amax(1).clamp_min(1e-12) / LARGEST_WEIGHT
        whole = (layer.weight / steps[:, None]).round().to(torch.int8)
        weights, scale, bias = map(self.constant, (whole.T, steps, layer.bias))
        return self.apply("DynamicQuantizeMatMul", x, weights, scale, "", bias)  # no zero point

    def normalised(self, x: str, layer: nn.LayerNorm) -> str:
        weights = map(self.constant, (layer.weight, layer.bias))
        return self.apply("LayerNormalization", x, *weights, domain="", epsilon=layer.eps)

    def session(self, result: str) -> InferenceSession:
        x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("x", result))
        graph = helper.make_graph(self._nodes, "layer", [x], [y], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        options = SessionOptions()
        options.intra_op_num_threads = 1  # a build uses its cores through worker processes
        options.enable_cpu_mem_arena = False  # or each layer would keep its own buffers
        return InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def _layer(layer: Any, heads: int, angles: Tensor) -> InferenceSession:
    graph, attention = Graph(), layer.attention
    rotation = [*map(graph.constant, (torch.tensor([0]), angles.cos(), angles.sin()))]
    normalised = graph.normalised("x", attention.LayerNorm)
    query, key, value = (
        graph.linear(normalised, part)
        for part in (attention.self.query, attention.self.key, attention.self.value)
    )
    query, key = (
        graph.apply("RotaryEmbedding", x, *rotation, num_heads=heads) for x in (query, key)
    )
    attended = graph.apply("MultiHeadAttention", query, key, value, num_heads=heads)
    x = graph.apply("Add", "x", graph.linear(attended, attention.output.dense), domain="")
    wide = graph.linear(graph.normalised(x, layer.LayerNorm), layer.intermediate.dense)
    narrow = graph.linear(graph.apply("Gelu", wide), layer.output.dense)
    return graph.session(graph.apply("Add", x, narrow, domain=""))


class Int8Encoder:
    """Takes over the layers of transformers' `EsmModel`, which is left without them."""

    def __init__(self, esm: Any) -> None:
        self._esm, self._layers = esm, []
        frequencies = next(x for name, x in esm.named_buffers() if name.endswith("inv_freq"))
        angles = torch.arange(WINDOW + 2)[:, None] * frequencies
        while esm.encoder.layer:  # one at a time, so that no second copy of all is held
            layer = esm.encoder.layer.pop(0)
            self._layers.append(_layer(layer, esm.config.num_attention_heads, angles))

    def __call__(self, tokens: Tensor, middle: int) -> tuple[Tensor, Tensor]:
        """Gives the vectors after `middle` layers, and the last ones."""
        states: list[Array] = [self._esm.embeddings(tokens, torch.ones_like(tokens)).numpy()]
        for layer in self._layers:
            states += layer.run(None, {"x": states[-1]})
        last = self._esm.encoder.emb_layer_norm_after(torch.from_numpy(states[-1]))
        return torch.from_numpy(states[middle]), last
