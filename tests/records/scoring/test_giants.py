from random import Random
from string import ascii_lowercase

import polars as pl
import pytest

import relprior as rp

COPIES, OTHERS = 1500, 300


def table(seed):
    """Near-copies of one record, and then the same other records whatever the seed."""
    words, slips = Random(0), Random(seed)
    giant, *others = (
        ["".join(words.choices(ascii_lowercase, k=9)) for _ in range(6)] for _ in range(1 + OTHERS)
    )

    def mistyped(cell):
        place = slips.randrange(3 * len(cell))
        return cell[:place] + slips.choice(cell) * (place < len(cell)) + cell[place + 1 :]

    rows = [list(map(mistyped, giant)) for _ in range(COPIES)] + others
    return pl.DataFrame(rows, list("abcdef"), orient="row")


def test_an_entity_that_is_most_of_a_table_is_whole_and_takes_in_no_other():
    sizes = rp.RecordMatcher().match(table(1)).clusters["cluster_size"]
    assert sizes.to_list() == [COPIES] * COPIES + [1] * OTHERS


def test_an_entity_that_is_most_of_two_tables_is_whole_and_takes_in_no_other():
    with pytest.warns(rp.RelpriorWarning, match=f"has {COPIES**2:,} pairs"):
        matches = rp.RecordMatcher().match(table(1), table(2)).matches()
    others = matches.filter(pl.max_horizontal("left_id", "right_id") > COPIES)
    assert sorted(others.select("left_id", "right_id").rows()) == [
        (row + 1, row + 1) for row in range(COPIES, COPIES + OTHERS)
    ]
