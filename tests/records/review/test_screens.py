import io

import openpyxl
import polars as pl
import pytest
from scipy.special import expit

import relprior as rp


def ids(records):
    return [each["id"] for each in records]


def test_the_steps_add_up_to_the_probability_that_link_gives(serve, example):
    members, labels = example("members"), example("member-labels")
    pairs = rp.RecordMatcher().match(members, labels=labels).pairs()
    pairs = pairs.filter(pl.col("probability").is_between(0, 1, closed="none")).gather_every(7)
    server, row = serve(members), members["id"].index_of
    labels.write_csv(server.labels)
    assert len(server.table("matches")) == server.get("status")["counts"]["matches"]
    assert 0 < pairs["match"].sum() < len(pairs)
    for left, right, probability in pairs[:, :3].iter_rows():
        opinion = server.get("pair", left=row(left), right=row(right))["opinion"]
        assert opinion["probability"] == pytest.approx(probability, abs=1e-5)
        total = sum(step["evidence"] for step in opinion["steps"])
        assert expit(total) == pytest.approx(probability, abs=1e-4)


def test_a_rival_is_named_and_so_is_the_record_that_joins_two_others(serve, example):
    rows = [
        ("home", "Zoë Quill", "1950-05-05", "7 Ink Row", "Inkton", "", ""),
        ("both", "Zoë Quill", "1950-05-05", "7 Ink Row", "Inkton", "77001", "01632 960001"),
        ("work", "Z. Quill", "", "", "", "77001", "01632 960001"),
    ]
    members = example("members")
    server = serve(pl.concat([pl.DataFrame(rows, members.schema, orient="row"), members]))
    chain = server.get("pair", left=0, right=2)["opinion"]["chain"]
    assert [ids(step["records"]) for step in chain] == [["home", "both"], ["both", "work"]]
    assert chain[1]["reason"] == "They have the same postcode, phone."
    for left, right in [(0, 1), (1, 0)]:
        rivals = server.get("pair", left=left, right=right)["opinion"]["rivals"]
        assert ["both", "work"] in [ids(rival["records"]) for rival in rivals]


def test_differences_are_marked_and_a_field_blank_on_both_sides_is_hidden(serve, example):
    server = serve(example("members"), rp.RecordMatcher(ignore=["town"]))
    pair = server.get("pair", left=0, right=3)
    assert "phone" not in [row["name"] for row in pair["rows"] + pair["opinion"]["steps"]]
    rows = {row["name"]: row for row in pair["rows"]}
    assert rows["address"]["left"] == [
        ["44", True],
        [" ", False],
        ["Walrus", True],
        [" Street", False],
    ]
    assert rows["town"]["state"] == "unused"


def test_entities_come_in_pages_with_the_doubtful_first_and_can_be_searched(serve, example):
    server = serve({name: example(name) for name in ("customers", "accounts")})
    pages = [server.get("entities", page=k) for k in range(server.get("entities")["pages"])]
    entities = [entity for page in pages for entity in page["entities"]]
    assert len(pages) > 1
    assert sum(entity["size"] for entity in entities) == 160
    doubts = [entity["doubt"] for entity in entities[: server.get("status")["counts"]["doubtful"]]]
    assert doubts == sorted((each["doubt"] for each in entities), reverse=True)[: len(doubts)]
    assert min(doubts) >= 0.1
    for words in ("ibanez RAMON", "a102"):
        (found,) = server.get("entities", search=words)["entities"]
        assert server.members(found["record"]) == {13, 81}
    assert server.get("entities", search="(.*")["total"] == 0


def test_no_download_lets_a_spreadsheet_run_a_cell(serve, example):
    server = serve(example("members").with_columns(town=pl.lit("=1+1")))
    for name, column in [("master", "town"), ("clusters", "town"), ("matches", "left_town")]:
        assert set(server.table(name)[column]) == {"'=1+1"}
        book = openpyxl.load_workbook(io.BytesIO(server.request(f"download/{name}.xlsx").content))
        cells = [cell for row in book.active for cell in row if cell.value == "=1+1"]
        assert {cell.data_type for cell in cells} == {"s"}


def test_downloads_keep_the_previous_ids_and_follow_the_rules(serve, example):
    members = example("members")
    previous = rp.RecordMatcher().resolve(members).clusters
    server = serve(members.reverse(), previous=previous, rules={"name": "longest"})
    clusters = server.table("clusters").reverse()
    assert clusters["cluster"].cast(int).equals(previous["cluster"])
    longest = clusters.group_by("cluster").agg(pl.col("name").str.len_chars().max())
    master = server.table("master").select("cluster", pl.col("name").str.len_chars())
    assert master.sort("cluster").equals(longest.sort("cluster"))
