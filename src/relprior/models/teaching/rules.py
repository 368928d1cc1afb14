"""Teaching a rule on the user's own rows, and measuring what that costs."""

import warnings
from typing import Any

import numpy as np

from relprior.checks import real_number, whole_number
from relprior.errors import InputError, RelpriorWarning
from relprior.models.accuracy import held_out_rows
from relprior.models.relational_classifier import RelationalClassifier
from relprior.models.subjects import Asked
from relprior.models.teaching.lesson import Lesson
from relprior.models.teaching.pupils.pupil import Progress, Pupil
from relprior.models.teaching.pupils.relational import RelationalPupil
from relprior.models.teaching.rounds import Course, contradicting
from relprior.models.verification import is_a
from relprior.proof import Verdict


def teach_rule(
    model: Any, asked: Asked, X: Any, y: Any, max_labels: int, timeout: float, progress: Progress
) -> Lesson:
    """Teach on all the rows. Then, to measure the cost, do it all again without a fifth of them."""
    max_labels = whole_number("max_labels", max_labels)
    timeout = real_number("timeout", timeout, positive=True)
    pupil = _pupil(model, asked, X, y, progress)
    rows, claim = pupil.rows, pupil.subject(pupil.first)[1]
    course = Course(pupil, pupil.first, rows, max_labels, timeout, _titled(progress, "Teaching"))
    with warnings.catch_warnings(action="ignore", category=RelpriorWarning):  # The first fit warns.
        verdict = course.run()
        before, after, costs = _cost(course, verdict, _titled(progress, "Measuring accuracy"))
    return Lesson(
        course.model,
        pupil.shown(course.added.V),
        pupil.classes[course.added.y],
        verdict,
        before,
        after,
        tuple(np.flatnonzero(contradicting(claim, rows)).tolist()),
        (*_remarks(course, verdict), *costs),
    )


def _cost(
    course: Course, verdict: Verdict, progress: Progress
) -> tuple[float | None, float | None, list[str]]:
    """Return the held-out accuracy before and after a like course, and remarks on it.

    The first course will not do, since its added rows were made from the held-out ones too.
    """
    pupil, held = course.pupil, held_out_rows(course.own.y, course.pupil.seed)
    if not held.any():
        return None, None, ["Accuracy was not measured, as there are too few rows to hold any out."]
    progress("training", 0)
    own, unseen = course.own.only(~held), course.own.only(held)
    untaught = pupil.untaught(own)
    second = Course(
        pupil, untaught, own, course.max_labels, course.timeout, progress, course.fell_back
    )
    status = second.run().status if course.rounds else verdict.status
    before, after = (
        float(np.mean(pupil.logits(model, unseen.V).argmax(axis=1) == unseen.y))
        for model in (untaught, second.model)
    )
    remarks = [
        f"Accuracy on {held.sum():,} held-out rows: {before:.1%} before teaching, "
        f"{after:.1%} after.{pupil.caveat}"
    ]
    if (status, second.fell_back) != (verdict.status, course.fell_back):
        remarks.append("Without those rows the teaching ended otherwise, so that is a rough guide.")
    if after <= np.bincount(unseen.y).max() / len(unseen.y) < before:
        remarks.append(
            "That is no better than always answering the commonest class. Check the rule, or "
            "teach a model that can draw its boundary."
        )
    return before, after, remarks


def _titled(progress: Progress, title: str) -> Progress:
    return lambda stage, done: progress(f"{title}: {stage}", done)


def _pupil(model: Any, asked: Asked, X: Any, y: Any, progress: Progress) -> Pupil:
    if isinstance(model, RelationalClassifier):
        return RelationalPupil(model, asked, X, y)
    if is_a(model, "relprior.models.table.classifier", "TableClassifier"):
        from relprior.models.teaching.pupils.table import TablePupil

        return TablePupil(model, asked, X, y, progress)
    if is_a(model, "torch.nn", "Module"):
        from relprior.models.teaching.pupils.module import ModulePupil

        return ModulePupil(model, asked, X, y)
    raise InputError(
        "A rule can be taught to a TableClassifier, a RelationalClassifier or a PyTorch module, "
        f"but teach was given a {type(model).__name__}."
    )


def _remarks(course: Course, verdict: Verdict) -> list[str]:
    """Say what was done, and why it ended if not at a proof."""
    if not course.rounds:
        return ["The model kept the rule already, so no rows were added."]
    count, rounds = len(course.added.y), course.rounds
    remarks = [
        f"Added {count:,} row{'s' * (count != 1)} to your {len(course.own.y):,}, "
        f"in {rounds} round{'s' * (rounds != 1)} of training."
    ]
    if course.fell_back:
        remarks.append(
            "A network on all the columns stayed unproved, so this one reads only a few conditions."
        )
    if verdict.status == "unknown":
        remarks.append("Teaching stopped without a proof: it found no more mistakes to learn from.")
    elif verdict.status == "refuted":
        cause = "it made no more headway. This model may be unable to draw the rule's boundary"
        if count == course.max_labels:
            cause = f"it reached the limit of {count:,} added rows. A higher limit may help"
        remarks.append(f"Teaching stopped without a proof: {cause}.")
    return remarks
