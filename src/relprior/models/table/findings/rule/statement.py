"""A model's rule in the table's words, class by class, and whether it is proved."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.models.subjects import table_subject
from relprior.models.table.conditions import MIRRORED, Condition
from relprior.models.table.findings.rule.cases import Outcome, possible_cases, rule_of
from relprior.models.table.findings.rule.formulas import Formula, Phrase, as_set, short_formula
from relprior.models.table.findings.wording import phrased, spell_condition, spell_measure
from relprior.models.table.measures import Blank, EqualPairs, Occurrences, Spread, Values
from relprior.models.table.model import TableModel
from relprior.models.table.units import Answer
from relprior.proof.claim import Claim
from relprior.proof.deadline import Deadline
from relprior.proof.domain import Domain
from relprior.proof.rows.prover import prove_claim
from relprior.proof.rule.parser import parse_rule
from relprior.proof.rule.tree import Not
from relprior.proof.verdict import Status

MOST_CONDITIONS = 8
MOST_PHRASES = 16
"""Over all classes. A longer rule tells less than the list of comparisons does."""
SECONDS = 2.0
"""For finding the cases, and again for all the proofs: a summary should not keep people waiting."""
RANDOM_ROWS = 2000


@dataclass(frozen=True)
class Statement:
    """A class, by its place, is given exactly where its formula holds. Others get `otherwise`."""

    formulas: dict[int, str]
    otherwise: int
    is_proved: bool


_STATED: WeakKeyDictionary[TableModel, Statement | None] = WeakKeyDictionary()


def statement(model: TableModel) -> Statement | None:
    """Return the rule that a model computes on its domain, if it has a short one."""
    if model not in _STATED:
        with np.errstate(over="ignore", invalid="ignore"):
            _STATED[model] = _statement(model)
    return _STATED[model]


def _statement(model: TableModel) -> Statement | None:
    groups, domain = model.ensemble.groups, model.domain
    conditions = [group.condition for group in groups if isinstance(group, Answer)]
    if domain is None or not 0 < len(conditions) == len(groups) <= MOST_CONDITIONS:
        return None
    V = domain.sample(RANDOM_ROWS, np.random.default_rng(0))
    told = [_as_told(model, condition, V) for condition in conditions]
    cases = possible_cases(told, domain, V, Deadline(SECONDS))
    units = cases[:, :, None] == [_unit_order(*pair) for pair in zip(conditions, told, strict=True)]
    answers = model.ensemble.read(units.reshape(len(cases), -1)).argmax(axis=1)
    classes = np.unique(answers).tolist()
    if not 1 < len(classes) <= MOST_PHRASES:
        return None

    phrases = [
        phrase
        for condition, outcomes in zip(told, cases.T, strict=True)
        for phrase in _phrases(domain, condition, outcomes)
    ]
    if (formulas := _all_but_the_longest(phrases, answers, classes)) is None:
        return None
    (otherwise,) = set(classes).difference(formulas)

    seconds = SECONDS / len(formulas)
    statuses = {_status(model, domain, formula, k, seconds) for k, formula in formulas.items()}
    if "refuted" in statuses:  # As where a threshold has more digits than are printed.
        return None
    return Statement({k: str(f) for k, f in formulas.items()}, otherwise, statuses == {"proved"})


def _all_but_the_longest(
    phrases: list[Phrase], answers: NDArray[np.intp], classes: list[int]
) -> dict[int, Formula] | None:
    """Return a formula for each class but one, if they are short. `answers` has one per case."""
    formulas = {}
    for tried, k in enumerate(classes, start=1):
        true, false = as_set(answers == k), as_set(answers != k)
        if formula := short_formula(phrases, true, false, MOST_PHRASES):
            formulas[k] = formula
        elif len(formulas) < tried - 1:
            return None
    if len(formulas) == len(classes):
        del formulas[max(classes, key=lambda k: formulas[k].cost)]
    return formulas if sum(each.length for each in formulas.values()) <= MOST_PHRASES else None


def _unit_order(condition: Condition, told: Condition) -> tuple[Outcome, Outcome]:
    """Return the outcomes of `told` that turn on a condition's two units."""
    sign = condition.operator if told.measure == condition.measure else MIRRORED[condition.operator]
    agrees = told.operator == sign
    return (Outcome.YES, Outcome.NO) if agrees else (Outcome.NO, Outcome.YES)


def _as_told(model: TableModel, condition: Condition, V: Values) -> Condition:
    """Return a condition or its opposite, as the list of comparisons has it, if that does."""
    either = (condition, condition.opposite)
    subjects = [comparison._subject for comparison in model.comparisons]
    return next((each for each in either if each in subjects), phrased(condition, V))


def _phrases(domain: Domain, condition: Condition, outcomes: NDArray[np.intp]) -> Iterator[Phrase]:
    """Yield a phrase for each set of a condition's outcomes. A plainer one costs less."""
    encoder, measure = domain.encoder, condition.measure
    blanks = [spell_measure(encoder, Blank((i,))) for i in measure.columns if domain.spans[i].blank]
    is_wordy = isinstance(measure, EqualPairs | Occurrences | Spread)
    for outcome, text, cost, is_loose in (
        (Outcome.YES, spell_condition(encoder, condition), 1, is_wordy),
        (Outcome.NO, spell_condition(encoder, condition.opposite), 1.1, is_wordy),
        (Outcome.BLANK, " or ".join(blanks), 0.2 + len(blanks), len(blanks) > 1),
    ):
        if (holds := outcomes == outcome).any():
            rule = rule_of(condition, outcome)
            yield Phrase(text, rule, as_set(holds), cost, is_loose)
            yield Phrase(f"not ({text})", Not(rule), as_set(~holds), cost + 0.3)


def _status(
    model: TableModel, domain: Domain, formula: Formula, then: int, seconds: float
) -> Status:
    """Prove the very text that is printed, unless it is outside the language, as a count is."""
    try:
        rule, encoder = parse_rule(str(formula), domain.encoder)
    except InputError:
        rule, encoder = formula.rule, domain.encoder
    classes = tuple(range(model.ensemble.classes))
    claim = Claim(rule, then, True, domain.with_encoder(encoder), str(formula), classes)
    try:
        return prove_claim(table_subject(model), claim, seconds).status
    except InputError:  # No row meets it, which there was no time to find out before.
        return "refuted"
