"""A fitted classifier's state, to and from the content of a model file."""

import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.checks import real_number, whole_number
from relprior.errors import InputError
from relprior.network import Layer, Network
from relprior.proof.domain import Domain
from relprior.proof.domain.description import describe_domain, read_domain
from relprior.relations import Relation, is_equality, require_width
from relprior.relations.description import describe_relation, read_relation
from relprior.relations.scaling import Scaling
from relprior.storage.model_file import MAX_BYTES, ModelFile, read_model, reported_as_damage
from relprior.tables.inputs import array_names

KIND = "classifier"
WORDS_KIND = "words"
TABLE_KIND = "table"
SEQUENCE_KIND = "sequence"


class ClassifierState(NamedTuple):
    """All that a fitted classifier knows."""

    parameters: dict[str, Any]
    relation: Relation  # In the raw columns. The network's is in the scaled ones.
    network: Network
    classes: NDArray
    positive: int  # An index into `classes`.
    columns: list[str] | None
    strength: float
    reliance: float | None
    domain: Domain | None = None


def read_classifier(path: str | os.PathLike[str]) -> ClassifierState:
    """Return the state in a model file that must hold a classifier."""
    model = read_model(path)
    if model.kind == WORDS_KIND:
        raise InputError(
            f"{path} was fitted with --items and reads words, so it cannot be exported or checked "
            "against a relation. Apply it with `relprior predict`, or prove a rule about it with "
            "--when and --then."
        )
    if model.kind == TABLE_KIND:
        raise InputError(
            f"{path} holds a TableClassifier, which has no one relation to be checked against. "
            "Give a rule and its class, with --when and --then."
        )
    if model.kind == SEQUENCE_KIND:
        raise InputError(
            f"{path} holds a sequence model, and only a classifier can be verified, taught or "
            "exported. Apply it to a table of events with `relprior predict`."
        )
    if model.kind != KIND:
        raise InputError(f"{path} holds a {model.kind!r} model, but a classifier is needed here.")
    with reported_as_damage(path):
        return decode(model)


def encode(state: ClassifierState) -> ModelFile:
    """Return the content of the file that holds `state`."""
    network = state.network
    arrays = dict(network.scaling._asdict()) if network.scaling else {}
    for index, layer in enumerate(network.layers):
        arrays |= {f"{index}.weight": layer.weight, f"{index}.bias": layer.bias}
    description = {
        "parameters": {name: plain(value) for name, value in state.parameters.items()},
        "relation": plain(state.relation),
        "fusion": network.fusion,
        "layers": len(network.layers),
        "classes": encode_classes(state.classes),
        "positive": state.positive,
        "columns": state.columns,
        "strength": state.strength,
        "reliance": state.reliance,
    }
    if state.domain:
        description["domain"] = describe_domain(state.domain)
    if is_equality(state.relation):
        return ModelFile(KIND, description, arrays)
    description["scaled_relation"] = plain(network.relation)
    return ModelFile(KIND, description, arrays, version=2)


def decode(model: ModelFile) -> ClassifierState:
    """Return the state in a file. If it makes no sense, raise what `reported_as_damage` catches."""
    description, arrays = model.description, model.arrays
    layers = tuple(
        Layer(arrays[f"{index}.weight"], arrays[f"{index}.bias"])
        for index in range(whole_number("layers", description["layers"], least=2))
    )
    scaling = Scaling(arrays["shift"], arrays["scale"]) if "shift" in arrays else None
    relation = read_relation(description["relation"])
    scaled = relation if is_equality(relation) else read_relation(description["scaled_relation"])
    if any(
        getattr(scaled, same) != getattr(relation, same)
        for same in ("left", "right", "in_features", "matches")
    ):
        raise ValueError("its scaled relation does not fit its relation")
    network = Network(layers, scaled, description["fusion"], scaling)
    classes = decode_classes(**description["classes"])
    _require_consistent(network, len(classes))

    columns = description["columns"]
    if columns is not None and [type(c) for c in columns] != [str] * network.relation.in_features:
        raise ValueError("its column names do not fit its relation")
    parameters = dict(description["parameters"])
    if parameters["relation"] is not None:
        parameters["relation"] = read_relation(parameters["relation"])
    positive = whole_number("positive", description["positive"], least=0, most=len(classes) - 1)
    strength = real_number("strength", description["strength"])
    if strength:
        require_width(network.relation, len(layers[0].bias))
    reliance = real_number("reliance", description["reliance"], most=1) if strength else None
    names = {"columns": columns or list(array_names(relation.in_features))}
    domain = read_domain(description["domain"] | names) if "domain" in description else None
    return ClassifierState(
        parameters, relation, network, classes, positive, columns, strength, reliance, domain
    )


def _require_consistent(network: Network, classes: int) -> None:
    inputs = network.relation.in_features
    for array in network.scaling or ():
        if array.shape != (inputs,) or array.dtype != np.float64 or not np.isfinite(array).all():
            raise ValueError("its scaling does not fit its relation")
    if network.scaling and not (network.scaling.scale > 0).all():
        raise ValueError("a scale is not above 0")
    for index, (weight, bias) in enumerate(network.layers):
        inputs += network.relation.comparisons * (index == network.fused_layer)
        if weight.shape != (*bias.shape, inputs) or bias.ndim != 1 or not len(bias):
            raise ValueError(f"layer {index} has weights of shape {weight.shape}")
        if weight.dtype != np.float32 or bias.dtype != np.float32:
            raise ValueError(f"layer {index} is not float32")
        inputs = len(bias)
    if inputs != classes or classes < 2:
        raise ValueError(f"it has {inputs} outputs for {classes} classes")
    if not network.finite:
        raise ValueError("its weights are not all finite")


def plain(value: Any) -> Any:
    """Return a parameter as JSON can hold it. A live random generator is not kept."""
    if isinstance(value, Relation):
        return describe_relation(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)


def encode_classes(classes: NDArray) -> dict[str, Any]:
    """Return the labels and their type as JSON data."""
    values = [value.item() if isinstance(value, np.generic) else value for value in classes]
    if classes.dtype.kind not in "biufUO" or not _are_plain(values):
        raise InputError(
            f"A model file holds labels that are text, numbers or booleans, but these are like "
            f"{classes[0]!r}. Convert y to text, and fit again."
        )
    return {"values": values, "dtype": "str" if classes.dtype.kind == "U" else classes.dtype.name}


def decode_classes(values: list[Any], dtype: str) -> NDArray:
    """Undo `encode_classes`."""
    if not dtype.startswith(("bool", "int", "uint", "float")) and dtype not in ("str", "object"):
        raise ValueError(f"its classes have the type {dtype!r}")
    if not isinstance(values, list) or not _are_plain(values):
        raise ValueError("its classes are not a list of labels")
    # NumPy pads each text to the longest, at four bytes a character.
    if dtype == "str" and 4 * len(values) * max(len(str(value)) for value in values) > MAX_BYTES:
        raise ValueError("its classes are too long")
    classes = np.array(values, dtype)
    if classes.tolist() != values or len(set(values)) < len(values):
        raise ValueError(f"its classes are not distinct labels of the type {dtype!r}")
    return classes


def _are_plain(values: list[Any]) -> bool:
    return all(isinstance(value, str | int | float) for value in values)
