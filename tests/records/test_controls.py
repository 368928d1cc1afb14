"""A column's kind, the columns that must agree, and what is said of the columns."""

import polars as pl
import pytest

import relprior as rp


def with_branch(table, cells):
    return table.with_columns(branch=pl.Series([cells[i % len(cells)] for i in range(len(table))]))


def matched(linkage):
    return set(linkage.matches()["left_id"])


def remarks(*tables, **parameters):
    said = []
    rp.RecordMatcher(**parameters).fit(*tables, progress=lambda text, done: said.append(text))
    return said[0]


def test_a_given_kind_is_used_and_saved(people, tmp_path):
    matcher = rp.RecordMatcher(kinds={"BORN": "text"}, must_agree="city").fit(*people)
    matcher.save(tmp_path / "matcher")
    loaded = rp.load(tmp_path / "matcher")
    assert loaded.fields_["born"] == "text"
    assert repr(loaded) == "RecordMatcher(kinds={'BORN': 'text'}, must_agree=['city'])"
    assert "city (text, must agree)" in loaded.summary()


def test_records_that_differ_where_they_must_agree_never_match(people, tmp_path):
    table = people[0]
    left = with_branch(table, ["North", "South"])
    right = with_branch(table, ["NORTH ", "", "north", "south", "West", "South"])
    differing = set(table["id"][4::6])
    assert matched(rp.RecordMatcher().match(left, right)) >= differing
    matcher = rp.RecordMatcher(must_agree=["branch"], threshold=1e-9)
    linkage = matcher.match(left, right, one_to_one=True)
    true = {a for a, b in linkage.matches().select("left_id", "right_id").rows() if a == b}
    assert true == set(table["id"]) - differing
    matcher.save(tmp_path / "matcher")
    asked = pl.DataFrame({"left_id": sorted(differing), "right_id": sorted(differing)})
    assert rp.load(tmp_path / "matcher").predict(left, right, asked)["probability"].max() == 0


def test_a_blank_does_not_join_two_records_that_must_stay_apart(people):
    ann = people[0][:1]
    copies = [
        ann.with_columns(id=pl.lit(f"x{i}"), branch=pl.lit(cell))
        for i, cell in enumerate(["North", "", "South", "North"])
    ]
    table = pl.concat([with_branch(people[0][1:], ["North", "South"]), *copies])
    north, blank, south, again = (
        rp.RecordMatcher(must_agree="branch").match(table).clusters["cluster"][-4:]
    )
    assert north == again != south
    assert blank in (north, south)


def test_an_id_of_the_rows_is_said_to_be_left_out_unless_it_must_agree(people):
    left, right = (
        t.with_columns(unique_id=mark + pl.col("id")) for mark, t in zip("ab", people, strict=True)
    )
    said = remarks(left, right)
    assert said.count("as an id of its rows: 'unique_id'") == 2
    assert "--column" not in said
    assert "--column" in remarks(left.with_columns(a=1), right.with_columns(b=1))
    assert "Left out" not in remarks(left, right, must_agree=["unique_id"])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kinds": {"born": "day"}}, "the kind 'day'. Choose one of text, name"),
        ({"kinds": ["born"]}, r"kinds must map .* \['born'\]"),
        ({"kinds": {"city": "date"}}, "'city' is given the kind date, but it holds"),
        ({"must_agree": [3]}, r"must_agree must list .* \[3\]"),
        ({"must_agree": ["twon"]}, "'twon' must agree, but no such column is compared.*'city'"),
        ({"must_agree": ["city"], "ignore": ["city"]}, "'city' must agree, but no such"),
        ({"must_agree": ["id"]}, "'id' must agree, but no such"),
    ],
)
def test_a_control_that_cannot_hold_is_refused(people, parameters, message):
    with pytest.raises(rp.InputError, match=message):
        rp.RecordMatcher(**parameters).fit(*people)
