"""Exported queries against brute force, read by ONNX Runtime and a small reader of VNN-LIB."""

import csv
import itertools
import operator
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest
import torch
from torch import nn

import relprior as rp
from relprior.cli import main
from relprior.models.subjects import Asked
from relprior.models.table.conditions import Condition
from relprior.models.table.measures import Blank, Calendar, EqualPairs, Linear, Occurrences, Spread
from relprior.models.table.network.ensemble import Ensemble
from relprior.models.table.units import Answer, Flags, Ramps
from relprior.models.vnnlib.files import write_claim
from relprior.network import Layer
from relprior.proof.domain import Domain, numeric_encoder

BITS = np.array(list(itertools.product([0, 1], repeat=6)))
GRID = {"x0": (-2, 2), "x1": (-0.5, 1.5, 0.25), "x2": [0, 3, 4]}
ROWS = np.array(list(itertools.product(range(-2, 3), np.arange(-2, 7) / 4, [0, 3, 4])))
RULES = {
    "x0 != x1": lambda a, b, c: a != b,
    "x0 < x1 and x2 != 3": lambda a, b, c: a < b and c != 3,
    "abs(x0 - 2 * x1) <= 0.6 or x2 in [0, 4]": lambda a, b, c: abs(a - 2 * b) <= 0.6 or c != 3,
    "not (x0 + x1 == x2 or x1 > 0.3)": lambda a, b, c: not (a + b == c or b > 0.3),
    "abs(abs(x0) - x2) > 1 and x1 >= -0.25": lambda a, b, c: abs(abs(a) - c) > 1 and b >= -0.25,
}


def solves(folder, X):
    """Say of each point whether it meets every assertion of some case."""
    instances = list(csv.reader((folder / "instances.csv").read_text().splitlines()))
    session = onnxruntime.InferenceSession(folder / instances[0][0])
    dtype = np.float32 if "float" in session.get_inputs()[0].type else np.float64
    Y = np.vstack([session.run(None, {"X": x[None].astype(dtype)})[0] for x in X])
    values = {f"{name}_{i}": a for name, A in (("X", X), ("Y", Y)) for i, a in enumerate(A.T)}
    found = np.zeros(len(X), bool)
    for _, case, _ in instances:
        declared, meets = set(), np.ones(len(X), bool)
        for line in re.findall(r"^[^;\n].*", (folder / case).read_text(), re.MULTILINE):
            if match := re.fullmatch(r"\(declare-const (\w+) Real\)", line):
                declared.add(match[1])
                continue
            sign, a, b = re.fullmatch(
                r"\(assert \(([<>])= (\w+) (Y_\d+|[-.\d]+)\)\)", line
            ).groups()
            holds = operator.le if sign == "<" else operator.ge
            meets &= holds(values[a], values[b] if b in values else float(b))
        assert declared == set(values)
        found |= meets
    return found


def module(seed, inputs=3, outputs=3):
    """Return a random network whose outputs are centred on ROWS or BITS, so that each wins."""
    torch.manual_seed(seed)
    hidden = [nn.Linear(inputs, 6), nn.ReLU(), nn.Linear(6, 5), nn.LeakyReLU(0.5)]
    model = nn.Sequential(*hidden, nn.Linear(5, outputs)).requires_grad_(False)
    model[-1].bias -= model(torch.tensor(ROWS if inputs == 3 else BITS).float()).mean(0)
    return model


@pytest.mark.parametrize("exactly", [False, True])
@pytest.mark.parametrize(("seed", "rule"), list(enumerate(RULES)))
def test_the_solutions_on_the_grid_are_just_the_rows_that_break_the_claim(
    seed, rule, exactly, tmp_path
):
    model = module(seed)
    rp.verify(model, when=rule, then=1, exactly=exactly, domain=GRID, vnnlib=tmp_path)
    meets = np.array([RULES[rule](*row) for row in ROWS])
    says = model(torch.tensor(ROWS).float()).argmax(1).numpy() == 1
    broken = meets != says if exactly else meets & ~says
    assert 0 < broken.sum() < len(ROWS)
    assert (solves(tmp_path, ROWS) == broken).all()


def test_only_a_column_that_the_readme_calls_loose_may_leave_its_values(tmp_path):
    rp.verify(module(0), when="x0 >= -2", then=1, domain=GRID, vnnlib=tmp_path)
    moved = [solves(tmp_path, ROWS + 0.1 * step).any() for step in np.eye(3)]
    assert moved == [False, True, False]
    assert re.findall(r"X_\d(?=.*\(loose\))", (tmp_path / "README.txt").read_text()) == ["X_1"]


def test_a_strict_comparison_of_reals_keeps_every_row_that_meets_it(tmp_path):
    model = nn.Sequential(nn.Linear(2, 1)).requires_grad_(False)
    model[0].weight.zero_()
    model[0].bias.fill_(-1)
    rp.verify(model, when="x0 < x1", then=1, domain={0: (0.0, 1.0), 1: (0.0, 1.0)}, vnnlib=tmp_path)
    assert solves(tmp_path, np.array([[0.5, 0.50001], [0.50001, 0.5]])).tolist() == [True, False]


@pytest.mark.parametrize(("outputs", "positive"), [(1, 0), (1, 1), (3, 2)])
def test_without_a_rule_the_solutions_are_the_bits_on_which_a_module_is_wrong(
    outputs, positive, tmp_path
):
    model, relation = module(1, 6, outputs), rp.reversal(3)
    rp.verify(model, relation, positive=positive, vnnlib=tmp_path)
    logits = model(torch.tensor(BITS).float()).numpy()
    answers = logits.argmax(1) if outputs > 1 else logits[:, 0] > 0
    wrong = (answers == positive) != relation.holds(BITS)
    assert 0 < wrong.sum() < len(BITS)
    assert (solves(tmp_path, BITS) == wrong).all()
    assert not solves(tmp_path, BITS * 0.9 + 0.05).any()


@pytest.mark.parametrize("method", ["tied", "early-fusion", "mid-fusion"])
def test_a_classifier_keeps_its_scaling_and_its_fusion(method, tmp_path):
    X = np.array(list(itertools.product(range(-20, -8), repeat=2)))
    classifier = rp.RelationalClassifier(method=method, strength=0.01, random_state=0)
    classifier.fit(X, abs(X[:, 0] - X[:, 1]) < 4)
    rp.verify(classifier, when="x0 - x1 > 1", then=False, exactly=True, vnnlib=tmp_path)
    broken = (X[:, 0] - X[:, 1] > 1) == classifier.predict(X)
    assert 0 < broken.sum() < len(X)
    assert (solves(tmp_path, X) == broken).all()
    operators = {node.op_type for node in onnx.load(tmp_path / "network.onnx").graph.node}
    assert operators == {"Gemm", "Relu"}


def table(*groups, step=1):
    """Return a random ensemble of two depths, every row of a domain, and a claim on that."""
    rng, width = np.random.default_rng(0), sum(group.width for group in groups)
    members = tuple(
        tuple(Layer(rng.normal(size=(m, n)), np.zeros(m)) for n, m in itertools.pairwise(sizes))
        for sizes in ((width, 2), (width, 4, 2))
    )
    V = np.array(list(itertools.product([-1, 0, 1, 2, np.nan], [0, 1, 2, np.nan], range(10)))).T
    domain = Domain.of(numeric_encoder("abc"), V)
    domain = replace(domain, spans=(*domain.spans[:2], replace(domain.spans[2], step=step)))
    claim = Asked("not (a == b) and (c > 2 or blank(a))", 1, True, None).claim(np.arange(2), domain)
    return Ensemble(groups, members), V, claim


def test_every_kind_of_a_table_model_s_units_is_written_with_its_blanks(tmp_path):
    ensemble, V, claim = table(
        *(Answer(Condition(Linear((0,), (1,)), sign, 0)) for sign in ("==", "<", ">")),
        Answer(Condition(Linear((2,), (0,), absolute=True, base=0), "<=", 1.5)),
        Answer(Condition(Spread((0, 1, 2)), ">=", 2.5)),
        Answer(Condition(Blank((1,)), "!=", 0)),
        Flags(EqualPairs((0, 1, 2)), (0, 1)),
        Flags(Occurrences((0, 1, 2), 2), (1, 2)),
        Ramps(Linear((2,), (1,)), (-1.5, 2.0, 7.0), fill=3.0),
    )
    write_claim(tmp_path, ensemble, claim, 60)
    a, b, c = V
    broken = (~(a == b) & ((c > 2) | np.isnan(a))) != (ensemble.logits(V).argmax(1) == 1)
    assert 0 < broken.sum() < len(broken)
    for filler in (0, 2):
        X = np.vstack([np.nan_to_num(V, nan=filler), np.isnan(V[:2])]).T
        assert (solves(tmp_path, X) == broken).all()


@pytest.mark.parametrize(
    ("group", "cause"),
    [
        (Flags(Calendar((0,), "weekday"), (0,)), "the weekday of"),
        (Ramps(Linear((0,), (1,), base=1), (0.0, 1.0), 0.0), "a quotient of"),
        (Answer(Condition(Linear((2,)), ">", 1)), "real values of.*Give a grid"),
    ],
)
def test_a_unit_that_relus_cannot_compute_is_refused(group, cause, tmp_path):
    ensemble, _, claim = table(group, step=None)
    with pytest.raises(rp.InputError, match=cause):
        write_claim(tmp_path / "query", ensemble, claim, 60)
    assert not (tmp_path / "query").exists()


def test_the_command_exports_a_table_model_whose_counterexample_solves_the_query(tmp_path):
    rows = pl.read_csv(Path(__file__).parents[2] / "examples/invoices.csv")
    X = rows.select("paid", pl.col("quoted").alias("quoted\n(assert false)"))
    flagged = np.where(rows["paid"] != rows["quoted"], "flagged", "ok")
    rp.TableClassifier(random_state=0).fit(X, flagged).save(tmp_path / "model")
    options = ["--when", "paid > 100", "--then", "flagged", "--vnnlib", str(tmp_path / "query")]
    assert main(["verify", str(tmp_path / "model"), *options]) == 1
    points = np.array([[100.25, 100.25], [100.25, 100.5], [100, 100]])
    assert solves(tmp_path / "query", points).tolist() == [True, False, False]
    assert "X_1: 'quoted\\n(assert false)'" in (tmp_path / "query/README.txt").read_text()


def test_a_rule_of_too_many_cases_is_refused(tmp_path):
    rule = " and ".join(f"x{2 * i} != x{2 * i + 1}" for i in range(40))
    with pytest.raises(rp.InputError, match="more than 2,000 cases"):
        rp.verify(nn.Linear(80, 2), when=rule, then=0, vnnlib=tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["", "notes", "notes/query"])
def test_a_place_that_is_in_use_is_refused_and_kept(name, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(rp.InputError, match=r"not an empty folder|Cannot make"):
        rp.verify(module(0), when="x0 == 1", then=0, vnnlib=tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_model_of_words_is_refused(tmp_path):
    model = Path(__file__).parents[1] / "fixtures/words-1.safetensors"
    with pytest.raises(rp.InputError, match="words cannot be written as VNN-LIB"):
        rp.verify(model, when="first == third", then="ABA", vnnlib=tmp_path)
