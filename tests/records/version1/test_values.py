import polars as pl
import pytest

import relprior as rp
from relprior.records.features.columns import Column
from relprior.records.version1.values import canonical
from relprior.tables.table import Origin


def columns(left, right, name="x"):
    return [Column(name, pl.Series(cells), Origin("table")) for cells in (left, right)]


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        ("date", ["2020-03-04", "1999-12-31"], ["4 March 2020", "Dec 31st, 1999"]),
        ("date", ["2020-03-04", "1999-12-31"], ["04.03.2020", "31.12.99"]),
        ("date", ["2020-03-04", "1999-12-31"], ["3/4/2020 0:00", "12/31/1999 0:00"]),
        ("date", ["2020-03-04", "1999-01-02"], ["03/04/2020", "01/02/1999"]),
        ("date", ["2020-03-04", "1999-01-02"], ["04/03/2020", "02/01/1999"]),
        ("date", ["2020-03-04T10:00:00Z", "1999-12-31"], ["43894", "36525"]),
        ("date", ["20200304", "19991231"], ["2020年3月4日", "31. Dezember 1999"]),
        ("number", ["1234.5", "7"], ["1.234,50 €", "7,00 €"]),
        ("number", ["1234", "2500"], ["1,234", "2,500"]),
        ("number", ["1.234", "2.5"], ["1,234", "2,500"]),
        ("number", ["12000", "35000"], ["12,000.00", "35,000.00"]),
        ("code", ["020 7946 0018", "020 7946 0991"], ["(020) 7946-0018", "02079460991"]),
        ("date", ["2020-03-04 13:05:59", "2020-03-04 09:00"], ["4/3/20 1:05 PM", "4/3/20 9:00 AM"]),
        ("number", ["51.507351", "51.508112"], ["51.5074", "51.5081"]),
        ("code", ["020 7946 0018", "212-555-0100"], ["+44 20 7946 0018", "+1 (212) 555 0100"]),
        ("code", ["SW1A 1AA", "M1 1AE"], ["sw1a1aa", "m11ae"]),
        ("code", ["02134", "90210"], ["02134", "90210.0"]),
    ],
)
def test_two_spellings_of_one_value_become_one(kind, left, right):
    a, b, c, d = canonical(kind, columns(left, right))
    assert a == c != b == d


def test_a_column_of_numbers_keeps_the_cells_that_are_not():
    both = columns([*"12345", "A8X", "null"], [*"12345", "a8x"])
    assert canonical("number", both).to_list() == [*"12345", "a8x", "", *"12345", "a8x"]


def test_long_codes_keep_every_digit():
    both = columns(["12345678901234567890"], ["12345678901234567891"])
    assert canonical("code", both).n_unique() == 2


def test_a_number_that_neither_table_explains_gets_a_warning():
    with pytest.warns(rp.RelpriorWarning, match="'1,234' has a decimal mark"):
        canonical("number", columns(["1,234"], ["7"]))
