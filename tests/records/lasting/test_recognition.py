from pathlib import Path

import polars as pl
import pytest

import relprior as rp
from relprior.records.lasting.file import listing_of, read_previous
from relprior.records.lasting.history import history_of
from relprior.records.sources import pool_of

ROOT = Path(__file__).parents[3]
MEMBERS = pl.read_csv(ROOT / "examples/members.csv", infer_schema=False).fill_null("")
FILES = {
    version: pl.read_csv(ROOT / f"tests/fixtures/clusters-v{version}.csv", infer_schema=False)
    for version in (1, 2)
}
ORDER = [*range(55, 0, -2), *range(0, 56, 2)]


def history(previous, **tables):
    pool = pool_of(tables)
    return history_of(read_previous(previous, pool), listing_of(pool, ()), pool)


@pytest.fixture(params=FILES)
def previous(request):
    return FILES[request.param]


def test_both_formats_are_read(previous):
    found = history(previous, members=MEMBERS)
    assert found.earlier.tolist() == previous["cluster"].cast(int).to_list()
    assert found.unchanged.all()


@pytest.mark.parametrize(
    "moved",
    [
        MEMBERS[ORDER],
        MEMBERS[ORDER].drop("id"),
        MEMBERS[ORDER].with_columns(id=MEMBERS["id"]),
        MEMBERS[ORDER].select(MEMBERS.columns[::-1]),
        MEMBERS[ORDER].with_columns(added=pl.lit("x")).drop("id"),
    ],
    ids=["ids", "no ids", "ids given afresh", "columns", "a further column"],
)
def test_records_are_found_wherever_they_have_moved(previous, moved):
    assert history(previous, renamed=moved).rows.tolist() == ORDER


def test_one_table_may_become_several_that_number_their_own_rows(previous):
    found = history(previous, b=MEMBERS[30:].drop("id"), a=MEMBERS[:30].drop("id"))
    assert found.rows.tolist() == [*range(30, 56), *range(30)]


def test_a_file_that_a_spreadsheet_saved_sorted_and_filtered_is_read(previous):
    table = MEMBERS.with_columns(id="0" + pl.col("id").str.tail(2))
    saved = previous.with_columns(
        pl.col("postcode").cast(int, strict=False),
        pl.col("born").str.replace(r"(\d+)-(\d+)-(\d+)", "$3/$2/$1"),
        id=pl.col("id").str.tail(2).cast(int),
        cluster=pl.col("cluster") + ".0",
    )[:0:-1]
    assert history(saved, members=table).rows.tolist() == [-1, *range(54, -1, -1)]
    assert history(saved, members=table.drop("id")).rows.tolist() == [-1, *range(54, -1, -1)]


@pytest.mark.parametrize("columns", [MEMBERS.columns, MEMBERS.columns[1:]], ids=["ids", "no ids"])
def test_changed_new_and_deleted_records_are_told_apart(previous, columns):
    stranger = pl.DataFrame(
        [["M99", "Zed Ox", "", "1 Elm Way", "Figment", "", ""]], MEMBERS.columns, orient="row"
    )
    now = pl.concat([stranger, MEMBERS[1:]])
    now[1, "phone"] = "01632 960999"
    found = history(previous, members=now.select(columns))
    assert found.rows.tolist() == [-1, *range(1, 56)]
    assert found.describe().endswith("1 new record, 1 changed, 1 deleted and 54 as they were.")


def test_a_file_cut_down_to_ids_and_clusters_is_enough():
    found = history(FILES[1].select("cluster", "id"), members=MEMBERS[ORDER])
    assert found.rows.tolist() == ORDER
    assert not found.unchanged.any()


def test_the_highest_id_outlives_its_rows_in_any_spelling():
    kept = FILES[2][:40].with_columns(highest_cluster=pl.lit("1,200"))
    assert history(kept, members=MEMBERS).previous.highest == 1200


def test_other_records_under_the_same_ids_are_refused(previous, people):
    alike = pl.read_csv(ROOT / "examples/new-customers.csv", infer_schema=False)[:3]
    for other in (people[0][:56], alike.with_columns(pl.col("name", "address").str.reverse())):
        with pytest.raises(rp.InputError, match="shares no record with the tables"):
            history(previous, members=other.with_columns(id=MEMBERS["id"][: len(other)]))


def test_giving_just_the_new_records_gets_a_warning(previous):
    with pytest.warns(rp.RelpriorWarning, match="only 5 of the 56 records"):
        history(previous, members=MEMBERS[:5])


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (FILES[2].with_columns(cluster_format=3), "format 3, .* Upgrade"),
        (FILES[2].drop("id"), "is not a file of clusters"),
        (MEMBERS, "is not a file of clusters"),
        (FILES[2].drop("highest_cluster"), "no column 'highest_cluster'"),
        (FILES[1].with_columns(cluster=pl.lit("x")), "row 1, column 'cluster' holds 'x'"),
        (FILES[2].clear(), "shares no record"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(broken, message):
    with pytest.raises(rp.InputError, match=message):
        history(broken, members=MEMBERS)
