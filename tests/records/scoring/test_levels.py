import numpy as np
import pytest

from relprior.records.scoring.levels import BLANK, CONTAINED, EQUAL, HALF, MEASURES, NEARER


@pytest.fixture
def against_first(grader_of):
    """Grade the first cell of a column against each other one. Return the levels by role."""

    def graded(cells, kind):
        rows = [f"row {chr(97 + i)}" for i in range(len(cells))]
        grader = grader_of({"x": cells, "y": rows}, kinds={"x": kind, "y": "text"})
        pairs = grader.nodes[[[0, other] for other in range(1, len(cells))]]
        levels, measures = grader.grade(pairs)
        np.testing.assert_array_equal(grader.grade(pairs[:, ::-1]).levels, levels)
        channels = zip(grader.scale.channels, levels.T.tolist(), strict=True)
        found = {role: each for (field, role), each in channels if field == 0}
        return found | dict(zip(MEASURES, measures.T.tolist(), strict=True))

    return graded


def test_a_text_falls_from_equal_through_a_slip_to_nothing_in_common(against_first):
    cells = ["green lantern books", "GREEN Lantern Books.", "green lantren books", "green fudge"]
    equal, slip, word, none, blank = against_first([*cells, "quiz", ""], "text")["text"]
    assert (equal, none, blank) == (EQUAL, 0, BLANK)
    assert EQUAL > slip > word > 0


def test_numbers_in_a_text_are_equal_contained_in_conflict_or_missing(against_first):
    flats = ["flat 2, 14 elm road", "14 elm rd flat 2", "14 elm road", "flat 3, 14 elm road"]
    elsewhere = [f"flat {2 + i % 2}, {20 + i} oak lane" for i in range(20)]
    found = against_first([*flats, "elm road", *elsewhere], "text")
    equal, contained, conflict, missing = found["numerals"][:4]
    assert (equal, contained, missing) == (EQUAL, CONTAINED, BLANK)
    assert 0 <= conflict < CONTAINED
    assert [each > 0 for each in found["siblings"][:4]] == [False, False, True, False]


def test_the_level_of_two_amounts_says_what_share_of_all_pairs_is_as_near(grader_of):
    amounts = np.unique(np.random.default_rng(0).lognormal(6, 1, 400).round(2))
    grader = grader_of({"price": amounts.astype(str)}, kinds={"price": "number"})
    pairs = np.column_stack(np.triu_indices(len(amounts), 1))
    levels = grader.grade(grader.nodes[pairs]).levels[:, 0]
    shares = [np.mean(levels > level) for level in range(5)]
    assert shares == pytest.approx(NEARER[:5], rel=0.2)
    nearest_first = np.argsort(np.diff(np.log(amounts[pairs])).ravel())
    assert np.diff(levels[nearest_first]).max() == 0


def test_a_date_with_one_wrong_part_is_nearer_than_its_distance(against_first):
    others = [f"{1970 + i // 2}-{1 + i % 4:02}-{10 + i}" for i in range(12)]
    days = ["1970-06-05", "1960-06-05", "1960-08-29", *others]
    slip, far, *_ = against_first(days, "date")["date"]
    assert slip >= HALF
    assert far == 0
