"""A mixed-integer program that is feasible if some input of a region may be answered wrongly.

Every variable lies from 0 to 1: the region's free bits, each hidden unit h as a share of its upper
bound U, and a binary switch s for each unit whose sum may be below 0 as well as above:

    low(a) ≤ h ≤ high(a) − L·(1 − s),    0 ≤ h ≤ U·s,

where L < 0 is the lower bound of the sum, and a is the layer before.
"""

from collections.abc import Iterator

import numpy as np

from relprior.network import Layer
from relprior.proof.bounds import restrict, tight_boxes
from relprior.proof.deadline import Deadline
from relprior.proof.program import Program
from relprior.proof.regions import Region
from relprior.proof.rounding import Envelope


def programs(envelope: Envelope, region: Region, deadline: Deadline) -> Iterator[Program]:
    """Yield programs that are all infeasible only if the network is right on the whole region."""
    shared = Program()
    variables, unit = shared.add_variables(region.bits, binary=True), np.ones(region.bits)
    alive = np.arange(region.bits)
    spans = (restrict(envelope.hidden[0], region), *envelope.hidden[1:])
    for (low, high), (L, U) in zip(spans, tight_boxes(spans, deadline), strict=True):
        units = np.flatnonzero(U > 0)
        shares = shared.add_variables(len(units), binary=False)
        for i, h in zip(units, shares, strict=True):
            deadline.remaining()
            reads = np.append(variables, h)
            shared.require(reads, np.append(low.weight[i, alive] * unit, -U[i]), -low.bias[i])
            excess = np.append(-high.weight[i, alive] * unit, U[i])
            if L[i] >= 0:
                shared.require(reads, excess, high.bias[i])
            else:
                (s,) = shared.add_variables(1, binary=True)
                shared.require(np.append(reads, s), np.append(excess, -L[i]), high.bias[i] - L[i])
                shared.require(np.array([h, s]), np.array([1.0, -1.0]), 0)
        variables, unit, alive = shares, U[units], units

    # Where the relation holds, one rival is enough for a wrong answer. Elsewhere, all must fail.
    rivals = range(len(envelope.wins.bias))
    margins: Layer = envelope.wins if region.holds else envelope.loses
    for together in [[rival] for rival in rivals] if region.holds else [list(rivals)]:
        program = Program(shared.binary, list(shared.rows))
        for rival in together:
            program.require(variables, margins.weight[rival, alive] * unit, -margins.bias[rival])
        yield program
