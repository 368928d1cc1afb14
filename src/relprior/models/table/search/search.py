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

from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Linear, Measure, compares
from relprior.models.table.search.candidates import Candidate, candidates, neighbours, parts
from relprior.models.table.search.cuts import Cut, Pool, leaves_of
from relprior.models.table.search.evidence import CRISP, Partition, partition
from relprior.models.table.search.likeness import Likeness
from relprior.models.table.search.parity import Parities
from relprior.models.table.search.sample import Sample
from relprior.models.table.search.scan import Leaves
from relprior.training.start import Progress

MARGIN = 2.0
"""Beyond its cost, a condition must make the labels e² times as likely."""
MOST_CONDITIONS = 16
SLIGHT = 0.004
"""A condition that explains less than this share of what is unexplained is left to the network."""
FEWEST_ROWS, CELLS = 1000, 4_000_000
"""All measures are tried on as many rows as keep measures times rows within CELLS, or on 1,000."""
SHORTLISTED = 12
"""From each scan of all measures, so many go on to be tried on more rows."""
RIVALS, MOST_VETTED = 4, 4
"""The cuts that a comparison is set against, and the proposals that are so tried at each step."""


def search(
    likeness: Likeness,
    sample: Sample,
    *,
    compare: bool,
    progress: Progress,
    given: Sequence[Condition] = (),
) -> list[Condition]:
    """Return the `given` conditions, and any others that the labels of a sample turn on."""
    everything = candidates(likeness, compare=compare)
    if not everything:
        return list(given)
    scans = count(1)

    def check() -> None:
        progress(1 - 0.95 ** next(scans))  # How many scans it takes is not known ahead.

    with np.errstate(all="ignore"):
        few = sample.first(max(FEWEST_ROWS, CELLS // len(everything)))
        first = _Search(likeness, few, Pool(everything, few.V), check)
        cuts = first.run([Cut(condition, 0, 0) for condition in given], len(given))
        if len(few.y) < len(sample.y):
            # The cheapest come first: single columns, counts, and pairs that are related.
            short = dict.fromkeys([*first.promising, *everything[: CELLS // len(sample.y)]])
            second = _Search(likeness, sample, Pool(list(short), sample.V), check)
            cuts = second.run(cuts, len(given))
    progress(1)
    return [cut.condition for cut in cuts]


@dataclass
class _Search:
    likeness: Likeness
    sample: Sample
    pool: Pool
    check: Callable[[], None]
    promising: list[Candidate] = field(default_factory=list)
    answers: dict[Condition, NDArray[np.bool_]] = field(default_factory=dict)
    trees: dict[frozenset[Condition], Partition] = field(default_factory=dict)
    parts: dict[Measure, Pool] = field(default_factory=dict)

    @property
    def y(self) -> NDArray[np.intp]:
        return self.sample.y

    @cached_property
    def classes(self) -> int:
        return int(self.y.max()) + 1

    def run(self, cuts: list[Cut], keep: int) -> list[Cut]:
        for _ in range(3):
            grown = self.extended(cuts)
            cuts = self.revised(grown, keep)
            # Where much stays unexplained, there is no exact rule to converge on.
            if cuts == grown or self.tree(cuts).evidence < CRISP * self.tree([]).evidence:
                break
        return cuts

    def extended(self, cuts: list[Cut]) -> list[Cut]:
        while len(cuts) < MOST_CONDITIONS:
            before = self.score(cuts) - SLIGHT * self.tree(cuts).evidence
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
        ranked = sorted((cut for _, cut in found if self.is_fit(cut)), key=lambda cut: -cut.gain)
        singles = [cut for cut in ranked[MOST_VETTED:] if not compares(cut.condition.measure)]
        vetted = (cut for cut in [*ranked[:MOST_VETTED], *singles] if self.stands_alone(cut, cuts))
        return list(islice(vetted, 2))

    def is_fit(self, cut: Cut) -> bool:
        """Say whether a cut gains about its cost, and names no value that has no lasting code."""
        condition, measure = cut.condition, cut.condition.measure
        is_value = isinstance(measure, Linear) and not compares(measure)
        named = not is_value or self.likeness.can_name(measure.columns[0], condition.threshold)
        return named and cut.gain > -MARGIN

    def stands_alone(self, cut: Cut, cuts: Sequence[Cut]) -> bool:
        """Say whether a comparison still pays its way after the best cuts of its parts.

        Where two columns each matter a little, any slanted cut beats one straight one.
        """
        measure = cut.condition.measure
        if not (compares(measure) and (simpler := parts(self.likeness, measure))):
            return True
        if measure not in self.parts:
            self.parts[measure] = Pool(simpler, self.pool.V)
        pool, rivals = self.parts[measure], list(cuts)
        # A count is nearly decided by most of its columns, so it meets fewer rivals.
        for _ in range(RIVALS if isinstance(measure, Linear) else RIVALS // 2):
            rivals += [rival for _, rival in pool.best(self.leaves(rivals), 1)]
        gain = self.tree([*rivals, cut]).evidence - self.tree(rivals).evidence
        return gain > self.sample.caution * cut.cost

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
        return self.tree(cuts).evidence - self.sample.caution * sum(c.cost + MARGIN for c in cuts)

    def tree(self, cuts: Sequence[Cut]) -> Partition:
        key = frozenset(cut.condition for cut in cuts)
        if key not in self.trees:
            for condition in key - self.answers.keys():
                self.answers[condition] = condition(self.pool.V)
            said = np.array([self.answers[cut.condition] for cut in cuts], bool)
            self.trees[key] = partition(said.reshape(-1, len(self.y)), self.y, self.classes)
        return self.trees[key]
