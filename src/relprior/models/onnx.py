"""A classifier as an ONNX model, which runs without relprior."""

import json
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.errors import MissingExtraError, RelpriorError
from relprior.models.classifier_file import ClassifierState
from relprior.network import Network
from relprior.relations import Relation, is_equality
from relprior.storage.atomic import atomic_write

try:
    import onnx
    import onnxruntime
    from onnx import helper, numpy_helper
except ImportError as error:
    raise MissingExtraError("Exporting to ONNX", "onnx") from error

OPSET, IR_VERSION = 17, 8
CHECKED_ROWS = 256
TOLERANCE = 1e-3
"""On the logits, as a share of the largest: far above rounding, far below any fault."""


def write_onnx(path: str | os.PathLike[str], state: ClassifierState) -> np.dtype:
    """Write the model, once ONNX Runtime has reproduced its logits. Return its input's type."""
    dtype = _input_type(state.network)
    model = helper.make_model(
        _graph(state.network, dtype),
        producer_name="relprior",
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    classes = state.classes.tolist()
    facts = {"classes": classes, "positive": classes[state.positive], "columns": state.columns}
    helper.set_model_props(model, {name: json.dumps(value) for name, value in facts.items()})
    onnx.checker.check_model(model)
    content = model.SerializeToString()
    _require_same_logits(content, state.network, dtype)
    with atomic_write(path) as file:
        file.write(content)
    return dtype


def _input_type(network: Network) -> np.dtype:
    """Return float32, unless that would round away the differences between raw values."""
    if network.scaling is not None:
        shift, scale = network.scaling
        # Beyond equality, D magnifies a form's small misses, and rounding with them.
        relation = network.relation
        gain = 1 if is_equality(relation) else abs(relation.default_matrix()).max(axis=0)
        if ((abs(shift) * gain > 1e3 * scale) | (scale < 1e-30) | (scale > 1e30)).any():
            return np.dtype(np.float64)
    return np.dtype(np.float32)


def _graph(network: Network, dtype: np.dtype) -> onnx.GraphProto:
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def named(value: str | NDArray) -> str:
        if isinstance(value, str):
            return value
        constants.append(numpy_helper.from_array(value, f"constant_{len(constants)}"))
        return constants[-1].name

    def apply(operator: str, *inputs: str | NDArray, out: str = "", **attributes: Any) -> str:
        out = out or f"{operator.lower()}_{len(nodes)}"
        nodes.append(helper.make_node(operator, list(map(named, inputs)), [out], **attributes))
        return out

    def differences(x: str, relation: Relation) -> str:
        if is_equality(relation):
            sides = relation.left, relation.right
            u, v = (apply("Gather", x, np.array(side, np.int64), axis=1) for side in sides)
            return apply("Abs", apply("Sub", u, v))
        D, b = relation.default_matrix(), relation.default_bias()
        units = (apply("Relu", apply("Gemm", x, D[i::2], b[i::2], transB=1)) for i in (0, 1))
        return apply("Add", *units)

    x = "features"
    if network.scaling is not None:
        x = apply("Sub", apply("Cast", x, to=onnx.TensorProto.DOUBLE), network.scaling.shift)
        x = apply("Cast", apply("Div", x, network.scaling.scale), to=onnx.TensorProto.FLOAT)
    activity = x
    for index, layer in enumerate(network.layers):
        if index > 0:
            activity = apply("Relu", activity)
        if index == network.fused_layer:
            activity = apply("Concat", activity, differences(x, network.relation), axis=1)
        last = index == len(network.layers) - 1
        activity = apply("Gemm", activity, *layer, transB=1, out="logits" if last else "")
    apply("Softmax", activity, axis=1, out="probabilities")

    def rows(name: str, dtype: np.dtype, width: int) -> onnx.ValueInfoProto:
        element = helper.np_dtype_to_tensor_dtype(dtype)
        return helper.make_tensor_value_info(name, element, ["rows", width])

    classes = len(network.layers[-1].bias)
    inputs = [rows("features", dtype, network.relation.in_features)]
    outputs = [rows(name, network.dtype, classes) for name in ("logits", "probabilities")]
    return helper.make_graph(nodes, "relprior", inputs, outputs, constants)


def _require_same_logits(content: bytes, network: Network, dtype: np.dtype) -> None:
    relation = network.relation
    X: NDArray = np.random.default_rng(0).integers(2, size=(CHECKED_ROWS, relation.in_features))
    X[::2] = X[::2][:, relation.groups()]  # On every other row, its equalities hold.
    if network.scaling is not None:
        X = X * network.scaling.scale + network.scaling.shift
    X = X.astype(dtype)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    (logits,), expected = session.run(["logits"], {"features": X}), network.logits(X)
    gap = abs(logits - expected).max()
    if not gap <= TOLERANCE * max(1, abs(expected).max()):
        raise RelpriorError(
            f"ONNX Runtime's logits differ from the model's by {gap:.3g}, so nothing was written. "
            "Upgrade onnx and onnxruntime."
        )
