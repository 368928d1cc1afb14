import pickle
from pathlib import Path

import polars as pl
import pytest

PICKLED = Path(__file__).parents[2] / "fixtures/pickled-1"


@pytest.fixture
def pickled():
    """A matcher that the first release pickled, its table, and what that release decided."""
    matcher = pickle.loads((PICKLED / "matcher.pickle").read_bytes())
    table = pl.read_csv(PICKLED / "matcher-table.csv", infer_schema=False)
    return matcher, table, pl.read_csv(PICKLED / "matcher-pairs.csv")
