import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from relprior.errors import InputError
from relprior.network import Layer, Network
from relprior.proof import Verdict, exact, prove, solver
from relprior.proof import verifier as stages
from relprior.relations import compare, equality
from relprior.relations.scaling import Scaling


def is_wrong(network, x):
    yes, *others = network.logits(x[None])[0]
    return not (yes > np.max(others) if network.relation.holds(x) else yes < np.max(others))


def planted(counter, x):
    """A network that is right on every input but x."""
    network = counter(len(x) // 2, spare=1)
    first, readout = network.layers
    first.weight[-1], first.bias[-1] = 2 * x - 1, 1 - x.sum()
    readout.weight[0, -1] = -100 if network.relation.holds(x) else 100
    return network


def hard(counter):
    """A network that is right only because 60 dense units cancel in pairs."""
    network, rng = counter(30, spare=60), np.random.default_rng(0)
    network.layers[0].weight[60:] = np.tile(rng.normal(size=(30, 60)), (2, 1))
    network.layers[1].weight[0, 60:] = np.repeat([1, -1], 30)
    return network


def test_verdicts_agree_with_brute_force_at_every_depth(edge_cases):
    seen = Counter()
    for network, _, margins in edge_cases:
        verdict = prove(network, 0, 60)
        assert verdict.status == ("proved" if margins.min() > 0 else "refuted")
        assert (verdict.counterexample is None) == (verdict.status == "proved")
        assert verdict.counterexample is None or is_wrong(network, verdict.counterexample)
        seen.update([(verdict.status, len(network.layers) - 1), verdict.stage])
    assert all(seen[status, depth] >= 8 for status in ("proved", "refuted") for depth in (1, 2, 3))
    assert all(seen[stage] >= 5 for stage in ("bounds", "search", "exact"))


def test_the_exact_stage_needs_no_help_from_the_search(edge_cases, monkeypatch):
    monkeypatch.setattr(stages, "suspects", lambda *_: [])
    for network, _, margins in edge_cases:
        assert prove(network, 0, 60).status == ("proved" if margins.min() > 0 else "refuted")


@pytest.mark.parametrize("by_solver", [False, True])
def test_extreme_weights_never_give_a_false_verdict(edge_cases, by_solver, monkeypatch):
    if by_solver:
        monkeypatch.setattr(exact, "MOST_ENUMERATED", 0)
        monkeypatch.setattr(stages, "suspects", lambda *_: [])
        monkeypatch.setattr(stages, "MOST_DOUBTS", 2)
    rng, seen = np.random.default_rng(1), Counter()
    extremes = [0, 1e-45, 1e-38, 1e-20, 1e8, 1e20, 3e38, np.inf, np.nan]
    for network, X, _ in edge_cases[: 42 if by_solver else None]:
        layers = [Layer(weight.copy(), bias.copy()) for weight, bias in network.layers]
        chosen = layers[rng.integers(len(layers))]
        if rng.random() < 0.4:
            chosen.weight.flat[rng.integers(chosen.weight.size)] = rng.choice(
                extremes
            ) * rng.choice([-1, 1])
        else:
            factor = np.float32(rng.choice([1e-44, 1e-38, 1e-25, 1e25, 2e38]))
            with np.errstate(over="ignore"):
                layers[-1] = Layer(layers[-1].weight * factor, layers[-1].bias * factor)
        network = replace(network, layers=tuple(layers))
        verdict = prove(network, 0, 60)
        seen[verdict.status] += 1
        if verdict.status == "proved":
            assert not any(is_wrong(network, x) for x in X)
        if verdict.status == "refuted":
            assert is_wrong(network, verdict.counterexample)
    assert min(seen["proved"], seen["refuted"], seen["unknown"]) >= 3


@pytest.mark.parametrize("threshold", [0, 1])
def test_a_tie_is_a_wrong_answer(counter, threshold):
    verdict = prove(counter(20, threshold), 0, 60)
    assert (verdict.status, "tie" in verdict.reason) == ("refuted", True)
    assert equality(20).differences(verdict.counterexample).sum() == threshold


def test_a_margin_that_another_order_of_summation_would_lose_is_not_proved(counter):
    network = counter(2, spare=2)
    network.layers[0].bias[-2:] = 1
    network.layers[1].weight[0, -2:] = [1e9, -1e9]
    verdict = prove(network, 0, 60, model=lambda X: network.logits(X, np.float64))
    assert (verdict.status, "rounding" in verdict.reason) == ("unknown", True)


def test_a_network_that_overflows_only_in_float32_is_not_proved(counter):
    network = counter(2, spare=1)
    network.layers[0].weight[-1] = 2.0**127  # No output reads it, but 0 × ∞ is NaN.
    assert prove(network, 0, 60).status == "refuted"
    assert prove(network, 0, 60, model=lambda X: network.logits(X, float)).status == "unknown"


def test_a_network_that_needs_subnormal_numbers_is_not_proved(counter):
    first, readout = counter(2).layers
    faint = Layer(*(array * np.float32(2.0**-130) for array in readout))
    assert prove(Network((first, faint), equality(2)), 0, 60).status == "unknown"


@pytest.mark.parametrize("equal", [False, True])
def test_one_planted_mistake_in_2_to_the_60_is_found(counter, equal):
    x = np.random.default_rng(7).integers(2, size=60).astype(np.float32)
    x = np.tile(x[:30], 2) if equal else x
    verdict = prove(planted(counter, x), 0, 60)
    assert (verdict.status, verdict.stage) == ("refuted", "exact")
    assert verdict.counterexample.dtype == np.float32
    assert verdict.counterexample.tolist() == x.tolist()


def test_bounds_alone_prove_a_margin_of_a_hundredth_on_long_inputs(counter):
    network = counter(500, threshold=0.01, spare=32)
    network.layers[0].weight[-32:] = np.random.default_rng(0).uniform(-0.02, 0.02, (32, 1000))
    network.layers[1].weight[:, -32:] = 1e-5
    verdict = prove(network, 0, 60)
    assert (verdict.status, verdict.stage) == ("proved", "bounds")


def test_comparisons_made_in_the_second_layer_are_proved(counter):
    network = counter(24)
    shrink = Layer(np.eye(48, dtype=np.float32) * np.float32(0.9), np.zeros(48, np.float32))
    verdict = prove(replace(network, layers=(shrink, *network.layers)), 0, 60)
    assert (verdict.status, verdict.stage) == ("proved", "exact")


def test_the_search_gives_the_same_near_miss_each_time(counter):
    first, second = (prove(counter(40, threshold=9.5), 0, 60).counterexample for _ in range(2))
    assert first.tolist() == second.tolist()
    assert equality(40).differences(first).sum() == 1


def test_the_relation_verified_may_differ_from_the_fusions_own():
    readout = Layer(np.float32([[0, 0, 0, 0, -1, -1]]), np.float32([0.5]))
    network = Network((readout,), equality(2), "early")
    assert prove(network, 0, 60, compare([3, 2], [1, 0], 4)).status == "proved"
    assert prove(network, 0, 60, compare([0, 1], [3, 2], 4)).status == "refuted"


def test_a_scaling_is_part_of_the_network(edge_cases):
    rng, seen = np.random.default_rng(2), set()
    for network, X, _ in edge_cases[:60]:
        groups = network.relation.groups()
        shift, scale = rng.uniform(0, 0.3, X.shape[1]), rng.uniform(0.8, 1.1, X.shape[1])
        network = replace(network, scaling=Scaling(shift[groups], scale[groups]))
        right = not any(is_wrong(network, x) for x in X)
        assert prove(network, 0, 60).status == ("proved" if right else "refuted")
        seen.add(right)
    assert seen == {False, True}


def test_the_timeout_gives_unknown_and_the_solver_is_silent(counter, capfd):
    assert prove(counter(3), 0, 1e-9).status == "unknown"
    verdict = prove(hard(counter), 0, 0.5)
    assert (verdict.status, "timeout of 0.5 s" in verdict.reason) == ("unknown", True)
    assert capfd.readouterr() == ("", "")


def test_a_program_past_the_size_limit_gives_unknown(counter, monkeypatch):
    monkeypatch.setattr(solver, "MOST_COEFFICIENTS", 100)
    verdict = prove(hard(counter), 0, 60)
    assert (verdict.status, "limit of 100" in verdict.reason) == ("unknown", True)


def test_a_network_past_the_size_limit_is_refused():
    readout = Layer(np.zeros((2, 150_000), np.float32), np.zeros(2, np.float32))
    with pytest.raises(InputError, match="at most 100,000,000"):
        prove(Network((readout,), equality(50_000), "early"), 0, 60)


def test_ctrl_c_stops_the_solver(counter, monkeypatch):
    load = solver._load

    def load_with_interrupt(*args):
        highs, once = load(*args), threading.Lock()
        highs.cbMipInterrupt.subscribe(
            lambda _: once.acquire(blocking=False) and signal.raise_signal(signal.SIGINT)
        )
        return highs

    monkeypatch.setattr(solver, "_load", load_with_interrupt)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            prove(hard(counter), 0, 120)
    finally:
        signal.signal(signal.SIGINT, previous)
    for thread in threading.enumerate():
        if thread.name.startswith("relprior-solver"):
            thread.join(60)
            assert not thread.is_alive()


def test_several_threads_can_use_the_solver_at_once(counter):
    inputs = np.random.default_rng(3).integers(2, size=(4, 60)).astype(np.float32)
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda x: prove(planted(counter, x), 0, 60), inputs))
    assert [verdict.counterexample.tolist() for verdict in verdicts] == inputs.tolist()


def test_a_counterexample_prints_with_its_differing_positions_marked():
    x, relation = np.float32([1, 0, 0, 0, 1, 1, 1]), compare([0, 1, 2], [5, 4, 3], 7)
    assert str(Verdict("refuted", x, "search", "Why.", relation)).splitlines() == [
        "Refuted. Why.",
        "  left   100",
        "  right  110",
        "          ^",
        "  other  1",
    ]
