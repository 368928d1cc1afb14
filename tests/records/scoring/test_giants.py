import runpy
from pathlib import Path
from random import Random

import polars as pl
import pytest

import relprior as rp

PEOPLE = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/records/people.py"))
COPIES, OTHERS = 1500, 300


def table(seed):
    """Near-copies of one person, and then a record each of the same other people."""
    (giant, *others), rng = PEOPLE["population"](1 + OTHERS, Random(1)), Random(seed)
    rows = [
        [cell if k == 2 else PEOPLE["mistyped"](cell, rng, 0.3) for k, cell in enumerate(giant)]
        for _ in range(COPIES)
    ]
    rows += [PEOPLE["miscopied"](person, rng) for person in others]
    return pl.DataFrame(rows, PEOPLE["COLUMNS"][1:], orient="row")


def test_an_entity_that_is_most_of_a_table_is_whole_and_takes_in_no_other():
    sizes = rp.RecordMatcher().match(table(1)).clusters["cluster_size"]
    assert sizes[:COPIES].to_list() == [COPIES] * COPIES


def test_an_entity_that_is_most_of_two_tables_is_whole_and_takes_in_no_other():
    with pytest.warns(rp.RelpriorWarning, match=f"has {COPIES**2:,} pairs"):
        matches = rp.RecordMatcher().match(table(1), table(2)).matches()
    others = matches.filter(pl.max_horizontal("left_id", "right_id") > COPIES)
    assert (others["left_id"] == others["right_id"]).sum() > 0.97 * max(OTHERS, len(others))
