"""Each stage by itself, against brute force."""

import numpy as np
import pytest

from relprior.network import Layer, Network
from relprior.proof.bounds import holding_is_safe, safe_cases, safe_inputs, tight_boxes
from relprior.proof.deadline import Deadline
from relprior.proof.exact import enumerated, solved
from relprior.proof.regions import cases, failing, holding
from relprior.proof.rounding import enclose
from relprior.proof.unfolding import unfold
from relprior.relations import compare, equality
from relprior.relations.scaling import Scaling

AMPLE = Deadline(1e6)


def envelope_of(network):
    return enclose(unfold(network), network.scaling, 0, AMPLE)


def regions_of(relation):
    return [holding(relation), *failing(relation, np.ones(2 * relation.comparisons, bool))]


def as_set(batches):
    return {tuple(x) for X in batches for x in X}


def test_the_regions_hold_every_input_once_and_know_its_label(edge_cases):
    for network, X, _ in edge_cases[:7]:
        rows = []
        for region in regions_of(network.relation):
            inputs = np.vstack(list(enumerated(envelope_of(network), region, AMPLE)))
            assert (network.relation.holds(inputs) == region.holds).all()
            rows += inputs.tolist()
        assert sorted(rows) == sorted(X.tolist())


def test_the_bounds_call_no_case_safe_that_holds_a_mistake(edge_cases):
    outcomes = set()
    for network, X, margins in edge_cases:
        relation, envelope = network.relation, envelope_of(network)
        members = [relation.holds(X)]
        members += [(X[:, i] == 1) & (X[:, j] == 0) for i, j in zip(*cases(relation), strict=True)]
        safe = [holding_is_safe(envelope, holding(relation), AMPLE)]
        safe += safe_cases(envelope, relation, AMPLE).tolist()
        right = [bool((margins[rows] > 0).all()) for rows in members]
        outcomes |= set(zip(safe, right, strict=True))
    assert outcomes == {(True, True), (False, True), (False, False)}


def test_the_tight_intervals_hold_every_sum_of_every_unit(edge_cases):
    for network, X, _ in edge_cases:
        boxes, activity = tight_boxes(envelope_of(network).hidden, AMPLE), X
        for (low, high), (weight, bias) in zip(boxes, unfold(network)[:-1], strict=True):
            sums = activity @ weight.T + bias
            assert ((low <= sums) & (sums <= high)).all()
            activity = np.maximum(sums, 0)


def test_the_solver_finds_every_mistake_and_no_input_that_is_clearly_right(edge_cases):
    counts = []
    for network, X, margins in edge_cases:
        if (margins <= 0).sum() > 3 or len(counts) == 30:
            continue
        envelope = envelope_of(network)
        found = as_set(
            X for region in regions_of(network.relation) for X in solved(envelope, region, AMPLE)
        )
        assert as_set([X[margins <= 0]]) <= found <= as_set([X[margins < 0.005]])
        counts.append(len(found))
    assert counts.count(0) >= 10
    assert np.count_nonzero(counts) >= 10


def shuffled_logits(network, x, rng):
    """The float32 forward pass, adding each unit's terms one by one in a random order."""
    activity = np.float32(network.scaling.apply(x) if network.scaling else x)
    for weight, bias in network.layers:
        terms = rng.permuted(np.column_stack([weight * activity, bias]), axis=1)
        logits = np.cumsum(terms, axis=1, dtype=np.float32)[:, -1]
        activity = np.maximum(logits, 0)
    return logits


@pytest.mark.parametrize("scaled", [False, True])
def test_an_input_that_some_order_of_summation_gets_wrong_is_not_safe(scaled):
    rng, relation, x = np.random.default_rng(0), equality(8), np.ones(16)
    scaling = Scaling(rng.normal(size=16), rng.uniform(0.1, 3, 16)) if scaled else None
    for _ in range(40):
        layers = [
            Layer(*(np.float32(rng.normal(size=s) * 10 ** rng.uniform(-2, 2, s)) for s in shapes))
            for shapes in [((3, 16), 3), ((2, 3), 2)]
        ]
        layers[0].bias[:] = 0
        inputs = scaling.apply(x) if scaling else x
        layers[0].bias[:] = 1e-2 - layers[0].weight @ inputs  # Large terms, which nearly cancel.
        network = Network(tuple(layers), relation, scaling=scaling)
        worst = min(-np.diff(shuffled_logits(network, x, rng))[0] for _ in range(30))
        envelope = envelope_of(network)
        for spare, safe in [(0, False), (1e3, True)]:
            wins = envelope.wins._replace(bias=envelope.wins.bias - worst + spare)
            assert safe_inputs(envelope._replace(wins=wins), x[None], True, AMPLE) == [safe]


def test_only_rows_that_sum_exactly_go_without_an_error():
    weight = np.float32([[1, -1, 0], [0.5, 3, -0.25], [2**24, 1, 0], [0.1, 0.7, 0.3], [1e-40] * 3])
    layers = (Layer(weight, np.zeros(5, np.float32)), Layer(np.ones((2, 5)), np.zeros(2)))
    low, high = envelope_of(Network(layers, compare([0], [1], 3))).hidden[0]
    assert (low.weight == high.weight).all(axis=1).tolist() == [True, True, False, False, False]
