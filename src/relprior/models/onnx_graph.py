"""Build an ONNX graph node by node, and write it once ONNX Runtime gives the right logits."""

import json
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from relprior.errors import MissingExtraError, RelpriorError
from relprior.storage.atomic import atomic_write

try:
    import onnx
    import onnxruntime
    from onnx import helper, numpy_helper
except ImportError as error:
    raise MissingExtraError("Exporting to ONNX", "onnx") from error

OPSET, IR_VERSION = 17, 8
INPUT = "features"

Operand = str | float | NDArray
"""The name of a value in the graph, or a constant. A lone number is a float64."""


class Graph:
    """A classifier's graph, from rows of `features` to their `logits` and `probabilities`."""

    def __init__(self, dtype: DTypeLike, width: int) -> None:
        self._input = _rows(INPUT, dtype, width)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def apply(self, operator: str, *inputs: Operand, out: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        out = out or f"{operator.lower()}_{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [out], **attributes))
        return out

    def cast(self, x: str, dtype: DTypeLike) -> str:
        return self.apply("Cast", x, to=_element(dtype))

    def finish(self, logits: str, dtype: DTypeLike, classes: int, facts: dict[str, Any]) -> bytes:
        """Return the content of the file, with each of the `facts` as JSON in its metadata."""
        self.apply("Identity", logits, out="logits")
        self.apply("Softmax", logits, axis=1, out="probabilities")
        outputs = [_rows(name, dtype, classes) for name in ("logits", "probabilities")]
        model = helper.make_model(
            helper.make_graph(self._nodes, "relprior", [self._input], outputs, self._constants),
            producer_name="relprior",
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        helper.set_model_props(model, {name: json.dumps(value) for name, value in facts.items()})
        onnx.checker.check_model(model)
        return model.SerializeToString()

    def _constant(self, value: float | NDArray) -> str:
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float64)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def write_checked(
    path: str | os.PathLike[str],
    content: bytes,
    X: NDArray,
    logits: Callable[[NDArray], NDArray],
    tolerance: float,
) -> None:
    """Write a model if, on rows X, it gives `logits(X)` to within a share of the largest."""
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    for rows in np.array_split(X, -(-len(X) // 256)):
        (found,), expected = session.run(["logits"], {INPUT: rows}), logits(rows)
        gap = abs(found - expected).max()
        if not gap <= tolerance * max(1, abs(expected).max()):
            raise RelpriorError(
                f"ONNX Runtime's logits differ from the model's by {gap:.3g}, so nothing was "
                "written. Upgrade onnx and onnxruntime."
            )
    with atomic_write(path) as file:
        file.write(content)


def _rows(name: str, dtype: DTypeLike, width: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, _element(dtype), ["rows", width])


def _element(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
