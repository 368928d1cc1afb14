"""`evaluate`, and what it returns."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.records.evaluation import wording
from relprior.records.evaluation.estimate import estimate
from relprior.records.evaluation.lookup import OPEN
from relprior.records.evaluation.measures import Accuracy
from relprior.records.evaluation.result import Result, read_result
from relprior.records.evaluation.sample_table import Stored, read_stored, sample_frame
from relprior.records.evaluation.strata import LEAST, MOST, SIZE, Progress, population
from relprior.records.evaluation.truth import compare
from relprior.tables.frames import Frame, as_frame, as_table, is_pandas
from relprior.tables.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` returns. What does not apply is None. Frames are of the result's kind.

    Attributes
    ----------
    pairwise : `precision`, `recall` and `f1` over pairs. None while a sample is unanswered.
    b_cubed : the same over records, against a truth of entities.
    intervals : the 95% interval, as (low, high), of each estimate in `pairwise`, by its name.
    mistakes : against a truth, example records of the costliest merges and splits.
    sample : without a truth, the pairs to answer, in order.
    pending : those of them that the labels have no row for yet.
    """

    _lines: list[str] = field(default_factory=list)
    pairwise: Accuracy | None = None
    b_cubed: Accuracy | None = None
    intervals: dict[str, tuple[float, float]] | None = None
    mistakes: Frame | None = None
    sample: Frame | None = None
    pending: Frame | None = None

    def summary(self) -> str:
        """Say the figures, what they rest on, and what they cannot see."""
        return "\n".join(self._lines)

    def __repr__(self) -> str:
        return f"<Evaluation: {self.pairwise or 'the sample is not answered yet'}>"


def evaluate(
    result: Frame,
    truth: Frame | None = None,
    labels: Frame | None = None,
    *,
    sample: Frame | None = None,
    size: int | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Measure the precision and recall of clusters or matches, or estimate them from a sample.

    Parameters
    ----------
    result : a frame of clusters, or of pairs, as a matcher returns them
    truth : `id` and `entity`, with `source_table` where ids repeat
        Or labelled pairs; or, without a column `match`, all the true matches.
    labels : `left_id`, `right_id` and `match`
        With a truth, the pairs that the matcher was told, which are then not counted. Without,
        the answers to the sample. Other labels may be among them, and are not used.
    sample : the `sample` of an earlier evaluation
        It is kept if it is of this result. Without it, the same result draws the same sample again.
    size : how many pairs to draw at least; 200 for a new sample
    progress : as for `RecordMatcher`, while the near non-matches of clusters are found
    """
    if truth is not None and (sample is not None or size is not None):
        raise InputError("With a truth no sample is drawn. Leave out its size, or the truth.")
    if size is not None:
        size = whole_number("The size of a sample", size, least=LEAST, most=MOST)
    found = read_result(as_table(result, "The result"))
    answers = None if labels is None else as_table(labels, "The table of labels")
    if truth is None:
        earlier = None if sample is None else read_stored(as_table(sample, "The sample"), found)
        evaluation = _estimated(
            found, answers, earlier, size, progress or (lambda text, done: None)
        )
    else:
        seen = compare(found, as_table(truth, "The truth"), answers)
        lines = wording.measured(seen)
        evaluation = Evaluation(lines, seen.pairwise, seen.b_cubed, mistakes=seen.mistakes)
    if not is_pandas(result):
        return evaluation
    frames = {
        name: each for name, each in vars(evaluation).items() if isinstance(each, pl.DataFrame)
    }
    converted = {name: as_frame(f.to_dict(as_series=False), result) for name, f in frames.items()}
    return replace(evaluation, **converted)


def _estimated(
    result: Result,
    labels: Table | None,
    stored: Stored | None,
    size: int | None,
    progress: Progress,
) -> Evaluation:
    lines = []
    if stored and stored.fingerprint != result.fingerprint:
        lines = wording.outdated(estimate(stored.sample, stored.answers(labels, result)))
        stored = None
    if not stored or len(stored.sample.pairs) < (size or 0):
        # The result is the seed. So one that has learned from a sample gets an unrelated one.
        drawn = population(result, progress).draw(size or SIZE, int(result.fingerprint[1:], 16))
        stored = Stored(drawn, result.records, result.fingerprint)
    if not len(stored.sample.pairs):
        raise InputError(
            f"{result.table.origin.source} has no pair to sample. {wording.need_of_pairs(result)}"
        )
    answers, frame = stored.answers(labels, result), sample_frame(stored.sample, result)
    found = estimate(stored.sample, answers)
    lines += wording.estimated(result, stored.sample, found, int(np.sum(answers == OPEN)))
    evaluation = Evaluation(lines, sample=frame, pending=frame.filter(answers == OPEN))
    if found is None:
        return evaluation
    intervals = dict(zip(Accuracy._fields, zip(found.low, found.high, strict=True), strict=True))
    return replace(evaluation, pairwise=found.value, intervals=intervals)
