import polars as pl
import pytest

from relprior.records.features.fields import find_fields
from relprior.records.features.values import read_values
from relprior.records.tables import tables_of


@pytest.fixture
def read():
    """Read one or two tables, given as columns by name. Return each field's kind and values."""

    def fields_of(left, right=None, *, renamings=None, kinds=None):
        tables = tables_of(pl.DataFrame(left), None if right is None else pl.DataFrame(right), "id")
        fields = find_fields(tables, renamings or {}, [], kinds)
        values = read_values(tables, fields)
        return {f.name: (f.kind, each) for f, each in zip(fields, values, strict=True)}

    return fields_of
