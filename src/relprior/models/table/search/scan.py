"""The compiled loop of the search: for each measure, the cut that gains the most evidence.

Rows move one by one, in the order of the measure's values, from the "no" side of their leaf to its
"yes" side. Each move changes the leaf's evidence by four logarithms from a table. A leaf is split
only where that gains more than a toll, so a cut is not blamed for the leaves that it cannot help.
"""

from typing import NamedTuple

from numpy.typing import NDArray

from relprior.training.engine.compilation import cached, inlined

SAME, CUT, ZERO_CUT = range(3)
"""What follows a row in a measure's order: an equal value, a greater one, or a step at 0."""


class Sorted(NamedTuple):
    """Measures, each with its rows in ascending order and its blanks last."""

    order: NDArray  # (measure, row)
    edges: NDArray  # (measure, row): SAME, CUT or ZERO_CUT
    filled: NDArray  # (measure,): how many rows are not blank
    cut_cost: NDArray  # (measure,): of naming a threshold other than 0; infinite if there is none
    value_cost: NDArray  # (measure,): of naming one value; infinite if that may not be asked


class Leaves(NamedTuple):
    """The present leaves, and room to count in."""

    leaf: NDArray  # (row,): −1 in a leaf of one class, which no cut can improve
    label: NDArray  # (row,)
    totals: NDArray  # (leaf, class + 1): rows by class, and in all
    logs: NDArray  # (2, count): log(count + 1/classes) and log(count + 1)
    toll: float
    yes: NDArray  # as totals
    gain: NDArray  # (leaf,)


@inlined
def _move(leaves: Leaves, row: int, step: int) -> float:
    """Move a row to the yes side (1) or back (−1), and return the change in the whole gain."""
    leaf, label = leaves.leaf[row], leaves.label[row]
    if leaf < 0:
        return 0.0
    yes, totals, logs, back = leaves.yes, leaves.totals, leaves.logs, step < 0
    alike, every = yes[leaf, label] - back, yes[leaf, -1] - back
    change = logs[0, alike] - logs[0, totals[leaf, label] - alike - 1]
    change -= logs[1, every] - logs[1, totals[leaf, -1] - every - 1]
    yes[leaf, label] += step
    yes[leaf, -1] += step
    before = leaves.gain[leaf]
    leaves.gain[leaf] = after = before + step * change
    return max(after, leaves.toll) - max(before, leaves.toll)


@inlined
def _sweep(
    measures: Sorted, f: int, leaves: Leaves, values: bool, blanks: bool, best: NDArray
) -> None:
    """Try each threshold, or each of the `values`, with the blanks on the yes side or not."""
    order, edges, filled = measures.order[f], measures.edges[f], measures.filled[f]
    for leaf in range(len(leaves.gain)):
        leaves.gain[leaf] = 0
        for column in range(leaves.yes.shape[1]):
            leaves.yes[leaf, column] = 0
    gain, start = 0.0, 0
    for i in range(filled, len(order) if blanks else 0):
        gain += _move(leaves, order[i], 1)
    for i in range(filled):
        gain += _move(leaves, order[i], 1)
        if edges[i] == SAME and not (values and i == filled - 1):
            continue
        cost = (
            measures.value_cost[f] if values else measures.cut_cost[f] if edges[i] == CUT else 0.0
        )
        if gain - cost > best[0]:
            best[0], best[1], best[2], best[3], best[4] = gain - cost, cost, i, values, blanks
        if values:
            for j in range(start, i + 1):
                gain += _move(leaves, order[j], -1)
            start = i + 1


@cached
def scan(measures: Sorted, leaves: Leaves, best: NDArray) -> None:
    """Improve each measure's row of `best`: net gain, cost, last yes position, values, blanks."""
    for f in range(len(best)):
        for way in range(4):
            values, blanks = way >= 2, way % 2 == 1
            if blanks and measures.filled[f] == measures.order.shape[1]:
                continue
            if not values or measures.value_cost[f] < 1e300:
                _sweep(measures, f, leaves, values, blanks, best[f])
