import pytest

import relprior as rp
from relprior.errors import InputError
from relprior.study.own.column_relations import relation_among

COLUMNS = ("a_x", "a_y", "b_y", "b_x", "start (s)", "end+")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Equality", rp.equality(3)),
        ("slots(3, 2)", rp.slots(3, 2)),
        ("compare([0, 1], [3, 2], 6)", rp.compare([0, 1], [3, 2], 6)),
        ("compare(a_*, b_*)", rp.compare([0, 1], [3, 2], 6)),
        ("compare([a_x, a_y], [b_y, b_x], tolerance=0.5)", rp.compare([0, 1], [2, 3], 6, 0.5)),
        ("order(`start (s)`, `end+`) + reversal", rp.order([4], [5], 6) + rp.reversal(3)),
    ],
)
def test_the_notation_gives_the_relation_that_python_would(text, expected):
    assert relation_among(COLUMNS, text)[1] == expected


def test_relations_whose_names_are_abridged_alike_are_written_apart():
    columns, orders = list("abcdefghijklmn"), ([0, 1, 2, 3, 4, 5, 6], [0, 1, 3, 2, 4, 5, 6])
    assert len({str(rp.permutation(order)) for order in orders}) == 1
    assert len({relation_among(columns, rp.permutation(order))[0] for order in orders}) == 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("equality(4)", "reads 8 features, but there are 6"),
        (rp.equality(2), "reads 4 features, but there are 6"),
        ("compare(a_x, c_x)", "no column 'c_x'"),
        ("compare(a_*, b_x)", "left has 2 positions and right has 1"),
        ("__import__('os')", "relation must be"),
        ("compare(" + "[a, " * 2000, "relation must be"),
        (3, "relation must be"),
    ],
    ids=range(7),
)
def test_a_relation_that_does_not_fit_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        relation_among(COLUMNS, given)
