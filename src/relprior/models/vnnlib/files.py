"""A query as a folder: the network, a VNN-LIB file for each case, their list and a README."""

import os
from collections.abc import Iterator
from dataclasses import replace
from math import inf
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from relprior.errors import InputError, MissingExtraError, RelpriorError
from relprior.models.table.network.ensemble import Ensemble
from relprior.models.vnnlib.query import Mistake, Query, query_of, relation_claim
from relprior.models.vnnlib.readme import readme
from relprior.models.vnnlib.relus import Number
from relprior.network import Layer, Network
from relprior.proof.claim import Claim
from relprior.proof.verifier import require_provable
from relprior.relations import Relation
from relprior.storage.atomic import atomic_write

try:
    import onnx
    import onnxruntime
    from onnx import helper, numpy_helper
except ImportError as error:
    raise MissingExtraError("Exporting to VNN-LIB", "onnx") from error

OPSET, IR_VERSION = 13, 7
"""Old ones, as verifiers lag behind ONNX."""
NETWORK = "network.onnx"
STRAY = 1e-6
"""How far a point may stray, in steps of its grids, so that rounding shuts out no row."""
TOLERANCE = 1e-5
"""On the logits, as a share of the largest."""


def write_claim(
    folder: str | os.PathLike[str], model: Network | Ensemble, claim: Claim, timeout: float
) -> None:
    """Write a claim about a model into a new or empty folder. The list of cases comes last."""
    target = _unused(folder)
    query = query_of(model, claim)
    cases = {f"case-{i}.vnnlib": _vnnlib(query, each) for i, each in enumerate(query.mistakes, 1)}
    instances = "".join(f"{NETWORK},{name},{timeout:g}\n" for name in cases)
    texts = {**cases, "README.txt": readme(query), "instances.csv": instances}
    contents = {NETWORK: _checked_onnx(query)} | {name: t.encode() for name, t in texts.items()}
    try:
        target.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}. Choose another.") from error
    for name, content in contents.items():
        with atomic_write(target / name) as file:
            file.write(content)


def write_relation(
    folder: str | os.PathLike[str],
    network: Network,
    positive: int,
    relation: Relation,
    timeout: float,
) -> None:
    """Write the claim that a network agrees with a relation. A lone logit is set against 0."""
    require_provable(relation)
    *hidden, (weight, bias) = network.layers
    if len(bias) == 1:
        weight, bias = np.pad(weight, [(0, 1), (0, 0)]), np.pad(bias, (0, 1))
    network = replace(network, layers=(*hidden, Layer(weight, bias)))
    write_claim(folder, network, relation_claim(relation, positive, len(bias)), timeout)


def _unused(folder: object) -> Path:
    if not isinstance(folder, str | os.PathLike) or not os.fspath(folder):
        raise InputError(f"vnnlib must be the path of a folder, but it is {folder!r}.")
    path = Path(folder)
    try:
        is_used = path.exists() and (not path.is_dir() or any(path.iterdir()))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Choose another.") from error
    if is_used:
        raise InputError(
            f"{folder} is not an empty folder, and two queries must not mix. Name a new one."
        )
    return path


def _vnnlib(query: Query, mistake: Mistake) -> str:
    lines = ["; One case in which the claim would fail. README.txt says how to read the answer."]
    lines += [f"(declare-const X_{i} Real)" for i in range(len(query.row.graph.box))]
    lines += [f"(declare-const Y_{i} Real)" for i in range(len(query.layers[-1].bias))]
    for i, (low, high) in enumerate(query.row.graph.box):
        lines += _within(f"X_{i}", low, high)
    stray = len(query.claim.classes)
    lines += _within(f"Y_{stray}", -inf, STRAY)
    for place, bounds in sorted(mistake.bounds.items()):
        lines += _within(f"Y_{stray + 1 + place}", *bounds)
    lines += [f"(assert (>= Y_{first} Y_{second}))" for first, second in mistake.pairs]
    return "\n".join(lines) + "\n"


def _within(name: str, low: Number, high: Number) -> Iterator[str]:
    for operator, limit in ((">=", low), ("<=", high)):
        if abs(limit) != inf:  # Not every reader takes an exponent.
            digits = np.format_float_positional(float(limit), trim="0")
            yield f"(assert ({operator} {name} {digits}))"


def _checked_onnx(query: Query) -> bytes:
    """Return the network in float32 if ONNX Runtime then gives the logits, or else in float64."""
    if not np.isfinite(query.logits).all():
        raise InputError("The model's logits are not finite, so there is no query. Fit it again.")
    for dtype in (np.float32, np.float64)[not query.fits_float32 :]:
        with np.errstate(over="ignore"):
            content, rows = _onnx(query.layers, dtype), query.probes.astype(dtype)
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        outputs = np.vstack([session.run(None, {"X": row[None]})[0] for row in rows])
        gap = abs(outputs[:, : query.logits.shape[1]] - query.logits).max()
        if gap <= TOLERANCE * max(1, abs(query.logits).max()):
            return content
    raise RelpriorError(
        f"As ReLUs, the model's logits are off by {gap:.3g}, so nothing was written. Give a "
        "narrower domain, or coarser grids."
    )


def _onnx(layers: list[Layer], dtype: DTypeLike) -> bytes:
    constants: list[onnx.TensorProto] = []
    nodes, x = [], "X"
    for i, layer in enumerate(layers):
        if i > 0:
            nodes.append(helper.make_node("Relu", [x], [x := f"relu_{i}"]))
        names = [f"weight_{i}", f"bias_{i}"]
        constants += map(numpy_helper.from_array, (array.astype(dtype) for array in layer), names)
        result = "Y" if i == len(layers) - 1 else f"sum_{i}"
        nodes.append(helper.make_node("Gemm", [x, *names], [x := result], transB=1))
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    inputs = [helper.make_tensor_value_info("X", element, [1, layers[0].weight.shape[1]])]
    outputs = [helper.make_tensor_value_info("Y", element, [1, len(layers[-1].bias)])]
    model = helper.make_model(
        helper.make_graph(nodes, "query", inputs, outputs, constants),
        producer_name="relprior",
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    onnx.checker.check_model(model)
    return model.SerializeToString()
