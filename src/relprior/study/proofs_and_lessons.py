"""The work that a study's `verify` and `teach` ask for: verifications and lessons.

Like a run, each has a small, picklable description. Unlike a run, each has a timeout, so a slower
machine may turn a verdict into "unknown".
"""

from dataclasses import dataclass
from typing import NamedTuple

from relprior.network import Network
from relprior.relations import equality
from relprior.study.run import Run, cost
from relprior.tasks.bit_pairs import EQUAL

MAX_LABELS = 100
LESSON_TIMEOUT = 10.0

# Typical work, in the units of `run.cost`. They only pace the progress bar.
PROOF_COST = 5e6
LESSON_COST, LESSON_COST_PER_WEIGHT = 2e7, 2e3


@dataclass(frozen=True, slots=True)
class Verification:
    """Perform `run`, which has one checkpoint, and give the verifier `timeout` seconds."""

    run: Run
    timeout: float


@dataclass(frozen=True, slots=True)
class Course:
    """A lesson to give: teach the default classifier equality on n bits, by counterexamples."""

    n: int
    seed: int
    max_labels: int = MAX_LABELS
    timeout: float = LESSON_TIMEOUT


class Verified(NamedTuple):
    """A verdict, and the input that refutes the network, as the bits of u, a bar, and v."""

    verdict: str
    stage: str | None = None
    counterexample: str | None = None


class Taught(NamedTuple):
    """The last verdict of a lesson, and the labels that it took."""

    verdict: str
    labels: int


def verify(verification: Verification, network: Network) -> Verified:
    """Return the verdict on the run's network, against its task."""
    from relprior.proof import prove

    truth = verification.run.problem.relation
    verdict, pair = prove(network, EQUAL, verification.timeout, truth), None
    if verdict.counterexample is not None:
        halves = verdict.counterexample.astype(int).reshape(2, -1)
        pair = "|".join("".join(map(str, bits)) for bits in halves)
    return Verified(verdict.status, verdict.stage, pair)


def teach(course: Course) -> Taught:
    """Give the lesson, and return its last verdict and its number of labels."""
    # scikit-learn takes a second to import, which a study without lessons need not wait for.
    from relprior.models import teaching
    from relprior.models.relational_classifier import RelationalClassifier

    pupil = RelationalClassifier(random_state=course.seed)
    lesson = teaching.teach(pupil, equality(course.n), course.max_labels, timeout=course.timeout)
    return Taught(lesson.verdict.status, len(lesson.y))


def verification_cost(verification: Verification) -> float:
    """Estimate the work of training and verifying."""
    return cost(verification.run) + PROOF_COST


def course_cost(course: Course) -> float:
    """Estimate the work of a lesson."""
    return LESSON_COST + LESSON_COST_PER_WEIGHT * (2 * course.n) ** 2
