"""The class that each yes-or-no comparison speaks for, in a model that has no short rule."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from relprior.models.table.conditions import Condition
from relprior.models.table.findings.comparisons import Comparison, topic_of
from relprior.models.table.model import TableModel
from relprior.models.table.units import activity

RANDOM_ROWS = 500
STEADY = 0.9
"""The share of a class's change in probability that must go one way. Under `xor` it is a half."""


@np.errstate(over="ignore", invalid="ignore")
def leanings(model: TableModel) -> dict[Comparison, int]:
    """Return the place of the class that gains most when a comparison turns from no to yes.

    That is on random rows of the domain, with all else held. A comparison is left out if that
    class gains on some rows and loses on others, or if the rows lack one of its outcomes.
    """
    asked = {c: c._subject for c in model.comparisons if isinstance(c._subject, Condition)}
    if model.domain is None or not asked:
        return {}
    groups = model.ensemble.groups
    V = model.domain.sample(RANDOM_ROWS, np.random.default_rng(0))
    units = np.concatenate(list(activity(groups, V)))

    def probabilities(condition: Condition) -> NDArray[np.float64]:
        """Give every row the comparison's units from a row that meets it."""
        is_own = [topic_of(group.measure) == topic_of(condition.measure) for group in groups]
        donors = units[np.resize(np.flatnonzero(condition(V)), len(units))]
        changed = np.where(np.repeat(is_own, [group.width for group in groups]), donors, units)
        return softmax(model.ensemble.read(changed), axis=1)

    found = {}
    for comparison, condition in asked.items():
        if condition(V).any() and condition.opposite(V).any():
            gains = probabilities(condition) - probabilities(condition.opposite)
            best = int(gains.sum(axis=0).argmax())
            if gains[:, best].clip(min=0).sum() > STEADY * np.abs(gains[:, best]).sum():
                found[comparison] = best
    return found
