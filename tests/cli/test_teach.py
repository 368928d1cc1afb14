from pathlib import Path

import polars as pl
import pytest

INVOICES = Path(__file__).parents[2] / "examples/invoices.csv"
RULE = "--when", "paid != quoted", "--then", "flagged"
TEACH = "teach", "data.csv", "--target", "status", "-o", "model.safetensors"


@pytest.fixture(autouse=True)
def overpaid(tmp_path):
    """Write invoices that were never underpaid. The first is overpaid, and yet not flagged."""
    rows = pl.read_csv(INVOICES).filter(pl.col("paid") >= pl.col("quoted"))
    odd = rows[:1].with_columns(paid=pl.col("quoted") + 1, status=pl.lit(rows["status"].max()))
    odd.vstack(rows[1:]).write_csv(tmp_path / "data.csv")


def test_a_taught_model_is_proved_again_from_its_file_on_the_range_given(run):
    taught = run(*TEACH, *RULE, "--range", "paid=0:5000", "--ignore", "note").out
    assert "1 of your rows contradicts the rule" in taught
    assert ": 2 (lines of data.csv)" in taught
    assert "before teaching" in taught
    again = run("verify", "model.safetensors", *RULE).out
    assert again in taught
    assert "5000" in again.replace(",", "")


def test_a_rule_that_stays_refuted_exits_1_and_says_that_the_model_lacks_it(run):
    rule = "--when", "2*paid + 3*quantity > 2.1*quoted", "--then", "flagged", "--exactly"
    assert "without the guarantee" in run(*TEACH, *rule, "--max-labels", 5, status=1).out


def test_a_mistyped_rule_exits_2_and_writes_nothing(run):
    assert "payed" in run(*TEACH, "--when", "payed > 0", "--then", "flagged", status=2).err
    assert not Path("model.safetensors").exists()
