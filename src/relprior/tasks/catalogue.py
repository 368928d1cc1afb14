"""The tasks that a study can name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from relprior import relations
from relprior.checks import one_of, whole_number
from relprior.errors import InputError
from relprior.relations import MAX_COMPARISONS, Relation
from relprior.relations.scaling import fit_scaling
from relprior.tasks import bit_pairs, controls, rule_vectors
from relprior.tasks.rule_patterns import RULES, Rule
from relprior.tasks.split import Split


@dataclass(frozen=True)
class Task:
    """How to make a task's relation and data at size n."""

    relation: Callable[[int], Relation]
    data: Callable[..., Split]
    kind: Literal["relation", "control", "nearly", "rule"] = "relation"
    """Whether the label is the relation itself, something else, nearly it, or a rule on items."""
    relation_name: str = "equality"
    items: int = 2
    """A row is this many vectors of n features."""
    classes: int = 2


@dataclass(frozen=True, eq=False)
class Problem:
    """All that one run trains and is tested on."""

    relation: Relation
    """The task's own relation. A run's prior may have another."""
    X_train: NDArray[np.float32]
    y_train: NDArray[np.intp]
    X_test: NDArray[np.float32]
    y_test: NDArray[np.intp]
    near_misses: NDArray[np.float32] | None
    """Rows of label 1 that are one bit from label 0 and not in training, if the task has any."""
    classes: int = 2


def _rotation(n: int) -> NDArray[np.intp]:
    """Return the order of a rotation by one. To a dense layer, any other would be as hard."""
    return np.roll(np.arange(whole_number("n", n, most=MAX_COMPARISONS)), -1)


def _rotated_relation(n: int) -> Relation:
    return relations.permutation(_rotation(n))


def _rotated_pairs(n: int, **options: Any) -> Split:
    return bit_pairs.permutation(_rotation(n), **options)


def _rule_task(rule: Rule) -> Task:
    relation, data = partial(relations.slots, rule.slots), partial(rule_vectors.vectors, rule)
    return Task(relation, data, "rule", "slots", rule.slots, rule.classes)


TASKS = {
    "equality": Task(relations.equality, bit_pairs.equality),
    "reversal": Task(relations.reversal, bit_pairs.reversal, relation_name="reversal"),
    "permutation": Task(_rotated_relation, _rotated_pairs, relation_name="permutation"),
    "one-bit": Task(relations.equality, controls.one_bit, "control"),
    "majority": Task(relations.equality, controls.majority, "control"),
    "xor": Task(relations.equality, controls.xor, "control"),
    "numeric-comparison": Task(relations.equality, controls.numeric_comparison, "control"),
    "digit-sum": Task(relations.equality, controls.digit_sum, "control"),
    "conditional-equality": Task(relations.equality, controls.conditional_equality, "control"),
    "tolerant-equality": Task(relations.equality, controls.tolerant_equality, "nearly"),
    "partial-equality": Task(relations.equality, controls.partial_equality, "nearly"),
    "noisy-equality": Task(relations.equality, controls.noisy_equality, "nearly"),
    **{name: _rule_task(rule) for name, rule in RULES.items()},
}


def draw(
    task: str,
    n: int,
    *,
    seed: int,
    near_miss_share: float = 0.0,
    train_size: float | None = None,
    noise: float = 0.0,
) -> Problem:
    """Draw the data of a named task. Items come standardised, as the classifier would have them."""
    entry = TASKS[one_of("task", task, TASKS)]
    if near_miss_share and entry.kind != "relation":
        raise InputError(
            f"near_miss_share is {near_miss_share}, but the task {task!r} has no near misses. "
            "Leave it at 0 for this task."
        )
    if noise and entry.kind != "rule":
        raise InputError(f"noise is {noise}, but the task {task!r} has no items. Leave it at 0.")
    options = {"relation": {"near_miss_share": near_miss_share}, "rule": {"noise": noise}}
    relation = entry.relation(n)
    split = entry.data(n, seed=seed, train_size=train_size, **options.get(entry.kind, {}))
    if entry.kind == "rule":
        split = _standardised(split, relation)
    if entry.kind != "relation":
        return Problem(relation, *split, None, entry.classes)
    near_misses = bit_pairs.near_misses_of(relation, seed=seed, exclude=split.X_train)
    return Problem(relation, *split, near_misses if len(near_misses) else None)


def _standardised(split: Split, relation: Relation) -> Split:
    scaling = fit_scaling(split.X_train.astype(np.float64), relation)
    if scaling is None:
        return split
    X_train, X_test = (scaling.apply(X).astype(np.float32) for X in (split.X_train, split.X_test))
    return split._replace(X_train=X_train, X_test=X_test)
