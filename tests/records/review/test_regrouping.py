"""Taking out and joining have their effect at once, and in a later link with the same labels."""

import runpy
from pathlib import Path
from random import Random

import polars as pl
import pytest

import relprior as rp

PEOPLE = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/records/people.py"))


def linked(server, *tables):
    return rp.RecordMatcher().match(*tables, labels=server.table("labels"))


def groups(clusters):
    return [
        set(rows) for rows in clusters.with_row_index().group_by("cluster").agg("index")["index"]
    ]


def test_records_taken_out_stay_out_and_strangers_joined_stay_joined(serve):
    table, _ = PEOPLE["one_table"](90, rng := Random(1))
    server, before = serve(table), groups(rp.RecordMatcher().match(table).clusters)
    entities = rng.sample(sorted(map(sorted, before)), 12)
    large = [members for members in entities[2:] if len(members) > 2][:3]
    expected = []
    for members in large:
        server.post("take-out", record=(leaving := rng.choice(members)))
        expected += [{leaving}, set(members) - {leaving}]
    server.post("join", left=entities[0][0], right=entities[1][0])
    expected.append({*entities[0], *entities[1]})
    assert len(large) == 3
    assert [server.members(min(members)) for members in expected] == expected

    later = linked(server, table).clusters
    assert [members for members in expected if members not in groups(later)] == []
    assert server.table("clusters")["cluster"].cast(int).equals(later["cluster"])
    assert [server.members(min(members)) for members in expected] == expected


def test_a_record_leaves_a_large_entity_without_a_label_for_every_member(serve):
    rng = Random(0)
    table, _ = PEOPLE["one_table"](60, rng)
    person = PEOPLE["population"](1, rng)[0]
    rows = [[f"x{k}", *(PEOPLE["mistyped"](cell, rng) for cell in person)] for k in range(80)]
    table = pl.concat([pl.DataFrame(rows, table.schema, orient="row"), table])
    server = serve(table)
    assert server.get("entity", record=0)["size"] == 80
    server.post("take-out", record=7)
    assert sum(row.endswith(",0") for row in server.rows()) < 79
    assert server.get("entity", record=0)["size"] == 79
    assert linked(server, table).clusters["cluster_size"][[0, 7]].to_list() == [79, 1]


def test_of_two_linked_tables_the_matches_follow(serve, example):
    left, right = example("customers"), example("accounts")
    server = serve((left, right))
    assert server.members(13) == {13, 81}
    server.post("take-out", record=81)
    with pytest.raises(rp.InputError, match="--pool"):
        server.post("join", left=13, right=min(k for k in range(13) if server.members(k) == {k}))
    server.post("join", left=0, right=81)
    assert {0, 81} <= server.members(0)
    matches = linked(server, left, right).matches()
    assert matches.filter(right_id="A102")["left_id"].to_list() == ["0001"]


def test_a_join_that_a_rule_forbids_is_refused_with_the_rule(serve, example):
    tables = {name: example(name) for name in ("customers", "members")}
    server = serve(tables, rp.RecordMatcher(must_agree=["town"]), distinct=["customers"])
    with pytest.raises(rp.InputError, match="town, which must agree"):
        server.post("join", left=0, right=1)
    with pytest.raises(rp.InputError, match="two records of customers"):
        server.post("join", left=1, right=2)
    assert server.rows() == []
    assert "must agree" in server.get("pair", left=0, right=1)["opinion"]["ruled_out"]
