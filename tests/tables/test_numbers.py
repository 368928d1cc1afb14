"""Numbers, however they are spelled."""

import pytest

from relprior.errors import InputError
from relprior.tables.numbers import to_numbers
from relprior.tables.reading import read_table


@pytest.fixture
def numbers(tmp_path):
    def numbers(*columns, separator=";", decimal=None):
        path = tmp_path / "table.csv"
        names = [*(f"c{i}" for i in range(len(columns))), "note"]
        rows = [names, *([*row, "x"] for row in zip(*columns, strict=True))]
        lines = (separator.join('"' + c.replace('"', '""') + '"' for c in row) for row in rows)
        path.write_text("\n".join(lines), encoding="utf-8")
        return to_numbers(read_table(path), range(len(columns)), decimal).T.tolist()

    return numbers


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2.5", ".5", "+3", "1e3", "007"], [1, -2.5, 0.5, 3, 1000, 7]),
        (["1,5", "-0,25", "2", "1,5E+03"], [1.5, -0.25, 2, 1500]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["0.125", "1.250"], [0.125, 1.25]),
        (["1234.567", "1.250"], [1234.567, 1.25]),
        (["1,234.5", "1,000", "12,34,567"], [1234.5, 1000, 1234567]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1.234.567", "1.000"], [1234567, 1000]),
        (["1\u202f234,5", "1\xa0000"], [1234.5, 1000]),
        (["1'234.5", "1’000"], [1234.5, 1000]),
        (["TRUE", "false", "Yes", "no", "WAHR", "FAUX"], [1, 0, 1, 0, 1, 0]),
        (["12%", "7,5 %"], [0.12, 0.075]),
        (["$1,200.50", "-$3", "$-4", "($5.00)"], [1200.5, -3, -4, -5]),
        (["4,95 €", "-1 €"], [4.95, -1]),
        (["−1.5", "(2)", "3-", "１２", "'4", '="5"'], [-1.5, -2, -3, 12, 4, 5]),
    ],
)
def test_a_column_settles_its_own_spelling(numbers, cells, values):
    assert numbers(cells) == [values]


def test_other_columns_settle_what_one_cannot(numbers):
    assert numbers(["1.250", "900"], ["0,5", "1"])[0] == [1250, 900]
    assert numbers(["1,250", "900"], ["0.5", "1"])[0] == [1250, 900]
    assert numbers(["1,250", "900"], ["0,5", "1"])[0] == [1.25, 900]


def test_a_point_is_decimal_between_commas(numbers):
    assert numbers(["1.250", "2.500"], separator=",") == [[1.25, 2.5]]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,250", 1250, 1.25), ("1.250", 1.25, 1250)])
def test_a_truly_ambiguous_column_needs_the_option(numbers, cell, point, comma):
    with pytest.raises(InputError, match=r"line 3, column 'c0' holds .* --decimal"):
        numbers(["7", cell])
    assert numbers(["7", cell], decimal="point") == [[7, point]]
    assert numbers(["7", cell], decimal="comma") == [[7, comma]]


@pytest.mark.parametrize(
    "cell",
    ["n/a", "NaN", "inf", "1e999", "#DIV/0!", "about 3", "1,2,3", "1 2", "-", "1.2.2024", "10²"],
)
def test_a_cell_that_is_no_number_is_named(numbers, cell):
    with pytest.raises(InputError, match=r"line 3, column 'c0' holds .* not a finite number"):
        numbers(["1", cell, "2"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "", "2"], "line 3, column 'c0' is empty"),
        (["1.5", "2,5", "3.5"], "line 3, column 'c0' holds '2,5', but other cells"),
        (["$5", "€5"], "mixes the currencies"),
    ],
)
def test_gaps_and_mixtures_are_refused(numbers, cells, message):
    with pytest.raises(InputError, match=message):
        numbers(cells)
