"""What a table model found, in the table's own words."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from numpy.typing import NDArray

from relprior.models.table.conditions import Condition
from relprior.models.table.findings.comparisons import Comparison
from relprior.models.table.findings.leanings import leanings
from relprior.models.table.findings.rule.statement import statement
from relprior.models.table.findings.wording import spell_condition
from relprior.models.table.measures import Linear, Spread, compares
from relprior.models.table.model import TableModel
from relprior.models.table.units import Answer
from relprior.plurals import counted
from relprior.tables.table import listed

IMPORTANCE = (
    "Importance is how far the right class's probability falls, on held-out rows, "
    "when the comparison is shuffled."
)
MOST_CONDITIONS = 8
"""More conditions on single columns than this are told by their columns' names."""


class ToldRule(NamedTuple):
    """A model's rule: whether it is proved, a formula for each label but one, and that one."""

    heading: str
    formulas: list[tuple[str, str]]
    otherwise: str


def summary(model: TableModel, classes: NDArray) -> str:
    """Return the comparisons with their importances, what became of the other columns, the rule."""
    lines, hints = [headline(model)], hints_of(model, classes)
    for each in model.comparisons:
        hint = f"  ({hints[each]})" if each in hints else ""
        lines.append(f"  {each.importance:.3f}  {caption(model, each)}{hint}")
    lines += [IMPORTANCE] * bool(model.comparisons) + remarks(model)
    if rule := told_rule(model, classes):
        lines.append(f"{rule.heading}:")
        lines += [f"  {label} exactly when {formula}" for label, formula in rule.formulas]
        lines.append(f"  {rule.otherwise} otherwise")
    return "\n".join(line.replace("\n", " ") for line in lines)


def told_rule(model: TableModel, classes: NDArray) -> ToldRule | None:
    """Return the rule that the model computes, if it has a short one."""
    if (stated := statement(model)) is None:
        return None
    labels = _labels(classes)
    status = "proved for every row within the training ranges" if stated.is_proved else "not proved"
    formulas = [(labels[k], formula) for k, formula in stated.formulas.items()]
    return ToldRule(f"Its rule, {status}", formulas, labels[stated.otherwise])


def hints_of(model: TableModel, classes: NDArray) -> dict[Comparison, str]:
    """Say which class some comparisons speak for, unless a rule says it better."""
    found = {} if statement(model) else leanings(model)
    return {each: f"speaks for {_labels(classes)[k]}" for each, k in found.items()}


def headline(model: TableModel) -> str:
    """Return how many comparisons were found."""
    count = len(model.comparisons)
    if count:
        return f"Found {counted(count, 'comparison')}{', by importance' * (count > 1)}:"
    if model.ensemble.groups:
        return "Found no comparison between columns."
    return "Found nothing that tells the classes apart, so it gives every row the same answer."


def caption(model: TableModel, comparison: Comparison) -> str:
    """Return a comparison, with the unit of any span of time in it."""
    subject, days = comparison._subject, "days"
    if isinstance(subject, Condition):
        if subject.threshold == 0:
            return str(comparison)
        if abs(subject.threshold) < 1:
            days = f"days: about {_part_of_a_day(subject.threshold)}"
        subject = subject.measure
    if isinstance(subject, Spread) or (isinstance(subject, Linear) and subject.base is None):
        kinds = {model.encoder.columns[i].kind for i in subject.columns}
        if compares(subject) and kinds & {"date", "time"}:
            return f"{comparison} (in {days if 'date' in kinds else 'minutes'})"
    return str(comparison)


def single_conditions(model: TableModel) -> list[Condition]:
    """Return the conditions that the model asks of one column, such as `quantity > 10`."""
    answers = (group for group in model.ensemble.groups if isinstance(group, Answer))
    return [answer.condition for answer in answers if not compares(answer.measure)]


def remarks(model: TableModel) -> list[str]:
    """Return sentences on the columns that it reads singly, has no use for, or left out."""
    groups, columns = model.ensemble.groups, model.encoder.columns

    def named(indices: Iterable[int]) -> str:
        return listed((columns[i].name or "(no name)" for i in sorted(indices)), most=30)

    conditions = single_conditions(model)
    if len(conditions) > MOST_CONDITIONS:
        conditions = []
    told = [Answer(condition) for condition in conditions]
    singly = {g.measure.columns[0] for g in groups if not compares(g.measure) and g not in told}
    ranked = {frozenset(comparison.columns) for comparison in model.comparisons}
    compared = {
        frozenset(columns[i].name for i in group.measure.columns)
        for group in groups
        if compares(group.measure)
    }
    unused = set(model.needed).difference(*(group.measure.columns for group in groups))
    by_reason = defaultdict(list)
    for i, reason in model.left_out.items():
        by_reason[reason].append(i)

    it, sentences = "It also" if model.comparisons else "It", []
    if conditions:
        asked = "; ".join(spell_condition(model.encoder, each) for each in conditions)
        sentences.append(f"{it} asks of single columns: {asked}.")
    if singly:
        sentences.append(f"{it} reads, each by itself: {named(singly)}.")
    if doubtful := len(compared - ranked):
        sentences.append(
            f"It gives some weight to {counted(doubtful, 'comparison')} "
            "that held-out rows do not confirm."
        )
    if unused:
        sentences.append(f"It found no use for {named(unused)}.")
    if by_reason:
        parts = (f"{named(indices)} ({reason})" for reason, indices in by_reason.items())
        sentences.append(f"Left out: {'; '.join(parts)}.")
    return sentences


def _labels(classes: NDArray) -> list[str]:
    """Return the classes as a sentence names them. A bare number would read as part of a rule."""
    return [repr(c) if isinstance(c, str) else f"class {c}" for c in classes.tolist()]


def _part_of_a_day(days: float) -> str:
    """Return a span in the largest unit of which it makes two or more."""
    for unit, in_a_day in (("hours", 24), ("minutes", 24 * 60)):
        if abs(days) * in_a_day >= 2:
            return f"{days * in_a_day:.3g} {unit}"
    return f"{days * 24 * 60 * 60:.3g} seconds"
