import polars as pl
import pytest


def roles(grader):
    return {f.name: c.role for f, c in zip(grader.fields, grader.scale.channels, strict=False)}


@pytest.mark.parametrize(
    ("column", "renamed", "role"),
    [
        ("born", "date_of_birth", "birth"),
        ("born", "joined", "date"),
        ("first_name", "given_name", "name"),
        ("last_name", "surname", "surname"),
        ("last_name", "leisure", "text"),
        ("last_name", "company_name", "title"),
        ("last_name", "Title", "title"),
    ],
)
def test_a_columns_name_gives_it_its_role(grader_of, people, column, renamed, role):
    assert roles(grader_of(people[0].rename({column: renamed})))[renamed] == role


def test_a_name_that_many_share_or_most_lack_defines_nothing(grader_of, people):
    row = pl.int_range(pl.len())
    table = people[0].with_columns(
        shop_name=pl.when(row % 2 == 0).then(pl.lit("north")).otherwise(pl.lit("south")),
        pen_name=pl.when(row % 3 == 0).then("last_name"),
    )
    found = roles(grader_of(table))
    assert (found["shop_name"], found["pen_name"]) == ("text", "text")
