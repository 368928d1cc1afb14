"""Proofs about models of words."""

import re
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom

import relprior as rp
from relprior.errors import InputError
from relprior.models.words.bounds import Margins, chance_of_closeness
from relprior.models.words.cases import every_case
from relprior.models.words.codes import WIDTH, codes
from relprior.network import Layer
from relprior.tasks.rule_patterns import RULES

SYLLABLES = Path(__file__).parents[3] / "examples" / "syllables.csv"
ABA = "first == third and first != second"


def distinct(*items):
    return " and ".join(f"x{i} != x{j}" for i, j in combinations(items, 2))


def among(items, others):
    return " and ".join(f"x{i} in [{', '.join(f'x{j}' for j in others)}]" for i in items)


def matches_sample(like, unlike):
    (a, b), (c, d) = like, unlike
    return f"x0 == x1 and {a} == {b} and {c} != {d} or x0 != x1 and {a} != {b} and {c} == {d}"


CHOICES = range(5, 9)
# For each task, the rule of each of its classes.
CLAIMS = {
    "same-different": ["x0 == x1", "x0 != x1"],
    "aba-abb": ["x0 == x2 != x1", "x0 != x1 == x2"],
    "aab-abb": ["x0 == x1 != x2", "x0 != x1 == x2"],
    "hierarchical-equality": [
        "x0 == x1 and x2 == x3 or x0 != x1 and x2 != x3",
        "x0 == x1 and x2 != x3 or x0 != x1 and x2 == x3",
    ],
    "match-to-sample": [
        matches_sample(("x2", "x3"), ("x4", "x5")),
        matches_sample(("x4", "x5"), ("x2", "x3")),
    ],
    "distribution-of-three": [
        f"{distinct(*CHOICES)} and {among(range(3), CHOICES)} and {distinct(3, 4, k)} "
        f"and {among([3, 4, k], range(3))}"
        for k in CHOICES
    ],
    "identity-rules": [
        f"{distinct(*CHOICES)} and {among(range(5), CHOICES)} "
        "and x3 not in [x0, x1] and x4 not in [x0, x1] "
        f"and (x0 == x2 != x1 and x{k} == x3 != x4 or x0 != x1 == x2 and x{k} == x4 != x3 "
        f"or x0 == x1 == x2 and x{k} == x3 == x4)"
        for k in CHOICES
    ],
}


def problems(task, count):
    X, y = RULES[task].draw(np.random.default_rng(0), 30, count)
    return np.char.add("w", X.astype(str)), y


@pytest.fixture(scope="module")
def syllables():
    frame = pl.read_csv(SYLLABLES)
    return rp.fit_words(frame.drop("pattern"), frame["pattern"], random_state=0)


@pytest.fixture(scope="module")
def with_keyword():
    """ABA is 0 and ABB is 1, but a row that begins with w3 is 2."""
    X, y = problems("aba-abb", 400)
    return rp.fit_words(X, np.where(X[:, 0] == "w3", 2, y), random_state=0, strength=30)


def with_layers(model, layers):
    state = model._classifier._state()
    state = state._replace(network=replace(state.network, layers=tuple(layers)))
    return replace(model, _classifier=rp.RelationalClassifier._from_state(state))


def copied_layers(model):
    return [Layer(w.copy(), b.copy()) for w, b in model._classifier._network.layers]


def reading_bits(model, bits, gain):
    """Return a model of two classes, pushed to the second where a first word's bits are all 1."""
    first, second, third, readout = layers = copied_layers(model)
    first.weight[-1, :bits], first.bias[-1] = 1, 1 - bits
    second.weight[-1, -1] = 1
    third.weight[-1], third.bias[-1] = np.eye(len(second.bias))[-1], 0
    readout.weight[:, -1] = 0, gain
    return with_layers(model, layers)


def all_cases(named, allowed):
    return np.vstack(list(every_case(named, allowed)))


@pytest.mark.parametrize(("items", "bell"), [(2, 2), (3, 5), (6, 203), (9, 21_147)])
def test_without_named_words_the_cases_are_the_partitions(items, bell):
    cases = all_cases(0, [None] * items)
    assert len(cases) == len(np.unique(cases[:, :, None] == cases[:, None], axis=0)) == bell


@pytest.mark.parametrize("allowed", [[None] * 4, [None, [1], None, [0, 1]]])
def test_every_row_falls_under_exactly_one_case(allowed):
    def case_of(row):
        others = list(dict.fromkeys(word for word in row if word >= 2))
        return tuple(word if word < 2 else 2 + others.index(word) for word in row)

    expected = {case_of(row) for row in product(*(words or range(6) for words in allowed))}
    assert sorted(map(tuple, all_cases(2, allowed).tolist())) == sorted(expected)


def test_aba_is_proved_for_all_words_and_the_verdict_states_its_chance(syllables, tmp_path):
    syllables.save(tmp_path / "aba.safetensors")
    verdict = rp.verify(tmp_path / "aba.safetensors", when=ABA, then="ABA")
    assert (verdict.status, verdict.row) == ("proved", None)
    assert verdict.claim == f"every row where {ABA} gets 'ABA'"
    assert verdict.domain == "first, second and third: any word, seen or not"

    reach = -1 / syllables._classifier._network.layers[1].weight[0, 0]
    bits, odds = re.search(r"in (\d+) or more .* 1 in ([\d,]+)\.", str(verdict)).groups()
    assert int(bits) - 1 < round(reach, 3) <= int(bits)
    assert 1 / int(odds.replace(",", "")) == pytest.approx(binom.cdf(int(bits) - 1, 64, 0.5), 1e-3)


@pytest.mark.parametrize("task", RULES)
def test_each_rule_task_is_proved_from_its_own_training_rows(task):
    X, y = problems(task, RULES[task].examples)
    model = rp.fit_words(X, y, random_state=0)
    exactly = task in ("same-different", "hierarchical-equality")  # Every row has a class.
    for label, rule in enumerate(CLAIMS[task]):
        assert rp.verify(model, when=rule, then=label, exactly=exactly).status == "proved"
    wrong = rp.verify(model, when=CLAIMS[task][0], then=1)
    assert wrong.status == "refuted"
    assert model.predict([list(wrong.row.values())]) == [0]


def test_exactly_is_refuted_by_a_pattern_that_training_never_showed(syllables):
    refuted = 0
    for rule, label in ((ABA, "ABA"), ("first != second == third", "ABB")):
        if row := rp.verify(syllables, when=rule, then=label, exactly=True).row:
            assert syllables.predict(pl.DataFrame([row])) == [label]
            assert row["first"] == row["second"] or len(set(row.values())) == 3
            refuted += 1
    assert refuted


def test_exactly_is_proved_once_training_shows_every_pattern():
    patterns = ["aba", "aaa", "aab", "abb", "abc"] * 4
    X = [[f"{letter}{i}" for letter in pattern] for i, pattern in enumerate(patterns)]
    model = rp.fit_words(X, [pattern == "aba" for pattern in patterns], random_state=0)
    assert rp.verify(model, when="x0 == x2 != x1", then=True, exactly=True).status == "proved"


def test_a_keyword_has_cases_of_its_own(with_keyword):
    assert with_keyword.keywords == ("w3",)
    assert rp.verify(with_keyword, when="x0 == x2 != x1", then=0).row["x0"] == "w3"
    for rule, label in [("x0 == x2 != x1 and x0 != ' W3 '", 0), ("'w3' == x0 == x2 != x1", 2)]:
        assert rp.verify(with_keyword, when=rule, then=label).status == "proved"


def test_a_domain_limits_the_claim_and_its_counterexample(with_keyword):
    claim = {"when": "x0 == x2 != x1", "then": 0}
    assert rp.verify(with_keyword, **claim, domain={"x2": ["le", "NA"]}).status == "proved"
    verdict = rp.verify(with_keyword, **claim, domain={"x0": ["le", "w3"], "x1": ["NA"]})
    assert verdict.row == {"x0": "w3", "x1": "na", "x2": "w3"}


def test_long_lists_of_words_do_not_multiply_the_cases_of_a_true_claim(syllables):
    domain = {name: [f"w{i}" for i in range(3000)] for name in syllables.columns}
    assert "each of 5 patterns" in rp.verify(syllables, when=ABA, then="ABA", domain=domain).reason


@pytest.mark.parametrize(
    ("bits", "gain", "status"), [(8, 1e-3, "proved"), (8, 1e3, "refuted"), (40, 1e3, "unknown")]
)
def test_what_a_network_reads_of_a_code_is_bounded_or_found_or_admitted(
    syllables, bits, gain, status
):
    model = reading_bits(syllables, bits, gain)
    verdict = rp.verify(model, when=ABA, then="ABA")
    assert verdict.status == status
    assert status != "refuted" or codes([verdict.row["first"]])[0, :bits].all()
    assert not codes(["le"])[0, :bits].all()
    assert rp.verify(model, when=f"{ABA} and first == 'le'", then="ABA").status == "proved"


def test_outputs_within_rounding_of_each_other_prove_nothing(syllables):
    *hidden, readout = copied_layers(syllables)
    readout.weight[:], readout.bias[:] = 0, (0, 1e-20)
    model = with_layers(syllables, [*hidden, readout])
    assert rp.verify(model, when=ABA, then="ABB").status == "refuted"
    assert rp.verify(model, when=ABA, then="ABA").status == "unknown"


def inputs_under(case, words, apart, rng, count=60):
    """Return inputs of a case whose unknown codes are extreme, random, or as near as is allowed."""
    bits = rng.random((count, len(words) + len(case), WIDTH)) < rng.choice(
        [0, 0.5, 1], (count, 1, 1)
    )
    bits[:, : len(words)] = codes(words)
    for i, row in product(range(len(words), bits.shape[1]), bits[: count // 2]):
        row[i] = row[rng.integers(i)] ^ (rng.permutation(WIDTH) < rng.choice([apart, WIDTH]))
    bits = bits[:, case]
    distances = (bits[:, :, None] != bits[:, None]).sum(axis=-1)
    bits = bits[((distances >= apart) | (case[:, None] == case)).all(axis=(1, 2))]
    flags = np.tile([*(case == 0), 1], (len(bits), 1))
    return np.hstack([bits.reshape(len(bits), -1), flags])


def with_second_layer_exposed(model, rng):
    """Return a network whose margins are each one unit, so that no slack hides a wrong bound."""
    first, second, *_ = copied_layers(model)
    second.weight[:3] *= rng.uniform(0.3, 1.5, (3, 1))  # Some reach farther than a proof assumes.
    for unit in range(-16, 0):  # Spare units read a few bits of the same places, and a flag.
        first.weight[unit, [0, 1, 64, 65, 128, 129, rng.integers(192, 196)]] = rng.normal(size=7)
        first.bias[unit], second.weight[unit, unit] = rng.normal(), rng.normal()
    for unit in range(-32, -16):  # Others read a few comparisons of a pair.
        second.weight[unit, 128 * rng.integers(3) + rng.choice(6, 3)] = rng.normal(size=3)
    second.bias[-32:] = 20
    first.weight[rng.integers(6), rng.integers(192)] += 0.5  # One comparison leaves its default.
    width = len(second.bias)
    readout = Layer(np.eye(width + 1, width, -1), np.zeros(width + 1))
    return replace(model._classifier._network, layers=(first, second, readout))


def disturbed(model, rng):
    layers = copied_layers(model)
    for weight, _ in layers:
        weight += (rng.random(weight.shape) < 10 / weight.size) * rng.normal(0, 0.3, weight.shape)
    return replace(model._classifier._network, layers=tuple(layers))


@pytest.mark.parametrize("changed", [with_second_layer_exposed, disturbed])
@pytest.mark.parametrize("seed", range(3))
def test_bounds_hold_on_any_codes_that_are_far_enough_apart(with_keyword, changed, seed):
    rng, words = np.random.default_rng(seed), ("w3", "le")
    network = changed(with_keyword, rng)
    margins, cases = Margins(network, 3, words, 1, target=0), all_cases(2, [None] * 3)
    for case, low, high in zip(cases, *margins.bounds(cases), strict=True):
        logits = network.logits(inputs_under(case, words, margins.apart, rng), np.float64)
        assert len(logits)
        assert (low - 1e-9 <= logits[:, :1] - logits[:, 1:]).all()
        assert (logits[:, :1] - logits[:, 1:] <= high + 1e-9).all()


@pytest.mark.parametrize("method", ["standard", "mid-fusion", "erbp-l1"])
def test_a_model_that_memorises_its_words_is_not_proved(method):
    X, y = problems("aba-abb", 4)
    model = rp.fit_words(X, y, method=method, strength=0, epochs=5, random_state=0)
    assert rp.verify(model, when="x0 == x2 != x1", then=0).status == "refuted"


def test_the_chance_of_close_codes_is_binomial():
    assert chance_of_closeness(1) == 2**-64
    assert 1 / chance_of_closeness(12) == pytest.approx(20e6, rel=0.02)
    assert 1 / chance_of_closeness(14) == pytest.approx(1e6, rel=0.07)


def test_a_proof_that_runs_out_of_time_is_unknown(syllables):
    verdict = rp.verify(syllables, when=ABA, then="ABA", timeout=1e-9)
    assert (verdict.status, "timeout" in verdict.reason) == ("unknown", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"when": "first == second == third != first"}, "No row can meet"),
        ({"when": "first == 'le' and first != 'LE'"}, "No row can meet"),
        ({"when": "blank(first)"}, "No row can meet"),
        ({"domain": {"first": ["a"], "third": ["b"]}}, "No row can meet"),
        ({"domain": {"first": ["a", None]}}, "holds a blank"),
        ({"domain": {"first": ("a", "z")}}, "Give them as a list"),
        ({"domain": {"frist": ["a"]}}, "'first'"),
        ({"when": "first < second"}, "puts it in order"),
        ({"then": "ABC"}, "one of the model's classes"),
        ({"when": None, "then": None}, "Give a rule"),
    ],
)
def test_a_claim_that_says_nothing_about_words_is_refused(syllables, arguments, message):
    with pytest.raises(InputError, match=message):
        rp.verify(syllables, **{"when": ABA, "then": "ABA"} | arguments)
