"""An encoder's linear layers in int8, on ONNX Runtime. All else stays with torch, so no model needs exporting."""

import os

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from onnx import numpy_helper, parser
from torch import Tensor, nn

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or the import makes an id for this machine, and reports to Microsoft
import onnxruntime

_LARGEST_WEIGHT = 63  # with all 8 bits, sums overflow on processors without VNNI

# The runtime's own quantiser scales a whole batch by its extremes, which makes a word's vector depend on the other
# sentences in it. Here each row gets the 256 levels between its own extremes: row = low + step * levels.
_PRODUCT = """
<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
layer (uint8[rows, inputs] levels) => (float[rows, outputs] product)
<float one = {1}>
{
    product = com.microsoft.MatMulIntegerToFloat(levels, weights, one, scales)
}
"""
Floats = NDArray[np.float32]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _levels(rows: Floats, low: Floats, step: Floats) -> NDArray[np.uint8]:
    levels = np.empty(rows.shape, np.uint8)
    for number in range(len(rows)):
        row, own, own_low, own_step = rows[number], levels[number], low[number], step[number]
        for at in range(len(row)):
            own[at] = np.int32(np.rint((row[at] - own_low) / own_step))
    return levels


@numba.njit(cache=True, nogil=True)
def _scale_back(product: Floats, low: Floats, step: Floats, sums: Floats, bias: Floats) -> None:
    """In one pass. As four operations of the runtime's, it takes a fifth as long as the product."""
    for number in range(len(product)):
        row, own_low, own_step = product[number], low[number], step[number]
        for at in range(len(row)):
            row[at] = row[at] * own_step + own_low * sums[at] + bias[at]


def quantise(model: nn.Module) -> None:
    """Replaces its linear layers in place. The model cannot be trained afterwards."""
    onnxruntime.disable_telemetry_events()  # for builds that do not read the variable
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Linear):
                setattr(module, name, _Int8Linear(child))


class _Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weights = linear.weight.detach().numpy().T
        scales = np.abs(weights).max(axis=0).clip(1e-8) / _LARGEST_WEIGHT
        small = np.round(weights / scales)
        self._sums = small.sum(0) * scales
        self._bias = np.zeros_like(scales) if linear.bias is None else linear.bias.detach().numpy()
        model, constants = parser.parse_model(_PRODUCT), {"weights": small.astype(np.int8), "scales": scales}
        model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in constants.items())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # see `threads`
        options.enable_cpu_mem_arena = False  # each layer would keep room for its largest batch
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2).contiguous().numpy()
        low = rows.min(axis=1)
        step = ((rows.max(axis=1) - low) / 255).clip(1e-12)
        [outputs] = self._session.run(None, {"levels": _levels(rows, low, step)})
        _scale_back(outputs, low, step, self._sums, self._bias)
        return torch.from_numpy(outputs).view(*inputs.shape[:-1], -1)
