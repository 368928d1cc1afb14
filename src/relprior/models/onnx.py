"""A classifier as an ONNX model, which runs without relprior."""

import os

import numpy as np
from numpy.typing import NDArray

from relprior.models.classifier_file import ClassifierState
from relprior.models.onnx_graph import INPUT, Graph, write_checked
from relprior.network import Network
from relprior.relations import Relation, is_equality

CHECKED_ROWS = 256
TOLERANCE = 1e-3
"""On the logits, as a share of the largest: far above rounding, far below any fault."""


def write_onnx(path: str | os.PathLike[str], state: ClassifierState) -> np.dtype:
    """Write the model, once ONNX Runtime has reproduced its logits. Return its input's type."""
    network, classes = state.network, state.classes.tolist()
    dtype = _input_type(network)
    graph = Graph(dtype, network.relation.in_features)
    facts = {"classes": classes, "positive": classes[state.positive], "columns": state.columns}
    content = graph.finish(_logits(graph, network), network.dtype, len(classes), facts)
    write_checked(path, content, _probes(network).astype(dtype), network.logits, TOLERANCE)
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


def _logits(graph: Graph, network: Network) -> str:
    x = INPUT
    if network.scaling is not None:
        x = graph.apply("Sub", graph.cast(x, np.float64), network.scaling.shift)
        x = graph.cast(graph.apply("Div", x, network.scaling.scale), np.float32)
    activity = x
    for index, layer in enumerate(network.layers):
        if index > 0:
            activity = graph.apply("Relu", activity)
        if index == network.fused_layer:
            differences = _differences(graph, x, network.relation)
            activity = graph.apply("Concat", activity, differences, axis=1)
        activity = graph.apply("Gemm", activity, *layer, transB=1)
    return activity


def _differences(graph: Graph, x: str, relation: Relation) -> str:
    apply = graph.apply
    if is_equality(relation):
        sides = relation.left, relation.right
        u, v = (apply("Gather", x, np.array(side, np.int64), axis=1) for side in sides)
        return apply("Abs", apply("Sub", u, v))
    D, b = relation.default_matrix(), relation.default_bias()
    units = (apply("Relu", apply("Gemm", x, D[i::2], b[i::2], transB=1)) for i in (0, 1))
    return apply("Add", *units)


def _probes(network: Network) -> NDArray:
    relation = network.relation
    X: NDArray = np.random.default_rng(0).integers(2, size=(CHECKED_ROWS, relation.in_features))
    X[::2] = X[::2][:, relation.groups()]  # On every other row, its equalities hold.
    return X if network.scaling is None else X * network.scaling.scale + network.scaling.shift
