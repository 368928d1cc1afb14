"""Tables of events, as analysts have them, give the sequences that a person would read."""

import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from relprior import InputError, RelpriorWarning
from relprior.models.sequences.event_items import spelling_of_items
from relprior.models.sequences.events import Layout, Roles, read_events, training_events
from relprior.tables.frames import as_table

pytestmark = pytest.mark.filterwarnings("error")


def table(**columns):
    return as_table(pl.DataFrame({name: list(cells) for name, cells in columns.items()}), "The log")


def trained(*, match_case=False, decimal=None, **columns):
    roles = Roles(*(name if name in columns else None for name in ("item", "who", "when")))
    return training_events(table(**columns), roles, match_case, decimal)


def later(first, **columns):
    """Read a second table as a saved model of the first one would."""
    layout = Layout.from_description(json.loads(json.dumps(first.layout.describe())))
    return read_events(table(**columns), layout, list(set(first.items)), None).sequences()


def test_interleaved_sequences_are_parted_and_their_values_go_back_to_their_rows():
    events = trained(item="abcdef", who="yxyzxy", when=[3, 2, 1, 1, 1, 2])
    assert events.sequences() == [["e", "b"], ["c", "f", "a"], ["d"]]
    assert events.by_row(events.sequences(), object).tolist() == list("abcdef")


ORDERS = {
    "whole numbers": ["1", "2", "10"],
    "signed fractions": ["-2.5", "-0.25", "1e1"],
    "decimal commas": ["1,25", "1,5", "10,0"],
    "padded": ["0009", "0010", "0100"],
    "nanoseconds": ["1700000000000000001", "1700000000000000002", "1700000000000000010"],
    "numbered codes": ["step 2", "Step 9", "step 10"],
    "dates, day first": ["13/01/2024", "02/02/2024", "01/03/2024"],
    "dates, month first": ["12/31/2023", "01/02/2024", "02/01/2024"],
    "dates in one order either way": ["01/02/2024", "01/03/2024", "01/04/2024"],
    "named months": ["9 Jan 2024", "1 Feb 2024", "3 Apr 2024"],
    "microseconds": [f"2024-02-01 09:00:00{s}" for s in ("", ".000001", ".000002")],
    "zones": ["2024-02-01T10:00:00+02:00", "2024-02-01T09:00:00Z", "2024-02-01T05:00:00.5-05:00"],
    "Apache": [
        "[30/Sep/2024:23:00:00 +0000]",
        "[01/Oct/2024:09:00:00 +0200]",
        "[01/Oct/2024:08:00:00 +0000]",
    ],
    "HAProxy": ["31/Dec/2023:23:59:59.5", "01/Jan/2024:00:00:00.25", "01/Jan/2024:00:00:00.5"],
    "syslog": ["Feb  9 22:14:15", "Feb 29 01:00:00", "Apr 1 00:00:00.123"],
    "times": ["9:05 AM", "10:00 AM", "1:00 PM"],
    "typed": [datetime(2024, 2, 1, 0, 0, 0, us, UTC) for us in (0, 1, 10)],
}


@pytest.mark.parametrize("cells", ORDERS.values(), ids=ORDERS)
def test_rows_out_of_order_are_sorted_by_what_the_order_means(cells):
    events = trained(item="cab", when=[cells[2], cells[0], cells[1]])
    assert events.sequences() == [["a", "b", "c"]]


def test_ties_keep_the_order_of_the_rows():
    when = np.random.default_rng(0).integers(5, size=500).tolist()
    expected = sorted(range(500), key=when.__getitem__)
    assert trained(item=range(500), when=when).sequences() == [expected]


def test_the_order_of_the_rows_does_not_change_the_sequences():
    log = pd.DataFrame({"item": range(200), "who": np.arange(200) % 7, "when": range(200)})
    assert trained(**log.sample(frac=1, random_state=0)).sequences() == trained(**log).sequences()


@pytest.mark.parametrize(
    ("when", "warning", "expected"),
    [
        (["1.2.10", "1.10.0", "1.2.9"], "from left to right", "cab"),
        (["23:58", "23:59", "00:01"], "pass midnight", "cab"),
        (["Jan  1 00:00:01", "Dec 31 23:59:59", "Jan  2 00:00:00"], "pass New Year", "bac"),
        (["Oct 10 00:00:01", "", "Oct  9 23:59:59"], "row 2, column 'when' is blank", "cab"),
        (["2", "1", "1"], "newest first, with 1 tie", "bca"),
    ],
)
def test_an_order_that_may_mislead_gets_a_warning(when, warning, expected):
    with pytest.warns(RelpriorWarning, match=warning):
        assert trained(item="abc", when=when).sequences() == [list(expected)]


@pytest.mark.parametrize(
    ("when", "error"),
    [
        (["first", "second", "third", "last"], "row 1, column 'when' holds 'first', which cannot"),
        (["1", "2", "soon", "4"], "row 3, column 'when' holds 'soon', which is not a finite"),
        (["01/02/2024", "02/01/2024", "03/03/2024", "04/04/2024"], "with the year first"),
        (["", "", "NA", ""], "blank in every row"),
    ],
)
def test_an_order_that_cannot_be_told_is_refused(when, error):
    with pytest.raises(InputError, match=error):
        trained(item="abcd", when=when)


def test_training_settles_the_day_and_month_of_a_later_table():
    for first, expected in (("13/01/2024", "ba"), ("01/13/2024", "ab")):
        events = trained(item="ab", when=[first, "05/05/2024"])
        assert later(events, item="ab", when=["01/02/2024", "02/01/2024"]) == [list(expected)]


def test_a_row_with_no_order_stays_beside_its_neighbour_in_its_own_sequence():
    with pytest.warns(RelpriorWarning, match=r"row 1, column 'when' is blank \(2 rows"):
        events = trained(item="abcdef", who="xxyxxx", when=[None, 5, 0, None, 1, 9])
    assert events.sequences() == [list("eabdf"), ["c"]]


def test_rows_with_no_sequence_are_one_more():
    with pytest.warns(RelpriorWarning, match=r"row 2, column 'who' is blank \(2 rows"):
        events = trained(item="abcd", who=["x", "", "x", "N/A"])
    assert events.sequences() == [["b", "d"], ["a", "c"]]


def test_a_sequence_that_is_named_only_in_its_first_row_is_refused():
    with pytest.raises(InputError, match="Name the sequence in each of its rows"):
        trained(item="abcd", who=["x", "", "y", ""])


def test_long_ids_that_a_float_would_join_are_two_sequences():
    ids = ["9007199254740992", "9007199254740993"] * 2
    assert trained(item="abcd", who=ids).sequences() == [["a", "c"], ["b", "d"]]


DAYS = ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04"]


@pytest.mark.parametrize(
    ("clock", "warning"),
    [
        ({"logged": DAYS[::-1]}, "'logged', the events of the log run newest first"),
        ({"logged": [f"Oct {day} 09:00:00" for day in (8, 10, 9, 11)]}, "going back 1 time"),
        ({"logged": [DAYS[i] for i in (0, 2, 1, 3)]}, "going back 1 time.*order='logged'"),
        ({"Time_ms": [4, 1, 2, 3]}, "'Time_ms'"),
        ({"day": DAYS[:1] * 4, "time": ["9:00", "8:00", "9:30", "9:45"]}, "'time'"),
    ],
)
def test_a_clock_that_disagrees_with_the_rows_is_named(clock, warning):
    with pytest.warns(RelpriorWarning, match=warning):
        assert trained(item="abcd", **clock).sequences() == [list("abcd")]


@pytest.mark.parametrize(
    "others",
    [
        {"who": "xxyy", "logged": DAYS[2:] + DAYS[:2]},
        {"due": DAYS[::-1], "logged": DAYS},
        {"response_time": [4, 1, 2, 3], "took": ["0:09", "0:03", "0:05", "0:01"]},
    ],
)
def test_rows_in_order_get_no_warning(others):
    assert trained(item="abcd", **others).rows.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("cells", "items"),
    [
        (["60", "60.0", "6e1", "61.5", "", "NA"], [60, 60, 60, 61.5, None, None]),
        (["0,5", "1,0", "1"], [0.5, 1, 1]),
        (["007", "7", "070", "007"], ["007", "7", "070", "007"]),
        (["60", "60", "60.0", "hold", "rest"], ["60", "60", "60", "hold", "rest"]),
        (["who", "?", "me", ".", "", "N/A", "none"], ["who", "?", "me", ".", None, None, "none"]),
    ],
)
def test_items_are_numbers_in_a_column_of_numbers_and_otherwise_text(cells, items):
    assert repr(trained(item=cells).sequences()) == repr([items])


def test_a_stray_word_among_numbers_is_an_item_and_is_named():
    with pytest.warns(RelpriorWarning, match="row 3, column 'item' holds '#REF!' among numbers"):
        assert trained(item=["1", "2", "#REF!", "4"]).sequences() == [[1, 2, "#REF!", 4]]


@pytest.mark.parametrize(
    ("first", "cells", "items"),
    [
        (["007", "120"], ["7", "120", "120.0"], ["007", "120", "120"]),
        (["A", "60"], ["60", "61"], ["60", "61"]),
        (["60", "61"], ["060", "rest", "", "61.0"], [60, "rest", None, 61]),
        (["1", "2"], ["9007199254740993", "1"], ["9007199254740993", 1]),
        (["1,5", "2"], ["1,250"], [1.25]),
        (["DE", "NA"], ["NA", "France"], ["NA", "France"]),
        (["TRUE", "FALSE"], ["1", "no"], ["TRUE", "FALSE"]),
        (["Log in", "x"], ["LOG  IN", "new"], ["Log in", "new"]),
        (["a", "b"], ["", ""], [None, None]),
    ],
)
def test_a_later_table_is_read_as_the_training_table_was(first, cells, items):
    assert repr(later(trained(item=first), item=cells)) == repr([items])


def test_letter_case_is_ignored_with_a_warning_unless_it_is_to_match():
    with pytest.warns(RelpriorWarning, match="'c' and 'C' are taken to be the same.*match_case"):
        assert trained(item="cCCd").sequences() == [list("CCCd")]
    exact = trained(item="cCCd", who="xxxX", match_case=True)
    assert later(exact, item="cCD", who="xxX") == [["D"], ["c", "C"]]


@pytest.mark.parametrize(
    ("known", "cells", "items"),
    [
        ([60, 62.5, None], ["60.0", "7", ""], [60, 7, None]),
        (["a", "A", "NA", ".", 1], ["A", "NA", ".", "1.0", ""], ["A", "NA", ".", 1, None]),
        ([True, False], ["TRUE", "false"], [True, False]),
    ],
)
def test_cells_become_the_items_of_a_model_that_was_fitted_on_lists(known, cells, items):
    layout = Layout(Roles("item"), spelling_of_items(known))
    assert repr(read_events(table(item=cells), layout, known, None).sequences()) == repr([items])


@pytest.mark.parametrize(
    ("columns", "error"),
    [
        ({"item": []}, "has no rows"),
        ({"item": "a"}, "one row, so no event follows another"),
        ({"item": "abc", "who": "xyz"}, "a different 'who' in every row"),
        ({"item": ["", "NA"]}, "'item' is blank in every row"),
    ],
)
def test_a_table_with_nothing_to_learn_is_refused(columns, error):
    with pytest.raises(InputError, match=error):
        trained(**columns)


def test_a_later_table_may_be_empty_or_have_sequences_of_one_event():
    events = trained(item="ab", who="xx", when=[1, 2])
    assert later(events, item=[], who=[], when=[]) == []
    assert later(events, item="ab", who="xy", when=[1, 1]) == [["a"], ["b"]]


def test_one_column_cannot_play_two_roles():
    with pytest.raises(InputError, match="a column each"):
        training_events(table(item="ab"), Roles("item", "Item"), False, None)


def test_the_layout_that_a_model_file_stores_still_reads_a_table():
    stored = json.loads(
        '{"item": "item", "sequence": null, "order": "when", "convention": "dmy", "spelling": '
        '{"match_case": false, "numbers": false, "convention": null, "answers": ["none"], '
        '"boolean": false, "width": 3}}'
    )
    log = table(item=["7", "None"], when=["01/02/2024", "02/01/2024"])
    events = read_events(log, Layout.from_description(stored), ["007"], None)
    assert events.sequences() == [["None", "007"]]
    with pytest.raises(ValueError, match="not described correctly"):
        Layout.from_description(stored | {"order": 3})
