"""All that is learned from a table, and learning it: encode, search, train, rank."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.conditions import Condition
from relprior.models.table.findings.comparisons import Comparison, comparison_of, ranked
from relprior.models.table.forgetting import forgetting
from relprior.models.table.measures import Values
from relprior.models.table.network.ensemble import Ensemble
from relprior.models.table.network.fitting import Stage, Task, fit_ensemble
from relprior.models.table.network.menu import menu
from relprior.models.table.search.likeness import Likeness
from relprior.models.table.search.sample import sample_of
from relprior.models.table.search.search import search
from relprior.network import Layer
from relprior.proof.domain import Domain
from relprior.tables.encoder import Encoder
from relprior.training.folds import folds_of

PROFILED_ROWS = 1000
"""Enough to tell which columns are alike."""
KNOT_ROWS = 20_000
MOST_TRIED = 60_000
"""The strength is chosen on no more rows than this."""
NEVER = 100
"""A class without weight has a logit this far below another's."""


@dataclass(frozen=True, eq=False)
class TableModel:
    """How a table is read, the networks on it, and what they compare."""

    encoder: Encoder
    ensemble: Ensemble
    comparisons: tuple[Comparison, ...]
    strength: float | None
    """That of the group lasso, or None if the networks read a few conditions and nothing else."""
    left_out: dict[int, str]
    """The columns that new rows need not have, each with the reason."""
    domain: Domain | None = None
    """That of the training rows, unless the model was saved without one."""

    @property
    def needed(self) -> list[int]:
        """The columns that new rows must have."""
        return [i for i in range(len(self.encoder.columns)) if i not in self.left_out]

    def encode(self, X: Any, **options: Any) -> Values:
        """Return the values of new rows."""
        return self.encoder.encode(X, self.needed, **options)

    def reworded(self, names: Sequence[str]) -> list[Comparison]:
        """Return the comparisons as they read if the columns have these names."""
        pairs = zip(self.encoder.columns, names, strict=True)
        encoder = replace(self.encoder, columns=tuple(replace(c, name=name) for c, name in pairs))
        return [comparison_of(encoder, c._subject, c.importance, c._fill) for c in self.comparisons]


class Syllabus(NamedTuple):
    """What stays as it is when a model is trained again on more rows."""

    model: TableModel
    """Its encoder, its domain and the columns that it leaves out are kept."""
    conditions: Sequence[Condition]
    """They take the place of a search."""
    alone: bool
    """Whether the networks must read those and nothing else."""


@np.errstate(over="ignore", invalid="ignore")  # A sum of huge values is infinite, or else blank.
def learn(
    encoder: Encoder,
    V: Values,
    y: NDArray[np.intp],
    weights: NDArray[np.float64],
    groups: NDArray[np.intp] | None,
    *,
    compare: bool,
    seed: int,
    device: str,
    stage: Stage,
    syllabus: Syllabus | None = None,
) -> TableModel:
    """Fit to the values V, which are put in another order, in place.

    Rows of weight 0 are left out.
    """
    kept, weighed = np.flatnonzero(weights), np.bincount(y, weights) > 0
    y = (np.cumsum(weighed) - 1)[y]
    order = kept[_mixed(y[kept], seed)]
    for column in V:
        column[: len(order)] = column[order]
    V, y, weights = V[:, : len(order)], y[order], weights[order]
    groups = None if groups is None else groups[order]

    likeness = Likeness(encoder, V[:, :PROFILED_ROWS].copy(), V[:, :KNOT_ROWS])
    if syllabus:
        found = list(syllabus.conditions)
    else:
        sample = sample_of(V, y, weights, groups, seed)
        found = search(likeness, sample, compare=compare, progress=stage("Searching"))
    alone = syllabus and syllabus.alone
    folds = folds_of(y[:MOST_TRIED], seed, None if groups is None else groups[:MOST_TRIED])
    fitted = fit_ensemble(
        Task(V, y, weights, folds, seed, device),
        found,
        lambda: [] if alone else menu(likeness, V[:, :KNOT_ROWS], found, compare=compare),
        stage,
    )
    comparisons = ranked(encoder, fitted, found, V[:, :KNOT_ROWS], seed)
    left_out = _left_out(likeness, fitted.ensemble)
    ensemble = _with_all_classes(fitted.ensemble, weighed)
    if syllabus:
        return replace(
            syllabus.model,
            ensemble=ensemble,
            comparisons=tuple(comparisons),
            strength=fitted.strength,
        )
    parts = forgetting(left_out, encoder, ensemble, tuple(comparisons))
    return TableModel(*parts, fitted.strength, left_out, Domain.of(parts[0], V, left_out))


def _mixed(y: NDArray[np.intp], seed: int) -> NDArray[np.intp]:
    """Return a random order of the rows, any start of which holds the classes in their shares.

    But up to 50 rows of each class come within the first 20,000, so that no sample lacks one.
    """
    rng, sizes = np.random.default_rng([seed, 7]), np.bincount(y)
    order = np.lexsort((rng.random(len(y)), y))
    rank = np.arange(len(y)) - (np.cumsum(sizes) - sizes)[y[order]] + rng.random(len(y))
    return order[np.argsort(rank / np.maximum(sizes, 50 * len(y) / KNOT_ROWS)[y[order]])]


def _with_all_classes(ensemble: Ensemble, weighed: NDArray[np.bool_]) -> Ensemble:
    """Add an output for each class that had no weight: a copy of another, lowered by NEVER."""
    source = np.maximum(np.cumsum(weighed) - 1, 0)
    members = (
        (*hidden, Layer(weight[source], bias[source] - np.float32(NEVER) * ~weighed))
        for *hidden, (weight, bias) in ensemble.members
    )
    return replace(ensemble, members=tuple(members))


def _left_out(likeness: Likeness, ensemble: Ensemble) -> dict[int, str]:
    read = {i for group in ensemble.groups for i in group.measure.columns}
    reasons = {}
    for i, column in enumerate(likeness.columns):
        if i in read:
            continue
        if not likeness.counts[i]:
            reasons[i] = "empty"
        elif column.is_id:
            reasons[i] = "an id"
        elif column.kind in ("code", "text"):
            reasons[i] = "free text" if column.kind == "text" else "codes that rarely repeat"
    return reasons
