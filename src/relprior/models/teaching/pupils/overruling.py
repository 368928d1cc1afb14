"""One more network for a wide ensemble, which outvotes the others where a claim decides.

Training gives the rule's class a slim lead that depends on every column, and that is slow to prove.
This network has a unit for each pattern of answers to the rule's conditions that the rows show on
just one side of the rule. It is 1 on that pattern and 0 on any other, so no other row changes.
"""

from collections.abc import Sequence

import numpy as np

from relprior.models.table.conditions import Condition
from relprior.models.table.network.ensemble import Ensemble, Member
from relprior.models.table.units import Answer
from relprior.network import Layer
from relprior.proof.claim import Claim
from relprior.proof.rule.tree import Values

MOST_PATTERNS = 256
"""More would be as slow to prove as the networks that they outvote."""


@np.errstate(over="ignore", invalid="ignore")
def overruled(
    ensemble: Ensemble, claim: Claim, conditions: Sequence[Condition], V: Values
) -> Ensemble:
    """Return an ensemble that keeps the claim on each pattern that decides it in the rows V."""
    if not (groups := tuple(map(Answer, conditions))):
        return ensemble
    units = np.vstack([group(V) for group in groups]).T
    patterns, pattern_of_row = np.unique(units, axis=0, return_inverse=True)
    meeting = np.bincount(pattern_of_row, claim.rule(V)) / np.bincount(pattern_of_row)
    votes = 1.0 * (meeting == 1) - (claim.exactly & (meeting == 0))
    patterns, votes = patterns[votes != 0], votes[votes != 0]
    if not 0 < len(votes) <= MOST_PATTERNS:
        return ensemble

    count, width = len(ensemble.members), ensemble.members[0][0].weight.shape[1]
    members = ensemble.sharpened((count + 1) / count).members  # Their mean is over one more.
    readout = np.zeros((ensemble.classes, len(votes)), np.float32)
    readout[claim.then] = votes * (4 * sum(map(_largest_logit, members)) + 1)
    matching = np.pad(np.where(patterns, 1, -1), [(0, 0), (width, 0)]).astype(np.float32)
    voter = (
        Layer(matching, (1 - patterns.sum(axis=1)).astype(np.float32)),
        Layer(readout, np.zeros(ensemble.classes, np.float32)),
    )
    widened = (
        (Layer(np.pad(first.weight, [(0, 0), (0, units.shape[1])]), first.bias), *others)
        for first, *others in members
    )
    return Ensemble((*ensemble.groups, *groups), (*widened, voter))


def _largest_logit(member: Member) -> float:
    """Return a bound on the size of a network's outputs, for any units from 0 to 1."""
    size = np.ones(member[0].weight.shape[1])
    for weight, bias in member:
        size = np.abs(weight) @ size + np.abs(bias)
    return float(size.max())
