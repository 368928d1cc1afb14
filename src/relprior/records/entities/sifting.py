"""Sifting: large tables drop, once, the links that can be neither a match nor a close rival.

The search brings a dozen neighbours for each record, of which most are plainly strangers. Every
stage of learning would weigh them all again.
"""

import numpy as np
from numpy.typing import NDArray

from relprior.records.chunks import in_chunks
from relprior.records.entities.evidence import alone
from relprior.records.entities.merging import Judge
from relprior.records.scoring.grader import AT_ONCE
from relprior.records.scoring.readout import STANDING

LARGE = 100_000
"""Nodes. Smaller tables keep every link, which costs them seconds."""
HOPELESS = -4.0
"""Log-odds of 2%, which the first stage gives a link before it knows anything of the tables."""


def promising(judge: Judge) -> NDArray[np.bool_]:
    """Mark the links that may be a match or a lookalike, and each node's best of the others."""
    grader, weights = judge.grader, judge.weights[: -len(STANDING)].astype(np.float32)

    def weighed(rows: NDArray[np.intp]) -> NDArray[np.float32]:
        links, grades = grader.links[rows], grader.link_grades.take(rows)
        inputs, strangers = alone(grader, judge.variation, links, grades)
        return np.column_stack([inputs @ weights, strangers]).astype(np.float32)

    scores, strangers = in_chunks(weighed, np.arange(len(grader.links)), AT_ONCE // 4).T
    kept = np.maximum(scores + judge.weights[-1], strangers) > HOPELESS
    scores[kept] = -np.inf
    best = np.full(len(grader), -np.inf, np.float32)
    for nodes in grader.links.T:
        np.maximum.at(best, nodes, scores)
    return kept | (scores >= np.minimum(*best[grader.links.T]))
