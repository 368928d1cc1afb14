import polars as pl
import pytest

import relprior as rp
from relprior.records.labels import read_labels
from relprior.records.tables import tables_of

TABLES = tables_of(pl.DataFrame({"id": ["007", "8"]}), pl.DataFrame({"ID": ["a", "b"]}), "id")


def read(*rows, names=("left_id", "right_id", "match")):
    labels = read_labels(pl.DataFrame(list(rows), names, orient="row"), TABLES)
    return dict(zip(map(tuple, labels.pairs.tolist()), labels.match.tolist(), strict=True))


def test_answers_may_be_spelled_in_many_ways_or_left_out():
    rows = ("007", "a", "Yes"), ("007", "a", "1.0"), ("8", "a", "FALSCH"), ("8", "b", "")
    assert read(*rows) == {(0, 2): True, (1, 2): False}


def test_contradictory_labels_are_dropped_with_a_warning():
    with pytest.warns(rp.RelpriorWarning, match="contradictory.*'007 with a'"):
        assert read(("007", "a", 1), ("8", "b", 1), ("007", "a", 0)) == {(1, 3): True}


def test_an_id_that_a_spreadsheet_shortened_is_found_with_a_warning():
    with pytest.warns(rp.RelpriorWarning, match="'7', which is taken to be the id '007'"):
        assert read((7, "a", True)) == {(0, 2): True}


def test_an_unknown_id_is_refused_by_name():
    with pytest.raises(rp.InputError, match="row 2, column 'right_id' holds the id 'zz'"):
        read(("8", "a", 1), ("8", "zz", 1))


def test_an_unknown_answer_is_refused():
    with pytest.raises(rp.InputError, match="holds '2'"):
        read(("8", "a", 2))


def test_a_later_format_is_refused():
    with pytest.raises(rp.InputError, match="label format '3'"):
        read(("8", "a", 1, 3), names=("left_id", "right_id", "match", "format_version"))


def test_labels_that_name_two_tables_are_read_either_way_round_but_not_within_one():
    rows = ("right", "a", "left", "8", 1), ("left", "007", "left", "8", 1)
    names = "left_table", "left_id", "right_table", "right_id", "match"
    with pytest.warns(rp.RelpriorWarning, match="1 label within one table"):
        assert read(*rows, names=names) == {(1, 2): True}


def test_the_copies_of_a_column_called_table_are_not_taken_for_names_of_tables():
    names = "left_id", "right_id", "match", "left_table", "right_table"
    assert read(("8", "a", 1, "oak", "pine"), names=names) == {(1, 2): True}
