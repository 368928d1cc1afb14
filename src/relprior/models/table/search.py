"""Finding the conditions that the label turns on, among all the plausible ones.

A condition is taken if the evidence that it adds to those before it outweighs what it costs to name
it among all that were tried. Then each is tried again given the others, which replaces a stand-in
with the real thing. Single columns compete too, so a comparison gets no credit for their work.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from relprior.models.table.candidates import Candidate, candidates, neighbours, parts
from relprior.models.table.conditions import Condition
from relprior.models.table.cuts import Cut, Pool, leaves_of
from relprior.models.table.evidence import Partition, partition
from relprior.models.table.likeness import Likeness
from relprior.models.table.measures import Values, compares
from relprior.models.table.parity import Parities
from relprior.models.table.scan import Leaves
from relprior.training.start import Progress

MARGIN = 2.0
"""Beyond its cost, a condition must make the labels e² times as likely."""
MOST_CONDITIONS = 16
MOST_ROWS = 40_000
"""A sorted measure numbers its rows in 16 bits."""
FEWEST_ROWS, CELLS = 1000, 4_000_000
"""All measures are tried on as many rows as keep measures times rows within CELLS, or on 1,000."""
SHORTLISTED = 12
"""From each scan of all measures, so many go on to be tried on more rows."""
RIVALS = 4


def search(
    likeness: Likeness, V: Values, y: NDArray, *, compare: bool, progress: Progress
) -> list[Condition]:
    """Return the conditions on rows V, which are in random order."""
    everything = candidates(likeness, compare=compare)
    if not everything:
        return []
    scans = count(1)

    def check() -> None:
        progress(1 - 0.95 ** next(scans))  # How many scans it takes is not known ahead.

    classes, rows = int(y.max()) + 1, min(max(FEWEST_ROWS, CELLS // len(everything)), MOST_ROWS)
    with np.errstate(all="ignore"):
        first = _Search(likeness, Pool(everything, V[:, :rows].copy()), y[:rows], classes, check)
        cuts = first.run([])
        if rows < min(len(y), MOST_ROWS):
            # The cheapest come first: single columns, counts, and pairs that are related.
            rows = min(len(y), MOST_ROWS)
            short = list(dict.fromkeys([*first.promising, *everything[: CELLS // rows]]))
            pool = Pool(short, V[:, :rows].copy())
            cuts = _Search(likeness, pool, y[:rows], classes, check).run(cuts)
    progress(1)
    return [cut.condition for cut in cuts]


@dataclass
class _Search:
    likeness: Likeness
    pool: Pool
    y: NDArray[np.intp]
    classes: int
    check: Callable[[], None]
    promising: list[Candidate] = field(default_factory=list)
    answers: dict[Condition, NDArray[np.bool_]] = field(default_factory=dict)
    trees: dict[frozenset[Condition], Partition] = field(default_factory=dict)

    def run(self, cuts: list[Cut]) -> list[Cut]:
        for _ in range(3):
            grown = self.extended(cuts)
            cuts = self.revised(grown)
            if cuts == grown:
                break
        return cuts

    def extended(self, cuts: list[Cut]) -> list[Cut]:
        while len(cuts) < MOST_CONDITIONS:
            before = self.score(cuts)
            best = max(([*cuts, cut] for cut in self.proposals(cuts)), key=self.score, default=cuts)
            if self.score(best) <= before:
                best = self.with_parity(cuts)
            if self.score(best) <= before:
                break
            cuts = best
        return cuts

    def revised(self, cuts: list[Cut], keep: int = 0) -> list[Cut]:
        """Drop or replace each cut but the first `keep`, where that raises the score."""
        for cut in cuts[keep:]:
            others = [other for other in cuts if other is not cut]
            options = [cuts, others, *([*others, new] for new in self.proposals(others))]
            best = max(options, key=self.score)
            cuts = best if self.score(best) > self.score(cuts) + 1e-6 else cuts
        return cuts

    def proposals(self, cuts: Sequence[Cut]) -> list[Cut]:
        """Return the few best cuts given `cuts`, after trying their neighbours too."""
        self.check()
        leaves = self.leaves(cuts)
        if (leaves.leaf < 0).all():
            return []
        found = self.pool.best(leaves, SHORTLISTED)
        for candidate, cut in [each for each in found if compares(each[0].measure)][:2]:
            while cut.gain > -cut.cost / 2 and (
                near := neighbours(self.likeness, candidate.measure)
            ):
                step = Pool(near, self.pool.V).best(leaves, 1)
                if not step or step[0][1].gain + step[0][1].cost <= cut.gain + cut.cost:
                    break
                candidate, cut = step[0]
                found += step
        self.promising += [candidate for candidate, _ in found]
        ranked = sorted((cut for _, cut in found if cut.gain > -cut.cost), key=lambda c: -c.gain)
        return list(islice((cut for cut in ranked if self.stands_alone(cut, cuts)), 2))

    def stands_alone(self, cut: Cut, cuts: Sequence[Cut]) -> bool:
        """Say whether a comparison still pays its way after the best cuts of its parts.

        Where two columns each matter a little, any slanted cut beats one straight one.
        """
        measure = cut.condition.measure
        if not (compares(measure) and (simpler := parts(self.likeness, measure))):
            return True
        if cut.gain < -MARGIN:
            return False
        pool, rivals = Pool(simpler, self.pool.V), list(cuts)
        for _ in range(RIVALS):
            rivals += [rival for _, rival in pool.best(self.leaves(rivals), 1)]
        return self.tree([*rivals, cut]).evidence - self.tree(rivals).evidence > cut.cost

    def leaves(self, cuts: Sequence[Cut]) -> Leaves:
        return leaves_of(self.tree(cuts).leaves, self.y, self.classes)

    @cached_property
    def parities(self) -> Parities:
        return Parities(self.pool)

    def with_parity(self, cuts: list[Cut]) -> list[Cut]:
        """Add cuts that help only together. They are rough, so if they help they are revised."""
        before = self.tree(cuts)
        for some in self.parities.best(before.leaves, self.y):
            gain = self.tree([*cuts, *some]).evidence - before.evidence
            if gain > 0.75 * sum(cut.cost for cut in some):
                better = self.revised([*cuts, *some], keep=len(cuts))
                if self.score(better) > self.score(cuts):
                    return better
        return cuts

    def score(self, cuts: Sequence[Cut]) -> float:
        return self.tree(cuts).evidence - sum(cut.cost + MARGIN for cut in cuts)

    def tree(self, cuts: Sequence[Cut]) -> Partition:
        key = frozenset(cut.condition for cut in cuts)
        if key not in self.trees:
            for condition in key - self.answers.keys():
                self.answers[condition] = condition(self.pool.V)
            said = np.array([self.answers[cut.condition] for cut in cuts], bool)
            self.trees[key] = partition(said.reshape(-1, len(self.y)), self.y, self.classes)
        return self.trees[key]
