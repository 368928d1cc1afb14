import datetime
import re
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import relprior as rp
from relprior.models.table.conditions import Condition
from relprior.models.table.findings.rule import statement
from relprior.models.table.findings.rule.cases import Outcome, possible_cases
from relprior.models.table.findings.rule.formulas import Phrase, as_set, short_formula
from relprior.models.table.measures import Linear
from relprior.proof.deadline import Deadline
from relprior.proof.domain import Domain
from relprior.proof.rule.tree import IsBlank, Not

PROVED = "Its rule, proved for every row within the training ranges:"
ROBOTS = np.array(list(product(*(range(1, n + 1) for n in (3, 3, 2, 3, 4, 2)))))
MONKS = pl.DataFrame(ROBOTS, [f"a{i}" for i in range(1, 7)], orient="row")
A, B, C, D = np.random.default_rng(0).integers(0, 9, (4, 600))
TABLE = pl.DataFrame({"a": A, "b": B, "c": C, "d": D})


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy machine must not change a verdict."""
    monkeypatch.setattr(statement, "SECONDS", 60)


def fit(X, y):
    return rp.TableClassifier(random_state=0).fit(X, y)


def formulas(classifier):
    return dict(re.findall(r"^  '(.*)' exactly when (.*)$", classifier.summary(), re.MULTILINE))


def assert_pastes_into_verify(classifier):
    assert PROVED in classifier.summary()
    for label, formula in formulas(classifier).items():
        assert rp.verify(classifier, when=formula, then=label, exactly=True).status == "proved"


def test_the_invoices_rule_is_stated_also_by_the_loaded_model_and_the_page(tmp_path):
    invoices = pl.read_csv(Path(__file__).parents[3] / "examples" / "invoices.csv")
    X, y = invoices.drop("status"), invoices["status"]
    classifier = fit(X, y)
    rule = "quoted != paid or delivered > promised or billing_country != shipping_country"
    assert set(formulas(classifier)["flagged"].split(" or ")) == set(rule.split(" or "))
    assert classifier.summary().endswith("\n  'ok' otherwise")
    assert_pastes_into_verify(classifier)
    classifier.save(tmp_path / "model")
    assert rp.load(tmp_path / "model").summary() == classifier.summary()
    classifier.save_report(tmp_path / "page.html", X, y)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert formulas(classifier)["flagged"].replace(">", "&gt;") in page


def test_monk_1_is_the_published_rule():
    a1, a2, _, _, a5, _ = ROBOTS.T
    classifier = fit(MONKS, np.where((a1 == a2) | (a5 == 1), "yes", "no"))
    assert set(formulas(classifier)["yes"].split(" or ")) == {"a1 == a2", "a5 == 1"}
    assert_pastes_into_verify(classifier)


def test_monk_2_is_the_published_rule_and_is_proved_though_it_counts():
    assert fit(MONKS, (ROBOTS == 1).sum(axis=1) == 2).summary().splitlines()[-3:] == [
        PROVED,
        "  class True exactly when exactly 2 of a1, a2, a3, a4, a5, a6 are 1",
        "  class False otherwise",
    ]


def test_each_class_but_one_has_its_formula():
    classifier = fit(TABLE, np.select([A == B, C > D], ["same", "more"], "rest"))
    parts = {label: set(text.split(" and ")) for label, text in formulas(classifier).items()}
    assert parts == {"same": {"a == b"}, "more": {"a != b", "c > d"}}
    assert_pastes_into_verify(classifier)


@pytest.mark.parametrize("on_a_blank", [False, True])
def test_a_blank_is_on_the_side_that_the_model_puts_it(on_a_blank):
    a = np.where(np.arange(600) % 5, A, np.nan)
    y = np.where(np.where(np.isnan(a), on_a_blank, a > B) | (C == D), "yes", "no")
    classifier = fit(TABLE.with_columns(a=a), y)
    ((label, formula),) = formulas(classifier).items()
    columns = {"a": a, "b": B, "c": C, "d": D}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert [eval(formula, {"blank": np.isnan}, row) for row in rows] == list(y == label)
    assert_pastes_into_verify(classifier)


DATES = np.datetime64("2024-01-01") + 30 * C
DUE = np.rint(10 ** np.random.default_rng(1).uniform(3, 6, 600))
KINDS = {
    "a span of days": ({"sent": DATES, "arrived": DATES + A}, A > 3),
    "a date": ({"sent": DATES}, C > 4),
    "a time": ({"at": [datetime.time(8 + c, 30) for c in C]}, C > 4),
    "a moment": ({"at": DATES.astype("datetime64[ms]") + 1_234_567 * A}, C > 4),
    "a quoted category": ({"shop": np.array(["Jo's", 'the "Inn"', "Öl"])[A % 3]}, A % 3 == 0),
    "a boolean": ({"paid": A > 4, "b": B}, (A > 4) & (B > 2)),
    "awkward names": ({"Net Price": A, "in": B}, A > B),
    "a sum of cents": ({"x": A / 100, "y": B / 10, "z": (A + 10 * B + (C > 4)) / 100}, C > 4),
    "a real threshold": ({"x": np.sqrt(A + 2) / 7}, A > 4),
    "a proportion": ({"due": DUE, "paid": DUE + DUE * (A - 4) // 50}, abs(A - 4) > 2),
    "a blank": ({"x": np.where(A > 5, np.nan, B)}, A > 5),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_formula_about_any_kind_of_column_pastes_into_verify(kind):
    columns, y = KINDS[kind]
    classifier = fit(pl.DataFrame(columns), np.where(y, "yes", "no"))
    assert formulas(classifier)
    assert_pastes_into_verify(classifier)


def test_a_formula_that_the_prover_refutes_is_not_shown(monkeypatch):
    monkeypatch.setattr(statement, "spell_condition", lambda encoder, condition: "a >= b")
    assert "Its rule" not in fit(TABLE, A == B).summary()


def test_without_time_for_a_proof_the_rule_is_not_called_proved(monkeypatch):
    monkeypatch.setattr(statement, "SECONDS", 0)
    assert "Its rule, not proved:\n  class True exactly when a == b" in fit(TABLE, A == B).summary()


def test_the_proof_is_run_once(monkeypatch):
    classifier = fit(TABLE, A == B)
    first = classifier.summary()
    monkeypatch.setattr(statement, "SECONDS", 0)
    assert PROVED in first
    assert classifier.summary() == first


def test_without_a_short_rule_a_comparison_says_which_class_it_speaks_for(monkeypatch):
    monkeypatch.setattr(statement, "MOST_PHRASES", 1)
    text = fit(TABLE, np.where((A == B) | (C > D), "bad", "good")).summary()
    assert "Its rule" not in text
    assert "a == b  (speaks for 'bad')" in text
    assert "c > d  (speaks for 'bad')" in text or "d >= c  (speaks for 'good')" in text


def test_a_comparison_that_cuts_both_ways_speaks_for_no_class(monkeypatch):
    monkeypatch.setattr(statement, "MOST_PHRASES", 1)
    text = fit(TABLE, (A > B) ^ (C > D)).summary()
    assert text.startswith("Found 2 comparisons")
    assert "speaks for" not in text


def test_the_possible_cases_are_those_of_brute_force_even_if_no_random_row_shows_them():
    V = np.array(list(product([0, 1, 2, np.nan], [0, 1, 2], [0, 1, 2], [0, 1, 2]))).T
    conditions = [
        Condition(Linear((0,), (1,)), "<", 0),
        Condition(Linear((3,)), "==", 1),
        Condition(Linear((1,), (2,)), "<", 0),
        Condition(Linear((0,), (2,)), "==", 0),
    ]
    outcomes = [
        np.select([c(V), c.opposite(V)], [Outcome.YES, Outcome.NO], Outcome.BLANK)
        for c in conditions
    ]
    domain = Domain.of_features("abcd", V.T)
    cases = possible_cases(conditions, domain, V[:, :1], Deadline(60))
    assert sorted(cases.tolist()) == np.unique(outcomes, axis=1).T.tolist()


def phrases_of(bits):
    return [
        Phrase(f"{word}{name}", rule, as_set(bits[i] == value), 1)
        for i, name in enumerate("abcd")
        for word, value, rule in (("", True, IsBlank(i)), ("not ", False, Not(IsBlank(i))))
    ]


BITS = np.array(list(product([False, True], repeat=4))).T


@pytest.mark.parametrize(
    "text", ["a or (b and not c)", "(a or b) and (c or d)", "a and b and c and d", "not b"]
)
def test_a_formula_that_is_as_short_as_can_be_is_found_again(text):
    true = np.array([eval(text, dict(zip("abcd", row, strict=True))) for row in BITS.T])
    assert str(short_formula(phrases_of(BITS), as_set(true), as_set(~true), 16)) == text


@pytest.mark.parametrize("seed", range(30))
def test_a_formula_and_its_text_are_right_in_every_listed_case(seed):
    rng = np.random.default_rng(seed)
    bits, true = BITS[:, rng.permutation(16)[:11]], rng.permutation(11) < rng.integers(1, 11)
    formula = short_formula(phrases_of(bits), as_set(true), as_set(~true), 64)
    assert formula.rule(np.where(bits, np.nan, 0)).tolist() == true.tolist()
    rows = (dict(zip("abcd", row, strict=True)) for row in bits.T)
    assert [eval(str(formula), row) for row in rows] == true.tolist()
