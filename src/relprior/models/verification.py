"""`verify`: read the network of a classifier, a model file or a PyTorch module, and prove it."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from relprior.checks import real_number, whole_number
from relprior.errors import InputError
from relprior.models.classifier_file import TABLE_KIND, WORDS_KIND, read_classifier
from relprior.network import Layer, Network
from relprior.proof import Verdict, prove
from relprior.relations import Relation, require_relation
from relprior.storage.model_file import read_model, reported_as_damage
from relprior.tables.inputs import array_names

if TYPE_CHECKING:
    from relprior.models.subjects import Asked
    from relprior.proof.claim import Claim
    from relprior.proof.rows.prover import Subject

_RELATIONAL = "relprior.models.relational_classifier", "RelationalClassifier"
_TABLE = "relprior.models.table.classifier", "TableClassifier"
_WORDS = "relprior.models.words.classifier", "WordClassifier"

Folder = str | os.PathLike[str] | None


def verify(
    model: Any,
    relation: Relation | None = None,
    *,
    timeout: float = 60,
    positive: Any = None,
    when: str | None = None,
    then: Any = None,
    exactly: bool = False,
    domain: Mapping[Any, Any] | None = None,
    vnnlib: Folder = None,
) -> Verdict:
    """Prove a claim about a model on every row of a domain, or find a row that refutes it.

    With `when` and `then`, the claim is that every row that meets a rule gets a class. Without
    them, it is that the model agrees with a relation on every input of zeros and ones.

    Parameters
    ----------
    model
        A fitted classifier of any kind, the path of a model file, or a PyTorch module of linear
        layers and ReLUs. It is not changed.
    relation
        Without a rule: by default the classifier's own, or that of a module's fusion.
    timeout
        Seconds, after which the verdict is "unknown".
    positive
        Without a rule: how the model says that the relation holds. For a classifier or a file it is
        a label, by default `positive_`. For a module it is the index of an output, by default the
        one that `to_torch` noted, or else 0. A module with one output says it with a positive
        logit, or under `positive=0` with a negative one.
    when
        A rule about a row, written as in Python, such as "paid != quoted". It is never run as code.
    then
        The class that such rows get. For a module it is the index of an output; a lone output
        says 1 if it is above 0, and 0 if it is below.
    exactly
        Claim too that no other row gets that class.
    domain
        For some columns, a list of values or an inclusive (low, high). The others keep the ranges
        of the training rows. A module's are 0 or 1.
    vnnlib
        A new or empty folder, in which to write the query first, as ONNX and VNN-LIB, for an
        outside verifier.
    """
    timeout = real_number("timeout", timeout, positive=True)
    if when is None and then is None and domain is None and not exactly:
        return _in_words(_verify_relation(model, relation, timeout, positive, vnnlib), model)
    if when is None or then is None or relation is not None or positive is not None:
        raise InputError(
            "A rule needs both when and then, as in when='paid != quoted', then='flagged'. "
            "exactly and domain go with those, and relation and positive do not."
        )
    if words := _model_of_words(model):
        from relprior.models.words.proof import prove_words

        if vnnlib is not None:
            raise InputError(
                "A model of words cannot be written as VNN-LIB, as its proof is about the chance "
                "that two words share a code. Verify it without that option."
            )
        return prove_words(words, when, then, exactly, domain, timeout)
    from relprior.models.subjects import Asked
    from relprior.proof.rows.prover import prove_claim

    subject, claim = subject_of(model, Asked(when, then, exactly, domain))
    if vnnlib is not None:
        from relprior.models.vnnlib.files import write_claim

        write_claim(vnnlib, subject.weights, claim, timeout)
    return prove_claim(subject, claim, timeout)


def subject_of(model: Any, asked: Asked) -> tuple[Subject, Claim]:
    """Return any model but one of words as a proof needs it, and the claim that was asked."""
    from relprior.models import subjects

    if isinstance(model, str | os.PathLike):
        if (file := read_model(model)).kind != TABLE_KIND:
            return subjects.of_classifier(read_classifier(model), asked)
        from relprior.models.table.files import model_file

        with reported_as_damage(model):
            state = model_file.decode(file)
        return subjects.of_table(state.model, state.classes, asked)
    if is_a(model, "torch.nn", "Module"):
        return subjects.of_module(model, asked)
    if is_a(model, *_TABLE):
        return subjects.of_table(_fitted(model)._model, model.classes_, asked)
    if is_a(model, *_RELATIONAL):
        return subjects.of_classifier(_fitted(model)._state(), asked)
    raise _unknown(model)


def _model_of_words(model: Any) -> Any:
    """Return the model of words that `model` is or names, or else None."""
    if isinstance(model, str | os.PathLike) and (file := read_model(model)).kind == WORDS_KIND:
        from relprior.models.words.classifier import decode

        with reported_as_damage(model):
            return decode(model, file)
    return model if is_a(model, *_WORDS) else None


def _verify_relation(
    model: Any, relation: Relation | None, timeout: float, positive: Any, vnnlib: Folder
) -> Verdict:
    relation = None if relation is None else require_relation(relation)
    if isinstance(model, str | os.PathLike):
        state = read_classifier(model)
        relation = relation or state.relation
        index = state.positive if positive is None else _index(state.classes, positive)
        return _verify_classifier(state.network, state.classes, index, timeout, relation, vnnlib)
    if is_a(model, *_RELATIONAL):
        return _verify_fitted(model, relation, timeout, positive, vnnlib)
    if is_a(model, "torch.nn", "Module"):
        return _verify_module(model, relation, timeout, positive, vnnlib)
    if is_a(model, *_TABLE) or is_a(model, *_WORDS):
        raise InputError(
            f"This is a {type(model).__name__}, which has no one relation to check. Give a rule, "
            "as in when='paid != quoted', then='flagged'."
        )
    raise _unknown(model)


def _unknown(model: object) -> InputError:
    return InputError(
        "verify needs a RelationalClassifier, a TableClassifier, a model of words, the path of a "
        f"model file or a PyTorch module, but was given a {type(model).__name__}."
    )


def _fitted(model: Any) -> Any:
    if not model.__sklearn_is_fitted__():
        raise InputError("The classifier is not fitted yet. Call fit, then verify it.")
    return model


def _in_words(verdict: Verdict, model: Any) -> Verdict:
    """Add the claim, the domain and the row to a verdict on a relation."""
    assert verdict.relation
    count, x = verdict.relation.in_features, verdict.counterexample
    names = getattr(model, "feature_names_in_", None)
    if isinstance(model, str | os.PathLike) and x is not None:
        names = read_classifier(model).columns
    names = array_names(count) if names is None else names
    return replace(
        verdict,
        row=None if x is None else dict(zip(names, map(int, x), strict=True)),
        claim=f"the model agrees with {verdict.relation}",
        domain=f"all 2^{count} inputs of zeros and ones",
    )


def _verify_classifier(
    network: Network,
    classes: NDArray,
    positive: int,
    timeout: float,
    relation: Relation,
    vnnlib: Folder,
) -> Verdict:
    """Return the verdict on a classifier's network, run in float64 as `predict` runs it."""
    if relation.in_features != network.relation.in_features:
        raise InputError(
            f"{relation} reads {relation.in_features} features, but the classifier reads "
            f"{network.relation.in_features}. Use a relation of the classifier's size."
        )
    model = partial(network.logits, dtype=np.float64)
    _export(vnnlib, network, positive, relation, timeout)
    verdict = prove(network, positive, timeout, relation, model=model)
    return _with_notes(verdict, network, f"The label '{classes[positive]}'")


def _verify_fitted(
    model: Any, relation: Relation | None, timeout: float, positive: Any, vnnlib: Folder
) -> Verdict:
    index = _index(_fitted(model).classes_, model.positive_ if positive is None else positive)
    relation = relation or model.relation_
    return _verify_classifier(model._network, model.classes_, index, timeout, relation, vnnlib)


def _verify_module(
    model: Any, relation: Relation | None, timeout: float, positive: Any, vnnlib: Folder
) -> Verdict:
    from relprior.proof.modules.reading import noted_positive, read_module, reading_notes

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
        _export(vnnlib, network, index, relation, timeout)
        verdict = prove(network, index, timeout, relation, model=run)
        return _with_notes(verdict, network, f"Output {index}", *reading_notes(model))
    sign = 1 if index else -1  # A lone logit speaks for class 1, as in binary cross entropy.
    signed = replace(network, layers=(*hidden, Layer(sign * readout.weight, sign * readout.bias)))
    _export(vnnlib, signed, 0, relation, timeout)
    verdict = prove(signed, 0, timeout, relation, model=lambda X: sign * run(X))
    answer = f"A {'positive' if index else 'negative'} logit"
    return _with_notes(verdict, network, answer, *reading_notes(model))


def _export(
    vnnlib: Folder, network: Network, positive: int, relation: Relation, timeout: float
) -> None:
    if vnnlib is not None:
        from relprior.models.vnnlib.files import write_relation

        write_relation(vnnlib, network, positive, relation, timeout)


def _with_notes(verdict: Verdict, network: Network, answer: str, *others: str) -> Verdict:
    notes = [f"{answer} was taken to mean that the relation holds.", *others]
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


def is_a(model: object, module: str, name: str) -> bool:
    """Test a type without its slow import: if its module is not loaded, it has no instances."""
    return isinstance(model, getattr(sys.modules.get(module), name, ()))
