"""The rounds of teaching a rule: find mistakes, label them by the claim, and train again."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.models.teaching.pupils.pupil import Progress, Pupil, Rows, Trainer
from relprior.models.teaching.variants import Variants, variants_near, variants_of
from relprior.proof import Verdict
from relprior.proof.claim import Claim
from relprior.proof.deadline import Deadline
from relprior.proof.rows.prover import Attempt, prove_claim

ROWS_A_ROUND = 100
"""The most that are added for the user's rows' variants. A proof's one mistake gets a third."""
PATIENCE, HEADWAY = 10, 0.9
"""It ends after so many rounds in which the mistakes stayed above this share of their fewest."""
WIDE_ROUNDS, WIDE_SECONDS = 3, 5
"""What a pupil gets before it falls back on a stronger prior, if it has one."""
HEAVIEST = 64
"""An added row's weight doubles whenever the model still gets it wrong, up to so many times."""


@dataclass
class Course:
    """One model's way to a proof, on some of the user's rows."""

    pupil: Pupil
    model: Any
    own: Rows
    max_labels: int
    timeout: float
    progress: Progress
    fell_back: bool = False
    """Whether it went on to the pupil's strongest prior. Set it to begin there."""
    added: Rows = field(init=False)
    rounds: int = field(init=False, default=0)

    def run(self) -> Verdict:
        """Teach `model`, and return the verdict on the last one."""
        self.added, self._rng = self.own.only(slice(0)), np.random.default_rng([self.pupil.seed, 6])
        self.progress("checking the rule", 0)
        self._examine(self.timeout)
        if not self._is_proved:
            claim = self.pupil.subject(self.model)[1]
            *weaker, last = self.pupil.trainers(
                self.own.only(~contradicting(claim, self.own)), claim
            )
            for train in () if self.fell_back else weaker:
                for _ in range(WIDE_ROUNDS):
                    self._round(train, min(self.timeout, WIDE_SECONDS))
                    if not self._has_more:
                        break
            if not self._is_proved:
                self.fell_back = bool(weaker)
                self._persist(last)
        return self._verdict or self._refutation()

    @property
    def _is_proved(self) -> bool:
        return self._verdict is not None and self._verdict.status == "proved"

    @property
    def _has_more(self) -> bool:
        """Whether there are mistakes to add, and room for them."""
        return self._mistakes.rows.size > 0 and len(self.added.y) < self.max_labels

    def _persist(self, train: Trainer) -> None:
        """Go on for as long as the mistakes that need no proof to find grow fewer."""
        fewest, left = np.inf, PATIENCE
        while left:
            self._round(train, self.timeout)
            if not self._has_more:
                return
            count = 0 if self._verdict else self._mistakes.rows.shape[1]
            fewest, left = (count, PATIENCE) if count < HEADWAY * fewest else (fewest, left - 1)

    def _round(self, train: Trainer, timeout: float) -> None:
        self._add(self._mistakes, ROWS_A_ROUND // 3 if self._verdict else ROWS_A_ROUND)
        self.rounds += 1
        stage = f"round {self.rounds}, {len(self.added.y):,} rows added"
        self.progress(stage, 0)
        self.model = train(self.model, self.added)
        self.progress(stage, 0.5)
        self._examine(timeout)

    def _examine(self, timeout: float) -> None:
        """Find rows that break the claim. There is a verdict if that took an attempt at a proof."""
        subject, claim = self.pupil.subject(self.model)

        def wrong(variants: Variants) -> Variants:
            broken = claim.broken_by(variants.rows, subject.answers(variants.rows))
            return Variants(*(V[:, broken] for V in variants))

        self._mistakes = wrong(variants_of(claim, self.own.V, self._rng))
        self._verdict = None if self._mistakes.rows.size else prove_claim(subject, claim, timeout)
        if self._verdict and self._verdict.row:
            mistake = self.pupil.values(self._verdict.row)
            self._mistakes = wrong(variants_near(claim, mistake, self.own.V, self._rng))

    def _refutation(self) -> Verdict:
        """Return the verdict of a mistake that is at hand, if the model's `predict` confirms it."""
        subject, claim = self.pupil.subject(self.model)
        attempt = Attempt(subject, claim, Deadline(self.timeout))
        refutation = attempt.refutation(self._mistakes.rows[:, 0])
        return refutation or prove_claim(subject, claim, self.timeout)

    def _add(self, mistakes: Variants, most: int) -> None:
        """Add some mistakes, and weigh up the added rows that are still wrong."""
        subject, claim = self.pupil.subject(self.model)
        usual = 1 + len(self.own.y) // 1000  # So that a round counts in a table of any length.
        if len(self.added.y):
            wrong = claim.broken_by(self.added.V, subject.answers(self.added.V))
            self.added.weights[wrong] = np.minimum(2 * self.added.weights[wrong], HEAVIEST * usual)
        order = self._rng.permutation(mistakes.rows.shape[1])[:most]
        V = mistakes.rows[:, order]
        if claim.exactly:  # Otherwise only the user's own rows say what lies across the rule.
            V = np.stack([V, mistakes.neighbours[:, order]], axis=2).reshape(len(V), -1)
        distinct = list({row.tobytes(): i for i, row in enumerate(V.T)}.values())
        V = V[:, distinct[: min(most, self.max_labels - len(self.added.y))]]
        if V.size:
            others = np.array(self.pupil.logits(self.model, V))
            others[:, claim.then] = -np.inf
            y = np.where(claim.rule(V), claim.then, others.argmax(axis=1))
            self.added = self.added.joined(Rows(V, y, np.full(len(y), usual)))


def contradicting(claim: Claim, rows: Rows) -> NDArray[np.bool_]:
    """Say which rows of the domain have a label that the claim forbids."""
    return claim.broken_by(rows.V, rows.y) & claim.domain.contains(rows.V)
