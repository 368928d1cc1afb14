"""Training on counterexamples until a model is proved."""

from collections.abc import Callable, Mapping
from typing import Any

from relprior.errors import InputError
from relprior.models.teaching.lesson import Lesson
from relprior.models.teaching.relations import teach_relation
from relprior.relations import Relation

__all__ = ["Lesson", "teach"]


def teach(
    classifier: Any,
    relation: Relation | None = None,
    max_labels: int = 1000,
    *,
    timeout: float = 60,
    when: str | None = None,
    then: Any = None,
    exactly: bool = False,
    domain: Mapping[Any, Any] | None = None,
    X: Any = None,
    y: Any = None,
    progress: Callable[[str, float | None], object] | None = None,
) -> Lesson:
    """Train a copy of a model on its counterexamples, until a claim about it is proved.

    With a rule, counterexamples are added to the rows X and y. Rows that contradict the rule are
    left out. It ends at a proof, at `max_labels` added rows, or when it makes no more headway.

    Without one, a RelationalClassifier is taught a relation from scratch, starting from two random
    rows of zeros and ones. It ends at a proof, at an unknown verdict, or at `max_labels` rows.
    Label 0 means that the relation holds and 1 that it does not, unless `classifier` was fitted to
    two labels of its own. The copy keeps its column names too.

    Parameters
    ----------
    classifier
        A TableClassifier or a RelationalClassifier, fitted or not, or a PyTorch module.
    relation
        Without a rule: by default the classifier's own.
    max_labels
        The most rows that are made up and labelled.
    timeout
        Seconds for each verification.
    when, then, exactly
        The claim, as for `verify`.
    domain
        As for `verify`. Columns that it leaves out have the ranges of X. The copy stores it.
    X, y
        The training rows and their labels. For a module, a label is the index of an output.
    progress
        With a rule: called with the name of a stage and the share of it that is done, or with a
        remark and None.
    """
    needed = {"when": when, "then": then, "X": X, "y": y}
    missing = [name for name, value in needed.items() if value is None]
    if len(missing) == len(needed) and domain is None and not exactly:
        return teach_relation(classifier, relation, max_labels, timeout)
    if missing or relation is not None:
        fault = f"{' and '.join(missing)} must be given too" if missing else "relation must not be"
        raise InputError(
            f"To teach a rule, {fault}, as in "
            "teach(classifier, when='paid != quoted', then='flagged', X=X, y=y)."
        )
    from relprior.models.subjects import Asked
    from relprior.models.teaching.rules import teach_rule

    asked = Asked(when, then, exactly, domain)
    return teach_rule(classifier, asked, X, y, max_labels, timeout, progress or (lambda *_: None))
