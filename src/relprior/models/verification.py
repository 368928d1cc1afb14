"""`verify`: read the network of a classifier, a model file or a PyTorch module, and prove it."""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from relprior.checks import real_number, whole_number
from relprior.errors import InputError
from relprior.models.classifier_file import read_classifier
from relprior.network import Layer, Network
from relprior.proof import Verdict, prove
from relprior.relations import Relation, require_relation

if TYPE_CHECKING:
    from torch import nn

    from relprior.models.relational_classifier import RelationalClassifier


def verify(
    model: RelationalClassifier | nn.Module | str | os.PathLike[str],
    relation: Relation | None = None,
    *,
    timeout: float = 60,
    positive: Any = None,
) -> Verdict:
    """Prove that a model agrees with a relation on every input of zeros and ones, or refute it.

    Parameters
    ----------
    model
        A fitted classifier, the path of a model file, or an `nn.Sequential` of `Linear` and `ReLU`
        layers and those of `relprior.nn`. It is not changed.
    relation
        By default the classifier's own, or that of a module's fusion.
    timeout
        Seconds, after which the verdict is "unknown".
    positive
        How the model says that the relation holds. For a classifier or a file it is a label, by
        default `positive_`. For a module it is the index of an output, by default the one that
        `to_torch` noted, or else 0. A module with one output says it with a positive logit, or
        under `positive=0` with a negative one.
    """
    timeout = real_number("timeout", timeout, positive=True)
    relation = None if relation is None else require_relation(relation)
    if isinstance(model, str | os.PathLike):
        state = read_classifier(model)
        relation = relation or state.relation
        index = state.positive if positive is None else _index(state.classes, positive)
        return _verify_classifier(state.network, state.classes, index, timeout, relation)
    if _is_a(model, "relprior.models.relational_classifier", "RelationalClassifier"):
        return _verify_fitted(model, relation, timeout, positive)
    if _is_a(model, "torch.nn", "Module"):
        return _verify_module(model, relation, timeout, positive)
    raise InputError(
        "verify needs a RelationalClassifier, the path of a model file or a PyTorch module, "
        f"but was given a {type(model).__name__}."
    )


def _verify_classifier(
    network: Network,
    classes: NDArray,
    positive: int,
    timeout: float,
    relation: Relation,
) -> Verdict:
    """Return the verdict on a classifier's network, run in float64 as `predict` runs it."""
    if relation.in_features != network.relation.in_features:
        raise InputError(
            f"{relation} reads {relation.in_features} features, but the classifier reads "
            f"{network.relation.in_features}. Use a relation of the classifier's size."
        )
    model = partial(network.logits, dtype=np.float64)
    verdict = prove(network, positive, timeout, relation, model=model)
    return _with_notes(verdict, network, f"The label '{classes[positive]}'")


def _verify_fitted(model: Any, relation: Relation | None, timeout: float, positive: Any) -> Verdict:
    if not model.__sklearn_is_fitted__():
        raise InputError("The classifier is not fitted yet. Call fit, then verify it.")
    index = _index(model.classes_, model.positive_ if positive is None else positive)
    relation = relation or model.relation_
    return _verify_classifier(model._network, model.classes_, index, timeout, relation)


def _verify_module(model: Any, relation: Relation | None, timeout: float, positive: Any) -> Verdict:
    from relprior.proof.module_reading import noted_positive, read_module

    network, relation, run = read_module(model, relation)
    *hidden, readout = network.layers
    lone = len(readout.bias) == 1
    positive = noted_positive(model) if positive is None else positive
    index = whole_number(
        "positive, the index of a class,",
        int(lone) if positive is None else positive,
        least=0,
        most=max(1, len(readout.bias) - 1),
    )
    if not lone:
        verdict = prove(network, index, timeout, relation, model=run)
        return _with_notes(verdict, network, f"Output {index}")
    sign = 1 if index else -1  # A lone logit speaks for class 1, as in binary cross entropy.
    signed = replace(network, layers=(*hidden, Layer(sign * readout.weight, sign * readout.bias)))
    verdict = prove(signed, 0, timeout, relation, model=lambda X: sign * run(X))
    return _with_notes(verdict, network, f"A {'positive' if index else 'negative'} logit")


def _with_notes(verdict: Verdict, network: Network, answer: str) -> Verdict:
    notes = [f"{answer} was taken to mean that the relation holds."]
    if network.scaling:
        notes.append(
            "This model was trained on values other than 0 and 1, but the verdict covers only "
            "inputs of zeros and ones. It says nothing about rows like the training data."
        )
    return replace(verdict, notes=tuple(notes))


def _index(classes: NDArray, label: Any) -> int:
    labels = classes.tolist()
    if np.ndim(label) or label not in labels:
        raise InputError(f"positive must be one of the labels {labels}, but it is {label!r}.")
    return labels.index(label)


def _is_a(model: object, module: str, name: str) -> bool:
    """Test a type without its slow import: if its module is not loaded, it has no instances."""
    return isinstance(model, getattr(sys.modules.get(module), name, ()))
