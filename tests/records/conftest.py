import runpy
from pathlib import Path
from random import Random

import polars as pl
import pytest

import relprior as rp
from relprior.records.features.fields import find_fields
from relprior.records.model import prepare
from relprior.records.tables import tables_of

PEOPLE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/records/people.py"))


@pytest.fixture(scope="session")
def two_tables():
    """Generated people. Records with the same id are the same person."""
    return PEOPLE["two_tables"]


@pytest.fixture(scope="session")
def one_table():
    """Generate 1 to 7 records for each of so many people. Return them and each one's person."""
    return lambda count: PEOPLE["one_table"](count, Random(0))


@pytest.fixture(scope="session")
def people(two_tables):
    return two_tables(120)


@pytest.fixture(scope="session")
def grader_of():
    """Prepare one or two tables, given as frames or as columns by name."""

    def prepared(left, right=None, *, kinds=None):
        tables = tables_of(pl.DataFrame(left), None if right is None else pl.DataFrame(right), "id")
        return prepare(tables, find_fields(tables, {}, [], kinds))

    return prepared


@pytest.fixture
def probabilities(people):
    """Add pairs of records to the tables, and return the probability of each pair."""

    def scored(*pairs, column="probability"):
        ids = [f"x{i}" for i in range(len(pairs))]
        left, right = (
            pl.concat(
                [table, pl.DataFrame(list(rows)).with_columns(id=pl.Series(ids))], how="diagonal"
            )
            for table, rows in zip(people, zip(*pairs, strict=True), strict=True)
        )
        asked = pl.DataFrame({"left_id": ids, "right_id": ids})
        matcher = rp.RecordMatcher().fit(left, right)
        return matcher.predict(left, right, asked, details=True)[column].to_list()

    return scored
