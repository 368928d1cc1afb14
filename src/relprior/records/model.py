"""All that a matcher has learned, and learning it.

Learning goes in stages. The first merges by what is usual for each role of field. Each later one
counts how the fields vary in the entities of the stage before, and merges afresh. There are few
stages, each with weights fitted to what it is really given: run until it settled, the same loop
would talk itself into ever larger entities.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from relprior.errors import RelpriorWarning
from relprior.records.chunks import Advance, part_of, unwatched
from relprior.records.entities import sifting
from relprior.records.entities.counting import before_any, count
from relprior.records.entities.merging import Judge
from relprior.records.entities.resolution import Resolution, merged
from relprior.records.features.blocks import Lookup
from relprior.records.features.candidates import search
from relprior.records.features.encoding import encode
from relprior.records.features.fields import Field
from relprior.records.features.values import read_values
from relprior.records.labels import Labels
from relprior.records.scoring.constants import Constants, shipped
from relprior.records.scoring.grader import Grader
from relprior.records.scoring.levels import Scale
from relprior.records.scoring.readout import Prior
from relprior.records.scoring.variation import Counts, Variation, estimate
from relprior.records.tables import Pairs, Tables, among, pair_keys

LOWEST_THRESHOLD = 0.3
"""Where nothing matches, the expected F1 would otherwise be chased among hopeless pairs."""


@dataclass(frozen=True, eq=False)
class Model:
    """`agree` numbers the fields that must agree. `yes` and `no` count the labels."""

    fields: tuple[Field, ...]
    agree: tuple[int, ...]
    rarities: tuple[Lookup, ...]
    scale: Scale
    variation: Variation
    weights: NDArray[np.float64]
    threshold: float
    yes: int
    no: int


def prepare(
    tables: Tables,
    fields: Sequence[Field],
    model: Model | None = None,
    advance: Advance = unwatched,
) -> Grader:
    """Encode the records, as a model did its own if one is given, and find the candidates."""
    values = read_values(tables, fields)
    encoded = encode(tables, fields, values, model.rarities if model else None)
    candidates = search(encoded, advance).pairs
    grader = Grader(fields, values, encoded, candidates, model.scale if model else None)
    if len(grader) > sifting.LARGE:
        grader.keep(sifting.promising(_judge_of(grader, before_any(grader), shipped(), 0)))
    return grader


def resolve(
    model: Model, grader: Grader, labels: Labels, start: NDArray | None = None
) -> Resolution:
    """Return the entities. In one table they merge down to the threshold, in two to a half.

    `start` has the clusters of nodes to begin with, as `merge` takes them.
    """
    judge = Judge(grader, model.variation, model.weights, model.agree)
    return merged(judge, labels, _least(model, grader), start)


def concluded(model: Model, found: Resolution, labels: Labels) -> Resolution:
    """Return what `resolve` does, given the entities from which the model was learned."""
    grader = found.judge.grader
    if len(labels.match) or _least(model, grader) != found.least:
        return resolve(model, grader, labels)
    return found


def train(
    grader: Grader,
    labels: Labels,
    pairs: Pairs | None = None,
    agree: Sequence[int] = (),
    advance: Advance = unwatched,
    constants: Constants | None = None,
) -> Model:
    """Learn from the tables and the labels. The threshold suits `pairs`, or the candidates."""
    return model_of(learn(grader, labels, agree, advance, constants), labels, pairs)


def learn(
    grader: Grader,
    labels: Labels,
    agree: Sequence[int] = (),
    advance: Advance = unwatched,
    constants: Constants | None = None,
) -> Resolution:
    """Return the entities that the tables show, under weights that the labels have moved."""
    _warn_of_strange_matches(grader, labels)
    constants = constants or shipped()
    found = untaught(grader, agree, constants, part_of(advance, 0, 1 + bool(len(labels.match))))
    if len(labels.match):
        before, found = found, taught(found, labels, constants)
        _warn_of_upset(len(before.forest.merges.pairs), len(found.forest.merges.pairs), labels)
    return found


def model_of(found: Resolution, labels: Labels, pairs: Pairs | None = None) -> Model:
    """Return the model of some entities, which were `taught` these labels if there are any."""
    grader, agree = found.judge.grader, found.judge.agree
    if pairs is None and grader.single:
        threshold = 0.5
    else:
        threshold = best_threshold(
            expit(found.logits(grader.candidates if pairs is None else pairs))
        )
    judge, yes = found.judge, int(labels.match.sum())
    learned = grader.encoded.rarities(), grader.scale, judge.variation, judge.weights, threshold
    return Model(grader.fields, tuple(agree), *learned, yes, len(labels.match) - yes)


def untaught(
    grader: Grader, agree: Sequence[int], constants: Constants, advance: Advance = unwatched
) -> Resolution:
    """Return the entities of the last stage, without labels."""
    counts, none = before_any(grader), Labels.none()
    stages = len(constants.stages)
    for stage in range(stages - 1):
        judge = _judge_of(grader, counts, constants, stage, agree)
        counts = count(merged(judge, none).forest, none, first=stage == 0)
        advance((stage + 1) / stages)
    found = merged(_judge_of(grader, counts, constants, -1, agree), none)
    advance(1.0)
    return found


def taught(found: Resolution, labels: Labels, constants: Constants) -> Resolution:
    """Move the weights to fit the labels, learn the variation again under them, and fit once more.

    The weights are always fitted to entities that the labels did not force, since those are what
    the other pairs will have.
    """
    grader = found.judge.grader
    order = np.argsort(pair_keys(grader.encoded.rank[labels.pairs]), kind="stable")
    labels = found.telling(Labels(labels.pairs[order], labels.match[order]))

    def fitted(found: Resolution) -> tuple[Judge, Labels]:
        prior, inputs = prior_of(found, constants), found.inputs(labels.pairs)
        kept = prior.believed(inputs, labels.match)
        weights = prior.moved_by(inputs[kept], labels.match[kept])
        return replace(found.judge, weights=weights), Labels(labels.pairs[kept], labels.match[kept])

    judge, believed = fitted(found)
    counts = count(merged(judge, believed).forest, grader.of_nodes(believed))
    judge = replace(judge, variation=estimate(grader.scale.channels, counts, constants))
    return merged(fitted(merged(judge, Labels.none()))[0], Labels.none())


def prior_of(found: Resolution, constants: Constants) -> Prior:
    grader = found.judge.grader
    return Prior(grader.scale.channels, found.judge.variation, constants.tied(-1, grader.within))


def best_threshold(probability: NDArray) -> float:
    """Return the threshold with the highest expected F1, which is half of that F1."""
    found = np.cumsum(np.sort(probability)[::-1])
    half_f1 = found / (np.arange(1, len(found) + 1) + probability.sum())
    return round(float(half_f1.max(initial=LOWEST_THRESHOLD)), 3)


def _warn_of_upset(before: int, after: int, labels: Labels) -> None:
    """Labels that are wrong in one way bear each other out, and so none of them looks absurd."""
    if before - after > len(labels.match) and after < before / 4:
        warnings.warn(
            f"The tables alone show {before:,} duplicates, and the labels leave {after:,}. That is "
            "right if those are lookalikes. If not, check that 1 marks a match and 0 a non-match.",
            RelpriorWarning,
            stacklevel=5,
        )


def _least(model: Model, grader: Grader) -> float:
    return float(logit(model.threshold)) if grader.single else 0.0


def _judge_of(
    grader: Grader, counts: Counts, constants: Constants, stage: int, agree: Sequence[int] = ()
) -> Judge:
    channels = grader.scale.channels
    variation = estimate(channels, counts, constants)
    prior = Prior(channels, variation, constants.tied(stage, grader.within))
    return Judge(grader, variation, prior.mean, agree)


def _warn_of_strange_matches(grader: Grader, labels: Labels) -> None:
    matches = labels.pairs[labels.match]
    if len(matches) < 3:
        return
    # A large entity has more pairs than the search brings, but they are not like strangers'.
    usual = np.quantile(grader.grade(grader.strangers).measures[:, 0], 0.9)
    unlike = grader.grade(grader.nodes[matches]).measures[:, 0] <= usual
    strange = np.sum(unlike & ~among(matches, grader.candidates))
    if strange >= max(3, len(matches) / 2):
        warnings.warn(
            f"{strange:,} of the {len(matches):,} pairs labelled as matches have little in common. "
            "Check that the labels are for these tables, in this order and, if their ids are row "
            "numbers, that no row has moved.",
            RelpriorWarning,
            stacklevel=5,
        )
