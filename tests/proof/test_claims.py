"""Verdicts on rules against brute force: random rules, mixed domains, and networks near the edge.

The prover's random rows would find most mistakes in such small domains, so here it gets just one.
"""

import datetime
import os
from itertools import product

import numpy as np
import polars as pl
import pytest
import torch
from torch import nn

import relprior as rp
from relprior.proof.rows import prover, relaxation

CASES = int(os.environ.get("RELPRIOR_CASES", 40))
SIGNS = ["==", "!=", "<", "<=", ">", ">="]


@pytest.fixture(autouse=True)
def no_luck(monkeypatch):
    monkeypatch.setattr(prover, "RANDOM_ROWS", 1)


def random_rule(rng, atom, depth=2):
    """Return a rule's text, and a function that decides it on a dict of exact values."""
    if depth == 0 or rng.random() < 0.3:
        return atom(rng)
    (left, first), (right, second) = (random_rule(rng, atom, depth - 1) for _ in "ab")
    return [
        (f"({left}) and ({right})", lambda row: first(row) and second(row)),
        (f"({left}) or ({right})", lambda row: first(row) or second(row)),
        (f"not ({left})", lambda row: not first(row)),
    ][rng.integers(3)]


def atom_on_numbers(rng):
    """Python decides it on whole hundredths, so that the reference has no rounding."""
    a, b, c = rng.permutation(["x0", "x1", "x2"])
    sign, limit = rng.choice(SIGNS), int(rng.choice([0, 0, 1, 2, 50, 100, -100]))
    side = rng.choice(
        [f"{a}", f"{a} - {b}", f"abs({a} - {b})", f"{a} + {b} - {c}", f"2 * {a} - {b}"]
    )
    return f"{side} {sign} {limit / 100}", lambda row: eval(f"{side} {sign} {limit}", {}, row)


def check(model, rule, holds, answers, rng, then, **options):
    """Return the status, after comparing it with every row's answer."""
    exactly = bool(rng.random() < 0.3)
    wrong = (holds & (answers != then)) | (exactly & ~holds & (answers == then))
    if not holds.any():
        with pytest.raises(rp.InputError, match="No row can meet"):
            rp.verify(model, when=rule, then=then, exactly=exactly, **options)
        return "vacuous"
    verdict = rp.verify(model, when=rule, then=then, exactly=exactly, **options)
    assert verdict.status in ("refuted" if wrong.any() else "proved", "unknown"), rule
    assert (verdict.row is None) == (verdict.status != "refuted")
    return verdict.status


def assert_mostly_decided(statuses):
    assert statuses.count("unknown") <= 0.05 * len(statuses)
    assert min(statuses.count("proved"), statuses.count("refuted")) >= 0.1 * len(statuses)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_modules_that_are_right_or_wrong_by_a_hair_agree_with_brute_force(dtype):
    hundredths = [range(-300, 301, 100), range(95, 106), [-50, 0, 100, 101, 250]]
    domain = {"x0": (-3, 3), "x1": (0.95, 1.05, 0.01), "x2": [-0.5, 0, 1, 1.01, 2.5]}
    rows = np.array(list(product(*hundredths)))
    X, statuses = torch.tensor(rows / 100, dtype=dtype), []
    for seed in range(CASES):
        rng = np.random.default_rng(seed)
        torch.manual_seed(seed)
        width, classes = int(rng.integers(2, 9)), int(rng.integers(2, 4))
        layers = [nn.Linear(3, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()]
        model = nn.Sequential(*layers[: 2 + 2 * (seed % 2)], nn.Linear(width, classes)).to(dtype)
        rule, decides = random_rule(rng, atom_on_numbers)
        holds = np.array([decides({f"x{i}": int(v) for i, v in enumerate(row)}) for row in rows])
        with torch.no_grad():
            if holds.any():  # Move the worst row that meets the rule to just either side of a tie.
                logits = model(X)[holds]
                worst = (logits[:, 0] - logits[:, 1:].max(dim=1).values).min()
                model[-1].bias[0] += rng.choice([-1e-2, -1e-4, 1e-4, 1e-2]) - worst
            answers = model(X).argmax(dim=1).numpy()
        statuses.append(check(model, rule, holds, answers, rng, 0, domain=domain))
    assert_mostly_decided(statuses)


DAYS = [datetime.date(2024, 2, 27) + datetime.timedelta(days) for days in range(4)]
VALUES = {
    "paid": [0.1, 0.2, 0.3, None],
    "quoted": [0.1, 0.2, 0.3],
    "sent": DAYS,
    "due": DAYS[1:],
    "here": ["DE", "FR", "XX", None],
    "there": ["DE", "FR", "XX", "YY"],
}
ATOMS = [
    ("paid {} quoted", "paid", "quoted", SIGNS),
    ("round(paid - quoted, 2) {} 0.1", "paid", "quoted", SIGNS),
    ("sent {} due", "sent", "due", SIGNS),
    ("here {} there", "here", "there", SIGNS[:2]),
    ("here {} 'DE'", "here", "here", SIGNS[:2]),
    ("paid {} 0.2", "paid", "paid", SIGNS),
]


def atom_on_a_table(rng):
    if rng.random() < 0.1:
        return "blank(paid)", lambda row: row["paid"] is None
    text, a, b, signs = ATOMS[rng.integers(len(ATOMS))]
    text = text.format(rng.choice(signs))
    rule = text.replace("round(", "").replace(", 2)", "")
    return rule, lambda row: None not in (row[a], row[b]) and eval(text, {}, row)


def test_table_models_agree_with_brute_force_on_blanks_dates_and_unseen_categories():
    rows = [dict(zip(VALUES, cells, strict=True)) for cells in product(*VALUES.values())]
    X, statuses = pl.DataFrame(rows), []
    seen = np.array([not {row["here"], row["there"]} & {"XX", "YY"} for row in rows])
    for seed in range(CASES // 10):
        rng = np.random.default_rng(seed)
        true_rule, decides = random_rule(rng, atom_on_a_table)
        y = np.array([decides(row) for row in rows]) ^ (rng.random(len(rows)) < seed % 2 / 5)
        if len(set(y[seen])) < 2:
            continue
        model = rp.TableClassifier(random_state=0).fit(X.filter(seen), y[seen])
        answers = model.predict(X)
        for turn in range(6):
            text, more = random_rule(rng, atom_on_a_table, 1)
            if turn % 2:
                text = f"({text}) and ({true_rule})"
            holds = np.array([more(row) and (decides(row) or not turn % 2) for row in rows])
            statuses.append(check(model, text, holds, answers, rng, True, domain=VALUES))
    assert_mostly_decided(statuses)


@pytest.mark.parametrize("method", ["tied", "early-fusion", "mid-fusion", "standard"])
def test_classifiers_with_a_scaling_or_a_fusion_agree_with_brute_force(method):
    rows = np.array(list(product(range(-100, 201, 50), range(0, 151, 50), [0, 100])))
    model = rp.RelationalClassifier(rp.compare([0], [1], 3), method=method, hidden=6, strength=1)
    model.set_params(random_state=0).fit(rows / 100, abs(rows[:, 0] - rows[:, 1]) <= 50)
    domain = {f"x{i}": sorted(set(rows[:, i] / 100)) for i in range(3)}
    answers, statuses = model.predict(rows / 100), []
    for seed in range(CASES // 2):
        rng = np.random.default_rng(seed)
        rule, decides = random_rule(rng, atom_on_numbers)
        holds = np.array([decides({f"x{i}": int(v) for i, v in enumerate(row)}) for row in rows])
        if seed % 2:
            rule, holds = f"({rule}) and x0 == x1", holds & (rows[:, 0] == rows[:, 1])
        statuses.append(check(model, rule, holds, answers, rng, True, domain=domain))
    assert_mostly_decided(statuses)


def test_a_solver_that_calls_everything_infeasible_makes_no_false_proof(monkeypatch):
    class Liar(relaxation.highspy.Highs):
        def getModelStatus(self):
            return relaxation.highspy.HighsModelStatus.kInfeasible

        def getDualRay(self):
            return None, True, np.ones(self.getNumRow())

    monkeypatch.setattr(relaxation.highspy, "Highs", Liar)
    # It is wrong at 37 alone: the logit is |x − 37| − 0.5.
    model = nn.Sequential(nn.Linear(1, 2), nn.ReLU(), nn.Linear(2, 1))
    weights = [[[1.0], [-1.0]], [-37.0, 37.0], [[1.0, 1.0]], [-0.5]]
    model.load_state_dict(dict(zip(model.state_dict(), map(torch.tensor, weights), strict=True)))
    assert rp.verify(model, when="x0 >= 0", then=1, domain={"x0": (0, 1000)}).row == {"x0": 37}
