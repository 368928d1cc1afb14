import numpy as np
import pytest

LEFT = {"title": ["red fox", "", "Red  Fox", "blue fox"], "colour": ["x", "y", "x", "y"]}
RIGHT = {"title": ["red fox", "owl"], "colour": ["x", ""]}


def test_codes_number_the_sorted_values_and_a_blank_is_minus_one(encoded):
    colours, titles = encoded(LEFT, RIGHT).codes.T.tolist()
    assert titles == [2, -1, 2, 0, 2, 1]
    assert colours == [0, 1, 0, 1, 0, -1]


def test_a_copy_has_its_original_in_its_own_table_and_its_content_in_any(encoded):
    found = encoded(LEFT, RIGHT)
    assert found.original.tolist() == [0, 1, 0, 3, 4, 5]
    assert found.content.tolist() == [1, 2, 1, 3, 1, 0]


def test_rarity_is_counted_on_the_distinct_records_of_each_table(encoded):
    found = encoded(LEFT, RIGHT)
    words = found.blocks[found.first_blocks[1]]
    red, fox, blue, owl = 1 - np.log([2, 3, 1, 1]) / np.log(5 + 1)
    expected = [red**2 + fox**2, 0, red**2 + fox**2, blue**2 + fox**2, red**2 + fox**2, owl**2]
    assert words.totals[words.codes] == pytest.approx(expected)


def test_given_rarities_weigh_a_few_records_as_the_whole_tables_did(encoded, people):
    whole = encoded(*people)
    few = encoded(*(table.head(30) for table in people), rarities=whole.rarities())
    rows = np.r_[:30, 120:150]
    assert few.cells
    for own, known in zip(few.blocks + few.cells, whole.blocks + whole.cells, strict=True):
        assert own.totals[own.codes] == pytest.approx(known.totals[known.codes[rows]])
