"""A claim as a query: one network, and the cases in which a row would break the claim."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.models.table.network.ensemble import Ensemble
from relprior.models.vnnlib.cases import Case, Cases, require_few_cases
from relprior.models.vnnlib.logits import ensemble_logits, network_logits
from relprior.models.vnnlib.relus import added
from relprior.models.vnnlib.row import Row
from relprior.network import Layer, Network
from relprior.proof.claim import Claim
from relprior.proof.domain import Domain, numeric_encoder
from relprior.proof.rule.tree import Compare, Sum, all_of
from relprior.relations import Relation
from relprior.tables.inputs import array_names

PROBES = 64


@dataclass(frozen=True)
class Mistake:
    """The rule's sums lie within `bounds`, and in each pair of logits the first is no lower."""

    bounds: Case
    pairs: tuple[tuple[int, int], ...]


@dataclass(frozen=True, eq=False)
class Query:
    """The outputs of `layers` are the logits, how far the point strays, and the rule's sums."""

    claim: Claim
    row: Row
    layers: list[Layer]
    fits_float32: bool
    mistakes: list[Mistake]
    probes: NDArray[np.float64]
    """The inputs for some rows of the domain."""
    logits: NDArray[np.floating]
    """The model's own logits on those."""


def query_of(model: Network | Ensemble, claim: Claim) -> Query:
    """Return the query that has a solution for every row that breaks a claim. A tie breaks it."""
    row, then = Row(claim.domain), claim.then
    cases, rivals = Cases(row), [i for i in range(len(claim.classes)) if i != then]
    if not (meeting := cases.where(claim.rule, True)):
        raise InputError(
            f"No row can meet the rule {claim.text}, so there is nothing to export. Check the rule."
        )
    failing = cases.where(claim.rule, False) if claim.exactly else []
    require_few_cases(len(meeting) * len(rivals) + len(failing))
    mistakes = [Mistake(case, ((rival, then),)) for case in meeting for rival in rivals]
    mistakes += [Mistake(case, tuple((then, rival) for rival in rivals)) for case in failing]

    V = claim.domain.sample(PROBES, np.random.default_rng(0))
    expected: NDArray[np.floating]
    if isinstance(model, Ensemble):
        logits, expected = ensemble_logits(row, model), model.logits(V)
    else:
        logits, expected = network_logits(row, model), model.logits(V.T, np.float64)
    layers, fits = row.graph.layers([*logits, added(row.strays), *cases.sums])
    return Query(claim, row, layers, fits, mistakes, row.inputs(V), expected)


def relation_claim(relation: Relation, positive: int, outputs: int) -> Claim:
    """Return the claim that, on zeros and ones, an output wins just where an equality holds."""
    one, encoder = Fraction(1), numeric_encoder(array_names(relation.in_features))
    pairs = zip(relation.left, relation.right, strict=True)
    rule = all_of(*(Compare(Sum(((i, one), (j, -one))), "==") for i, j in pairs))
    domain = Domain.of_bits(encoder)
    answers = tuple("yes" if i == positive else "no" for i in range(outputs))
    return Claim(rule, positive, True, domain, f"{relation} holds", answers)
