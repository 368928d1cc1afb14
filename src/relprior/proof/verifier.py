"""The verifier: from a network to a verdict, by bounds, then search, then the exact stage."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer, Network
from relprior.proof.bounds import holding_is_safe, safe_cases
from relprior.proof.deadline import Deadline, OutOfTime
from relprior.proof.regions import Region, failing, holding
from relprior.proof.rounding import Envelope, enclose, fold_scaling
from relprior.proof.search import Landscape, suspects
from relprior.proof.unfolding import unfold
from relprior.proof.verdict import Stage, Status, Verdict
from relprior.relations import Relation, require_equality

# An input within rounding rules out a proof. Only so many batches are tried as counterexamples.
MOST_DOUBTS = 64

Model = Callable[[NDArray[np.float32]], NDArray]


def prove(
    network: Network,
    positive: int,
    timeout: float,
    relation: Relation | None = None,
    *,
    model: Model | None = None,
) -> Verdict:
    """Decide whether output `positive` beats all others just where the relation holds, on bits.

    A tie is a wrong answer, and a lone output is set against 0. `model` maps rows to the outputs
    of the real model that `network` describes: it alone decides what is a counterexample.
    """
    relation = relation or network.relation
    require_provable(relation)
    if network.fusion:
        require_provable(network.relation)
    attempt = _Attempt(network, positive, relation, model or network.logits, Deadline(timeout))
    try:
        with np.errstate(all="ignore"):
            return attempt.decide()
    except OutOfTime:
        reason = f"Neither a proof nor a mistake was found within the timeout of {timeout:g} s."
        return attempt.verdict("unknown", reason)


def require_provable(relation: Relation) -> None:
    """Refuse a relation beyond equality, whose regions and DR units are not those of a proof."""
    require_equality(relation, "A proof on zeros and ones", "Test the model on held-out rows.")


@dataclass
class _Attempt:
    network: Network
    positive: int
    relation: Relation
    model: Model
    deadline: Deadline
    stage: Stage = "bounds"

    def decide(self) -> Verdict:
        layers, equal = unfold(self.network), holding(self.relation)
        envelope = enclose(layers, self.network.scaling, self.positive, self.deadline)
        if envelope is None:
            reason = "The weights are too large or not finite, so float32 may overflow."
            return self.search(layers, equal) or self.verdict("unknown", reason)

        undecided = [] if holding_is_safe(envelope, equal, self.deadline) else [equal]
        open_cases = ~safe_cases(envelope, self.relation, self.deadline)
        if not undecided and not open_cases.any():
            return self.proved()
        regions = chain(undecided, failing(self.relation, open_cases))
        return self.search(layers, equal) or self.settle(envelope, regions)

    def search(self, layers: list[Layer], equal: Region) -> Verdict | None:
        self.stage = "search"
        layers = [
            Layer(*(array.astype(np.float64, order="F") for array in layer)) for layer in layers
        ]
        if self.network.scaling:
            layers[0] = fold_scaling(layers[0], self.network.scaling)
        for x in suspects(Landscape(layers, self.positive, self.deadline), self.relation, equal):
            if refutation := self.refute(x):
                return refutation
        return None

    def settle(self, envelope: Envelope, regions: Iterable[Region]) -> Verdict:
        # Most verdicts need no solver, and HiGHS is slow to import.
        from relprior.proof.exact import unsafe_inputs
        from relprior.proof.solver import SolverGaveUp

        self.stage, doubts = "exact", 0
        batches = (X for region in regions for X in unsafe_inputs(envelope, region, self.deadline))
        try:
            for doubts, X in enumerate(batches, start=1):
                for x in X[self.is_wrong(X)]:
                    if refutation := self.refute(x):
                        return refutation
                if doubts == MOST_DOUBTS:
                    break
        except SolverGaveUp as failure:
            return self.verdict("unknown", str(failure))
        if doubts:
            reason = "No mistake was found, but on some input the margin is within rounding error."
            return self.verdict("unknown", reason)
        return self.proved()

    def refute(self, x: NDArray) -> Verdict | None:
        """Return a refutation if the model is wrong on x alone; a batch may round otherwise."""
        self.deadline.remaining()
        margin, holds = self.margins(x[None])[0], self.relation.holds(x)
        if (margin > 0) if holds else (margin < 0):
            return None
        if np.isnan(margin):
            fault = "the model's outputs are not finite"
        elif margin == 0:
            fault = "the model's outputs tie"
        else:
            fault = "the model says that it " + ("does not" if holds else "does")
        reason = f"The relation {'holds' if holds else 'does not hold'} on this input, but {fault}."
        return Verdict("refuted", x.astype(np.float32), self.stage, reason, self.relation)

    def is_wrong(self, X: NDArray) -> NDArray[np.bool_]:
        return ~(np.where(self.relation.holds(X), 1, -1) * self.margins(X) > 0)

    def margins(self, X: NDArray) -> NDArray:
        outputs = self.model(X.astype(np.float32)).astype(np.float64)
        if outputs.shape[1] == 1:
            return outputs[:, 0]
        return outputs[:, self.positive] - np.delete(outputs, self.positive, axis=1).max(axis=1)

    def proved(self) -> Verdict:
        inputs = f"2^{self.relation.in_features} inputs of zeros and ones"
        return self.verdict("proved", f"The model agrees with {self.relation} on all {inputs}.")

    def verdict(self, status: Status, reason: str) -> Verdict:
        return Verdict(status, None, self.stage, reason, self.relation)
