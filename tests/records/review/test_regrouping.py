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
    entities = rng.sample(sorted(map(sorted, before)), 24)
    large = [members for members in entities[8:] if len(members) > 1]
    leaving = [rng.choice(members) for members in large]
    for record in leaving:
        server.post("take-out", record=record)
    for one, other in zip(entities[:4], entities[4:8], strict=True):
        server.post("join", left=one[0], right=other[0])

    def check(members_of):
        for record, members in zip(leaving, large, strict=True):
            rest = set(members) - {record}
            assert members_of(min(rest)) & set(members) == rest
        for one, other in zip(entities[:4], entities[4:8], strict=True):
            assert members_of(one[0]) >= {*one, *other}

    assert len(large) > 10
    check(server.members)
    later = groups(clusters := linked(server, table).clusters)
    check({record: members for members in later for record in members}.get)
    untouched = [members for members in before if sorted(members) not in entities]
    assert sum(members in later for members in untouched) >= 0.9 * len(untouched)
    assert server.table("clusters")["cluster"].cast(int).equals(clusters["cluster"])
    check(server.members)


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
