"""Runs a model's linear layers in 8-bit integers, on the kernels that ONNX Runtime picks."""

import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import InferenceSession, SessionOptions
from torch import Tensor, nn

from annotator.support.arrays import Array

# Weights use 7 bits, because processors without VNNI add pairs of products in 16, which would
# overflow. The integer sums are then exact on every processor.
LARGEST_WEIGHT = 63
_DOMAIN = "com.microsoft"


def _session(constants: dict[str, Array]) -> InferenceSession:
    """Gives a session that computes `y` from `x`, which it quantises by its range at each call."""
    inputs = ["x", "weights", "steps", "", "bias"]  # the weights need no zero point
    graph = helper.make_graph(
        [helper.make_node("DynamicQuantizeMatMul", inputs, ["y"], domain=_DOMAIN)],
        "linear",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, None)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    operators = [helper.make_opsetid("", 17), helper.make_opsetid(_DOMAIN, 1)]
    model = helper.make_model(graph, opset_imports=operators, ir_version=8)
    options = SessionOptions()
    options.intra_op_num_threads = 1  # a build uses its cores through worker processes
    options.enable_cpu_mem_arena = False  # or each of some 200 layers would keep its own buffers
    return InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


class Int8Linear(nn.Module):
    """Stands in for a linear layer. Each output channel's weights have a step of their own."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weights, bias = layer.weight.detach(), layer.bias.detach()
        steps = weights.abs().amax(1).clamp_min(1e-12) / LARGEST_WEIGHT
        whole = (weights / steps[:, None]).round_().to(torch.int8)
        self._session = _session(
            {"weights": whole.T.numpy(), "steps": steps.numpy(), "bias": bias.numpy()}
        )

    def forward(self, x: Tensor) -> Tensor:
        (y,) = self._session.run(None, {"x": x.numpy()})
        return torch.from_numpy(y)


def quantise_layers(module: nn.Module) -> None:
    """Replaces every linear layer inside the module."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, Int8Linear(child))
        else:
            quantise_layers(child)
