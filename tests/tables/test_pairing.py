"""Which columns `fit` compares, and when it asks."""

import pandas as pd
import polars as pl
import pytest

import relprior as rp
from relprior.errors import InputError
from relprior.tables.pairing import PairingError, pair_columns
from relprior.tables.reading import read_table


@pytest.fixture
def pairs(tmp_path):
    def pairs(header, left=None, right=None):
        names = header.split(",")

        def cell(name, row):
            return "words" if "note" in name else str(row if name == "count" else row % 3)

        body = "".join(",".join(cell(n, row) for n in names) + ",c\n" for row in range(6))
        (path := tmp_path / "table.csv").write_text(f"{header},class\n{body}")
        table = read_table(path)
        sides = pair_columns(table, table.find("class"), left, right)
        return " ".join(f"{table.names[i]}={table.names[j]}" for i, j in zip(*sides, strict=True))

    return pairs


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("p,q,r,s", "p=r q=s"),
        ("x0,x1,x2,x3,x4,x5", "x0=x3 x1=x4 x2=x5"),
        ("0,1,2,3", "0=2 1=3"),
        ("x1,y1,x2,y2", "x1=x2 y1=y2"),
        ("a1,b1,a2,b2", "a1=b1 a2=b2"),
        ("b_y,a_x,b_x,a_y", "a_x=b_x a_y=b_y"),
        ("a10,a2,a1,b1,b2,b10", "a1=b1 a2=b2 a10=b10"),
        ("sizeNew,sizeOld,costNew,costOld", "costOld=costNew sizeOld=sizeNew"),
        ("cost,cost_2,size,size_2", "cost=cost_2 size=size_2"),
        (",a_x,b_x,note", "a_x=b_x"),
        ("Unnamed: 0,p,q", "p=q"),
        ("a_x,a_note,b_x,b_note", "a_note=b_note a_x=b_x"),
    ],
)
def test_columns_pair_by_name_or_else_by_halves(pairs, header, expected):
    assert pairs(header) == expected


@pytest.mark.parametrize(
    ("header", "doubt"),
    [
        ("ID,u_x,u_y,v_x,v_y", r"'ID' looks like an id.* --left 'u_\*' --right 'v_\*'"),
        ("orderId,p,q,r", "'orderId' looks like an id"),
        ("a_id,a_x,b_id,b_x", "'a_id' looks like an id"),
        ("count,p,q,r", "'count' looks like a row number"),
        ("a_x,a_y,b_x,b_y,year,age", "'year', 'age'"),
        ("a_x,a_y,b_x,b_z", "'a_y', 'b_z'"),
        ("p,q,r", "no two halves"),
        ("p,q,r,note", "'note'"),
    ],
)
def test_doubt_asks_for_left_and_right(pairs, header, doubt):
    with pytest.raises(InputError, match=doubt) as error:
        pairs(header)
    assert "--left" in str(error.value)


def test_patterns_pair_by_name_and_lists_as_typed(pairs):
    assert pairs("id,A X,A Y,b_y,b_x", "b_*", "a_*") == "b_x=A X b_y=A Y"
    assert pairs("id,a_x,a_y,b_y,b_x", "a_x, a_y", "B_Y,b_x") == "a_x=b_y a_y=b_x"


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        ("a_*", None, "go together"),
        ("a_*", "z*", r"matches 'z\*'"),
        ("a_*", "b_x", "one partner"),
        ("a_*", "*_x", "'a_x' twice"),
        ("a_x", "class", "is the target"),
    ],
)
def test_sides_that_do_not_pair_are_refused(pairs, left, right, message):
    with pytest.raises(InputError, match=message):
        pairs("a_x,a_y,b_x,b_y", left, right)


def test_names_that_end_in_a_unit_are_paired_by_the_word_before_it(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("qty old (pcs),qty new (pcs),cost old (EUR),cost new (EUR),y\n1,2,3,4,a\n")
    assert pair_columns(read_table(path), 4, None, None) == ([2, 0], [3, 1])


def test_halves_are_in_doubt_if_neighbouring_columns_agree_instead(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("ordered,delivered,quoted,billed,y\n1,1,7,7,a\n3,2,9,9,b\n")
    with pytest.raises(InputError, match="--left ordered,quoted --right delivered,billed"):
        pair_columns(read_table(path), 4, None, None)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frames_columns_are_paired_under_their_own_labels(frame):
    cells = {" new size": [1, 2], "old cost": [3, 4], "new cost": [3, 5], "old size": [1, 1]}
    table = frame({**cells, "note": ["ok", "late"], "y": [1, 0]})
    expected = ["old cost", "old size"], ["new cost", " new size"]
    assert rp.compared_columns(table, "y") == expected
    assert rp.compared_columns(table, left="new*", right="old*") == expected[::-1]


def test_a_pandas_index_is_no_column_and_numbered_columns_keep_their_numbers():
    table = pd.DataFrame([[1, 2, 1, 2, 0], [3, 4, 3, 5, 1]]).rename_axis("id")
    assert rp.compared_columns(table, 4) == ([0, 1], [2, 3])


@pytest.mark.parametrize(
    ("cells", "message"),
    [({"p": [1], "q": [2], "r": [3]}, "no two halves"), ({"a_x": ["u"], "b_x": ["v"]}, "is text")],
)
def test_doubt_and_text_raise_an_error_of_their_own(cells, message):
    with pytest.raises(PairingError, match=message):
        rp.compared_columns(pl.DataFrame(cells))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (1, {"left": "p"}, "go together"),
        (1, {"left": ["p"], "right": ["q"]}, "must be text"),
        (1, {"target": "y"}, "no column 'y'"),
        (0, {}, "no rows"),
    ],
)
def test_a_mistake_in_the_arguments_is_not_taken_for_doubt(rows, options, message):
    with pytest.raises(InputError, match=message) as error:
        rp.compared_columns(pl.DataFrame({"p": [1], "q": [2]}).head(rows), **options)
    assert not isinstance(error.value, PairingError)
