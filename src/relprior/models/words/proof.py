"""Proofs that a model of words follows a rule on all words, seen or not.

Each case of `cases.py` is settled by `bounds.py` for all its words at once. The cases that are left
in doubt are filled with real words, and `predict` says whether one of those rows refutes the claim.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.models.words.bounds import Margins, chance_of_closeness
from relprior.models.words.cases import Cases, every_case
from relprior.models.words.classifier import WordClassifier
from relprior.models.words.codes import WIDTH, spelling
from relprior.models.words.inputs import relation_for
from relprior.plurals import counted
from relprior.proof.claim import Claim, claim_of
from relprior.proof.deadline import Deadline, OutOfTime
from relprior.proof.domain import Domain
from relprior.proof.domain.span import BIT
from relprior.proof.verdict import Stage, Status, Verdict
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import Column

RANDOM_ROWS = 20_000
"""Enough to meet a word that passes for another, where a network reads a dozen bits of codes."""

_ROWS_AT_ONCE = 500
_SYLLABLES = [consonant + vowel for vowel, consonant in product("aeiou", "bdfgklmnprstvz")]


def prove_words(
    model: WordClassifier,
    when: str,
    then: Any,
    exactly: bool = False,
    domain: Mapping[Any, Any] | None = None,
    timeout: float = 60,
) -> Verdict:
    """Decide a claim on all rows of words. `domain` may list the words of some columns."""
    all_words = _all_words(model)
    claim = claim_of(when, then, exactly, all_words.narrowed(domain), model.classes_)
    attempt = _Attempt(model, claim, Deadline(timeout))
    try:
        attempt.require_a_row()
        if domain:
            # Listed words multiply the cases, so a claim is quicker to prove for all words.
            wider = claim_of(when, then, exactly, all_words, model.classes_)
            if not any(map(len, attempt.unsettled(wider))):
                return attempt.proof()
        return attempt.decide()
    except OutOfTime:
        reason = f"Neither a proof nor a mistake was found within the timeout of {timeout:g} s."
        return attempt.verdict("unknown", "bounds", reason)


@dataclass(frozen=True)
class _WordColumn(Column):
    """A column in which a rule's quoted values are spelled as the model spells words."""

    match_case: bool = False

    def key(self, cell: str) -> str | None:
        return spelling(cell, match_case=self.match_case) or None


def _all_words(model: WordClassifier) -> Domain:
    columns = tuple(
        _WordColumn(name, "code", match_case=model.match_case) for name in model.columns
    )
    encoder = Encoder(columns, model.keywords)
    return Domain(encoder, (BIT,) * len(columns), takes_blanks=False).with_encoder(encoder)


class _Attempt:
    """One pass over the cases of a claim. A case is also a row of V, on which its rule is read."""

    def __init__(self, model: WordClassifier, claim: Claim, deadline: Deadline) -> None:
        self.model, self.claim, self.deadline = model, claim, deadline
        self.named = claim.domain.encoder.vocabulary
        made_up = [*_SYLLABLES, *map("".join, product(_SYLLABLES, repeat=2))]
        taken = set(self.named)
        self.words = np.array([*self.named, *(w for w in made_up if w not in taken)], dtype=object)
        self.checked = self.apart = 0

    def require_a_row(self) -> None:
        """Refuse a rule that no row of the domain meets."""
        claim = self.claim
        if claim.rule(claim.domain.sample(_ROWS_AT_ONCE, np.random.default_rng(0))).any():
            return
        if not any(_meets(claim, cases).any() for cases in self.cases(claim)):
            raise InputError(
                f"No row can meet the rule {claim.text}, so there is nothing to prove. Check it "
                f"against the domain, or widen that: {claim.domain.describe(claim.rule.columns)}"
            )

    def decide(self) -> Verdict:
        """Return the verdict, unless time runs out."""
        doubts, doubtful = 0, np.empty((0, len(self.model.columns)), np.intp)
        for cases in self.unsettled(self.claim):
            if refutation := self.refutation(cases, self.words[cases]):
                return refutation
            # A case of named words alone is one row, and `predict` has just got that right.
            cases = cases[cases.max(axis=1) >= len(self.named)]
            doubts, doubtful = doubts + len(cases), np.vstack([doubtful, cases])[:RANDOM_ROWS]
        if not doubts:
            return self.proof()
        rng = np.random.default_rng(0)
        cases = rng.choice(doubtful, RANDOM_ROWS)
        return self.refutation(cases, self.random_rows(cases, rng)) or self.verdict(
            "unknown",
            "search",
            f"No mistake was found in {RANDOM_ROWS:,} rows of random words, but in "
            f"{counted(doubts, 'pattern')} of repeats the answer may depend on which words they "
            "are. A model that is fitted with strength=30 reads only which words match.",
        )

    def cases(self, claim: Claim) -> Iterator[Cases]:
        """Yield the cases of a claim's domain, while time remains."""
        allowed = [list(map(int, span.values or ())) or None for span in claim.domain.spans]
        for cases in every_case(len(claim.domain.encoder.vocabulary), allowed):
            self.deadline.remaining()
            yield cases

    def unsettled(self, claim: Claim) -> Iterator[Cases]:
        """Yield the cases that the claim speaks of, and in which bounds cannot prove it."""
        network, words = self.model._classifier._network, claim.domain.encoder.vocabulary
        items, keywords = len(self.model.columns), len(self.model.keywords)
        margins, self.checked = None, 0
        is_plain = network.fusion is None and network.scaling is None
        if is_plain and network.relation == relation_for(items, keywords):
            margins = Margins(network, items, words, keywords, claim.then)
            self.apart = margins.apart
        for cases in self.cases(claim):
            self.checked += len(cases)
            meets = _meets(claim, cases)
            cases, meets = cases[meets | claim.exactly], meets[meets | claim.exactly]
            yield cases[~margins.settle(cases, meets)] if margins else cases

    def random_rows(self, cases: Cases, rng: np.random.Generator) -> NDArray:
        """Return rows of words that fall under the cases."""
        named, items = len(self.named), cases.shape[1]
        casts = [rng.choice(len(self.words) - named, items, replace=False) for _ in cases]
        others = np.take_along_axis(np.array(casts), np.maximum(cases - named, 0), axis=1)
        return self.words[np.where(cases < named, cases, named + others)]

    def refutation(self, cases: Cases, rows: NDArray) -> Verdict | None:
        """Return the verdict of the first row on which the model breaks the claim, if any does."""
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            self.deadline.remaining()
            some = slice(start, start + _ROWS_AT_ONCE)
            answers = self.model.predict_proba(rows[some]).argmax(axis=1)
            for i in np.flatnonzero(self.claim.broken_by(cases[some].T.astype(float), answers)):
                meets = "meets" if _meets(self.claim, cases[some])[i] else "does not meet"
                said = self.claim.classes[answers[i]]
                verdict = self.verdict(
                    "refuted", "search", f"This row {meets} the rule, but the model says {said!r}."
                )
                return replace(
                    verdict, row=dict(zip(self.model.columns, rows[some][i], strict=True))
                )
        return None

    def proof(self) -> Verdict:
        """Return the verdict once every case is settled, with the chance that it leaves open."""
        reason = f"The claim holds in each of {counted(self.checked, 'pattern')} of repeats."
        verdict = self.verdict("proved", "bounds", reason)
        if not self.apart:
            return verdict
        note = (
            f"That covers every row whose different words have codes that differ in {self.apart} "
            f"or more of their {WIDTH} bits. Two words are closer, and may be taken for the same, "
            f"with a chance of 1 in {1 / chance_of_closeness(self.apart):,.0f}."
        )
        return replace(verdict, notes=(note,))

    def verdict(self, status: Status, stage: Stage, reason: str) -> Verdict:
        domain = self.claim.domain.describe().replace("any value", "any word")
        return Verdict(status, None, stage, reason, claim=str(self.claim), domain=domain)


def _meets(claim: Claim, cases: Cases) -> NDArray[np.bool_]:
    return claim.rule(cases.T.astype(np.float64))
