from dataclasses import replace
from itertools import accumulate

import polars as pl
import pytest

from relprior.records.features.encoding import encode
from relprior.records.features.fields import find_fields
from relprior.records.features.values import read_values
from relprior.records.tables import Tables, tables_of


@pytest.fixture
def read():
    """Read one or two tables, given as columns by name. Return each field's kind and values."""

    def fields_of(left, right=None, *, renamings=None, kinds=None):
        tables = tables_of(pl.DataFrame(left), None if right is None else pl.DataFrame(right), "id")
        fields = find_fields(tables, renamings or {}, [], kinds)
        values = read_values(tables, fields)
        return {f.name: (f.kind, each) for f, each in zip(fields, values, strict=True)}

    return fields_of


@pytest.fixture(scope="session")
def encoded():
    """Encode any number of tables, given as frames or as columns by name."""

    def encoded_tables(*frames, kinds=None, rarities=None):
        sides = [tables_of(pl.DataFrame(frame), None, "id").left for frame in frames]
        firsts = accumulate((len(side.table) for side in sides), initial=0)
        tables = Tables(tuple(replace(s, first=n) for s, n in zip(sides, firsts, strict=False)))
        fields = find_fields(Tables(tables.sides[:2]), {}, [], kinds or {})
        values = read_values(tables, fields)
        return encode(tables, fields, values, rarities)

    return encoded_tables
