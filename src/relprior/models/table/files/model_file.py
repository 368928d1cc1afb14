"""A fitted table classifier's state, to and from the content of a model file."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.checks import real_number, whole_number
from relprior.models.classifier_file import TABLE_KIND, decode_classes, encode_classes, plain
from relprior.models.table.files.description import (
    describe,
    finite,
    read_condition,
    read_group,
    read_measure,
    truth,
)
from relprior.models.table.findings.comparisons import Comparison, comparison_of
from relprior.models.table.model import TableModel
from relprior.models.table.network.ensemble import Ensemble, Member
from relprior.network import Layer
from relprior.proof.domain.description import describe_domain, read_domain
from relprior.storage.model_file import ModelFile
from relprior.tables.encoder import Encoder

# All far beyond what training gives. They keep logits finite, and a batch of rows within memory.
MOST_LAYERS, MOST_HIDDEN, LARGEST_WEIGHT = 8, 4096, 1e12


class TableState(NamedTuple):
    """All that a fitted table classifier knows."""

    parameters: dict[str, Any]
    model: TableModel
    classes: NDArray
    named: bool  # Whether the columns' names came with the training rows.


def encode(state: TableState) -> ModelFile:
    """Return the content of the file that holds `state`."""
    model, members = state.model, state.model.ensemble.members
    description = {
        "parameters": _describe_parameters(state.parameters),
        "classes": encode_classes(state.classes),
        "named": state.named,
        "encoder": model.encoder.describe(),
        "left_out": [[i, reason] for i, reason in model.left_out.items()],
        "groups": describe(model.ensemble.groups),
        "layers": [len(member) for member in members],
        "comparisons": [_describe_comparison(comparison) for comparison in model.comparisons],
        "strength": plain(model.strength),
    }
    if model.domain:
        description["domain"] = describe_domain(model.domain, len(model.encoder.vocabulary))
    arrays = {
        f"{m}.{index}.{name}": array
        for m, member in enumerate(members)
        for index, layer in enumerate(member)
        for name, array in layer._asdict().items()
    }
    return ModelFile(TABLE_KIND, description, arrays)


def decode(file: ModelFile) -> TableState:
    """Return the state in a file. If it makes no sense, raise what `reported_as_damage` catches."""
    description = file.description
    encoder = Encoder.from_description(description["encoder"])
    classes = decode_classes(**description["classes"])
    left_out = _read_left_out(description["left_out"], len(encoder.columns))
    needed = set(range(len(encoder.columns))) - set(left_out)
    strength = description["strength"]
    model = TableModel(
        encoder=encoder,
        ensemble=_read_ensemble(file, needed, len(classes)),
        comparisons=tuple(_read_comparison(c, encoder, needed) for c in description["comparisons"]),
        strength=None if strength is None else real_number("its strength", strength),
        left_out=left_out,
        domain=read_domain(description["domain"], encoder) if "domain" in description else None,
    )
    parameters = _read_parameters(description["parameters"])
    return TableState(parameters, model, classes, truth(description["named"]))


def _describe_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """Write a dict as pairs, because JSON would turn the labels of `class_weight` into text."""
    return {
        name: [[plain(label), plain(weight)] for label, weight in value.items()]
        if isinstance(value, dict)
        else plain(value)
        for name, value in parameters.items()
    }


def _read_parameters(described: dict[str, Any]) -> dict[str, Any]:
    return {
        name: dict(value) if isinstance(value, list) else value for name, value in described.items()
    }


def _read_left_out(pairs: list[list[Any]], columns: int) -> dict[int, str]:
    if not all(isinstance(reason, str) for _, reason in pairs):
        raise TypeError("a reason to leave out a column is not text")
    return {whole_number("a column", i, least=0, most=columns - 1): reason for i, reason in pairs}


def _describe_comparison(comparison: Comparison) -> dict[str, Any]:
    return {
        "subject": describe(comparison._subject),
        "importance": float(comparison.importance),
        "fill": float(comparison._fill),
    }


def _read_comparison(data: dict[str, Any], encoder: Encoder, needed: set[int]) -> Comparison:
    read = read_condition if data["subject"]["type"] == "Condition" else read_measure
    importance = real_number("an importance", data["importance"])
    return comparison_of(encoder, read(data["subject"], needed), importance, finite(data["fill"]))


def _read_ensemble(file: ModelFile, needed: set[int], classes: int) -> Ensemble:
    groups = tuple(read_group(group, needed) for group in file.description["groups"])
    units = sum(group.width for group in groups)
    members = tuple(
        tuple(
            Layer(*(file.arrays[f"{m}.{index}.{name}"] for name in Layer._fields))
            for index in range(whole_number("a number of layers", layers, most=MOST_LAYERS))
        )
        for m, layers in enumerate(file.description["layers"])
    )
    if not members or classes < 2:
        raise ValueError(f"it has {len(members)} networks for {classes} classes")
    for member in members:
        _require_consistent(member, units, classes)
    return Ensemble(groups, members)


def _require_consistent(member: Member, inputs: int, classes: int) -> None:
    for index, (weight, bias) in enumerate(member):
        widths = (classes,) if index == len(member) - 1 else range(1, MOST_HIDDEN + 1)
        if bias.ndim != 1 or len(bias) not in widths or weight.shape != (len(bias), inputs):
            raise ValueError(f"layer {index} has weights of shape {weight.shape}")
        for array in (weight, bias):
            if array.dtype != np.float32 or not (np.abs(array) <= LARGEST_WEIGHT).all():
                raise ValueError(f"layer {index} is not float32 within ±{LARGEST_WEIGHT:g}")
        inputs = len(bias)
