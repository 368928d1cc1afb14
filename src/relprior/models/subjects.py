"""Each kind of model as the subject of a proof about rows, with the claim that is made of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from relprior.errors import InputError
from relprior.network import Layer, Network
from relprior.proof.claim import TIE, Claim, claim_of
from relprior.proof.domain import Domain, numeric_encoder
from relprior.proof.domain.description import read_domain
from relprior.proof.rows.network_wires import network_outputs
from relprior.proof.rows.prover import Subject
from relprior.tables.inputs import array_names

if TYPE_CHECKING:
    from torch import nn

    from relprior.models.classifier_file import ClassifierState
    from relprior.models.table.model import TableModel


class Asked(NamedTuple):
    """The arguments of `verify` that make a claim."""

    when: Any
    then: Any
    exactly: Any
    domain: Mapping[Any, Any] | None

    def claim(self, classes: NDArray, stored: Domain) -> Claim:
        """Return the claim on a model's own domain, narrowed as was asked."""
        return claim_of(self.when, self.then, self.exactly, stored.narrowed(self.domain), classes)

    def claim_without_training(self, classes: NDArray, names: Any, *, bits: bool) -> Claim:
        """Return the claim on a model of numbers that stored no domain."""
        domain = Domain.untrained(numeric_encoder(names), self.domain, bits=bits)
        return claim_of(self.when, self.then, self.exactly, domain, classes)


def of_table(model: TableModel, classes: NDArray, asked: Asked) -> tuple[Subject, Claim]:
    """Return a table model, and the claim on the domain that it stored."""
    if model.domain is None:
        raise InputError("This model was saved without the ranges of its rows. Fit it again.")
    claim = asked.claim(classes, model.domain)
    for i in sorted(claim.rule.columns & model.left_out.keys()):
        if claim.domain.spans[i].values == ():
            raise InputError(
                f"The model left out {model.encoder.columns[i].name!r}, and kept none of its "
                "values. Take it out of the rule, or give its values in the domain."
            )
    return table_subject(model), claim


def table_subject(model: TableModel) -> Subject:
    """Return a table model, whose counterexamples are read again as `predict` reads a frame."""
    from relprior.models.table.wires import ensemble_outputs

    ensemble = model.ensemble

    def predict(row: dict[str, Any]) -> int:
        V = model.encode(pl.DataFrame({name: [cell] for name, cell in row.items()}))
        return int(ensemble.logits(V).argmax())

    outputs = partial(ensemble_outputs, ensemble=ensemble)
    return Subject(outputs, lambda V: ensemble.logits(V).argmax(axis=1), predict, weights=ensemble)


def of_classifier(state: ClassifierState, asked: Asked) -> tuple[Subject, Claim]:
    """Return a RelationalClassifier, which predicts in float64 and takes the first of a tie."""
    network = state.network
    subject = _of_network(network, np.float64, lambda X: network.logits(X, np.float64).argmax(1))
    if state.domain:
        return subject, asked.claim(state.classes, state.domain)
    names = state.columns or array_names(network.relation.in_features)
    return subject, asked.claim_without_training(state.classes, names, bits=not network.scaling)


def of_module(module: nn.Module, asked: Asked) -> tuple[Subject, Claim]:
    """Return a module. Its classes are its outputs; a lone one says 1 above 0, and 0 below."""
    from relprior.proof.modules.reading import noted, read_network, reading_notes

    network, run = read_network(module)
    *hidden, readout = network.layers
    lone = len(readout.bias) == 1
    if lone:
        readout = Layer(*(np.concatenate([np.zeros_like(array), array]) for array in readout))
        network = replace(network, layers=(*hidden, readout))

    def answers(X: NDArray) -> NDArray[np.intp]:
        logits = np.pad(run(X), [(0, 0), (int(lone), 0)])
        is_clear = np.count_nonzero(logits == logits.max(axis=1, keepdims=True), axis=1) == 1
        return np.where(is_clear, logits.argmax(axis=1), TIE)

    subject, classes = _of_network(network, network.dtype, answers), np.arange(len(readout.bias))
    subject = subject._replace(notes=reading_notes(module))
    features = network.relation.in_features
    stored = (note := noted(module, "relprior_domain")) and read_domain(note)
    if stored and len(stored.spans) == features:
        return subject, asked.claim(classes, stored)
    return subject, asked.claim_without_training(classes, array_names(features), bits=True)


def _of_network(
    network: Network, dtype: DTypeLike, answers: Callable[[NDArray], NDArray[np.intp]]
) -> Subject:
    return Subject(
        partial(network_outputs, network=network, dtype=dtype),
        lambda V: answers(V.T),
        lambda row: int(answers(np.array([list(row.values())], np.float64))[0]),
        weights=network,
    )
