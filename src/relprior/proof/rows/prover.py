"""From a model and a claim to a verdict: random rows first, then branch and bound."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.proof.claim import TIE, Claim
from relprior.proof.deadline import Deadline, OutOfTime
from relprior.proof.rows.branching import Branching
from relprior.proof.rows.circuit import Expression, total
from relprior.proof.rows.network_wires import Overflow
from relprior.proof.rows.row_wires import RowWires
from relprior.proof.rule.tree import Values
from relprior.proof.verdict import Stage, Status, Verdict

RANDOM_ROWS = 256
DIGITS = (3, 6, 10, 17)
"""A solver's real numbers are tried at these precisions: the plainest that works reads best."""
MOST_DOUBTS = 64
"""A box that can be neither ruled out nor split ends all hope of a proof. So many are tried."""


class Subject(NamedTuple):
    """A model, in the three forms that a proof needs."""

    outputs: Callable[[RowWires], list[Expression]]
    """Builds its logits on a row's wires."""
    answers: Callable[[Values], NDArray[np.intp]]
    """The index of the class that it gives each row, or TIE."""
    predict: Callable[[dict[str, Any]], int]
    """The same for one row in the user's terms, by the way that its user would take."""
    notes: tuple[str, ...] = ()
    """What a verdict must say of how the model was read."""
    weights: Any = None
    """Its network or its ensemble, for an export."""


def prove_claim(subject: Subject, claim: Claim, timeout: float) -> Verdict:
    """Decide a claim. Raise InputError if no row of the domain meets its rule."""
    attempt = Attempt(subject, claim, Deadline(timeout))
    try:
        for V in attempt.mistakes():
            for values in V.T[np.argsort(np.isnan(V).sum(axis=0), kind="stable")[:4]]:
                if refutation := attempt.refutation(values):
                    return refutation
    except OutOfTime:
        reason = f"Neither a proof nor a mistake was found within the timeout of {timeout:g} s."
        return attempt.verdict("unknown", reason)
    except Overflow:
        return attempt.verdict("unknown", "On some rows of the domain, the model may overflow.")
    if attempt.doubts:
        reason = "No mistake was found, but on some rows the answer is within rounding error."
        return attempt.verdict("unknown", reason)
    return attempt.verdict("proved", "The claim holds on every row of the domain.")


@dataclass
class Attempt:
    """One search for rows that break a claim."""

    subject: Subject
    claim: Claim
    deadline: Deadline
    seed: int = 0
    stage: Stage = "search"
    doubts: int = 0

    def mistakes(self) -> Iterator[Values]:
        """Yield batches of rows that break the claim. If none comes and no doubt, it is true."""
        V = self.claim.domain.sample(RANDOM_ROWS, np.random.default_rng([self.seed, 9]))
        if not self.claim.rule(V).any():
            yield from self._wrong(self._meeting_the_rule(V))
        yield from self._wrong(V)
        self.stage = "bounds"
        row = violations(self.subject, self.claim)
        branching = Branching(row.circuit, self.deadline)
        for point, last in branching.suspects():
            self.stage = "exact"
            self.doubts += last
            yield from self._wrong(_near(row, point, V[:, : len(DIGITS)]))
            if self.doubts >= MOST_DOUBTS:
                return
        self.stage = "exact" if branching.used_solver else "bounds"

    def refutation(self, values: NDArray) -> Verdict | None:
        """Return the verdict that one row gives, if the model's own `predict` confirms it."""
        claim, row = self.claim, self.claim.domain.row(values)
        answer = self.subject.predict(row)
        if not claim.broken_by(values[:, None], np.array([answer]))[0]:
            self.doubts += 1
            return None
        meets = "meets" if claim.rule(values[:, None])[0] else "does not meet"
        fault = "'s outputs tie" if answer == TIE else f" says {claim.classes[answer]!r}"
        reason = f"This row {meets} the rule, but the model{fault}."
        return self.verdict("refuted", reason, row, values)

    def verdict(
        self,
        status: Status,
        reason: str,
        row: dict[str, Any] | None = None,
        values: NDArray | None = None,
    ) -> Verdict:
        domain = self.claim.domain
        columns = [i for i, span in enumerate(domain.spans) if span.values != ()]
        are_numbers = all(column.kind == "number" for column in domain.encoder.columns)
        return Verdict(
            status,
            values if are_numbers else None,
            self.stage,
            reason,
            notes=self.subject.notes,
            row=row,
            claim=str(self.claim),
            domain=domain.describe([*sorted(self.claim.rule.columns), *columns]),
        )

    def _wrong(self, V: Values) -> Iterator[Values]:
        V = V[:, self.claim.domain.contains(V)]
        if V.size and (wrong := self.claim.broken_by(V, self.subject.answers(V))).any():
            yield V[:, wrong]

    def _meeting_the_rule(self, V: Values) -> Values:
        """Return the rows V, changed so that some meet the rule."""
        row, is_possible = RowWires(self.claim.domain), False
        row.circuit.require(row.holds(self.claim.rule))
        for point, last in Branching(row.circuit, self.deadline).suspects():
            found, is_possible = _near(row, point, V), is_possible or last
            if (self.claim.rule(found) & self.claim.domain.contains(found)).any():
                return found
        if is_possible:  # As with a < b < a on reals, which bounds cannot tell from a = b.
            self.doubts += 1
            return V
        spans = self.claim.domain.describe(sorted(self.claim.rule.columns))
        raise InputError(
            f"No row can meet the rule {self.claim.text}, so there is nothing to prove. Check it "
            f"against the domain, or widen that: {spans}"
        )


def violations(subject: Subject, claim: Claim) -> RowWires:
    """Return a circuit that has a solution for every row that breaks a claim."""
    row = RowWires(claim.domain)
    circuit, meets = row.circuit, row.holds(claim.rule)
    outputs = subject.outputs(row)
    own = outputs.pop(claim.then)

    def above(first: Expression, second: Expression) -> Expression:
        return circuit.at_least(circuit.rounded(first - second), strictly=True)

    wins = circuit.at_least(total(above(own, other) for other in outputs) - len(outputs))
    broken = row.both(meets, 1 - wins)
    if claim.exactly:
        loses = circuit.at_least(total(above(other, own) for other in outputs) - 1)
        broken = circuit.at_least(broken + row.both(1 - meets, 1 - loses) - 1)
    circuit.require(broken)
    return row


def _near(row: RowWires, point: NDArray, others: Values) -> Values:
    """Return rows at a solver's point. Columns that the circuit does not read are `others`'."""
    V = row.rows_at(point, others)
    for i in (i for i, span in enumerate(row.domain.spans) if span.step is None):
        V[i] = [float(f"{value:.{DIGITS[k % len(DIGITS)]}g}") for k, value in enumerate(V[i])]
    return V
