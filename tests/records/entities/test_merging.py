from itertools import product
from random import Random

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

import relprior as rp
from relprior.records.model import untaught
from relprior.records.scoring.constants import shipped
from relprior.records.scoring.levels import Levels

LETTERS = "abcdefghijklmnopqrstuvwxyz"


def near_copies(count, seed=0):
    """Return distinct records of one person, each with a slip in two of three fields."""
    rng, records = Random(seed), {}
    while len(records) < count:
        record = {
            "last_name": "Featherstonehaugh",
            "street": "12 Marmalade Road",
            "city": "Tiverton",
        }
        for column in rng.sample(sorted(record), 2):
            cell, place = record[column], rng.randrange(3, len(record[column]))
            record[column] = cell[:place] + rng.choice(LETTERS) + cell[place + 1 :]
        records[*record.values()] = record
    rest = {"first_name": "Wilhelmina", "born": "1961-03-14", "postcode": "40417"}
    return pl.DataFrame([each | rest | {"phone": "0163296085"} for each in records.values()])


def among(others, records):
    """Return both, with the ids x0, x1, … for the `records`."""
    ids = pl.format("x{}", pl.int_range(pl.len()))
    return pl.concat([others, records.with_columns(id=ids)], how="diagonal")


def test_the_merge_that_joins_two_nodes_is_the_first_after_which_they_are_together(grader):
    forest = untaught(grader, (), shipped()).forest
    members, expected = [[node] for node in range(len(grader))], {}
    for step, (small, large) in enumerate(forest.merges.pairs):
        assert forest.merges.sizes[step, 0] == len(members[small])
        expected |= dict.fromkeys(product(members[small], members[large]), step)
        members[large], members[small] = members[large] + members[small], []
    pairs = np.array(list(expected))
    assert forest.joining(pairs).tolist() == list(expected.values())
    assert forest.joining(pairs[:, ::-1]).tolist() == list(expected.values())
    assert list(map(len, members)) == forest.last.partition.sizes.tolist()
    assert max(map(len, members)) >= 6


def test_a_column_that_only_says_where_a_row_came_from_counts_for_next_to_nothing(one_table):
    table, persons = one_table(100)
    sources = pl.Series(Random(0).choices(["post", "web form", "telephone"], k=len(table)))
    plain, sourced = (
        rp.RecordMatcher().match(each) for each in (table, table.with_columns(source=sources))
    )
    scores = [adjusted_rand_score(persons, each.clusters["cluster"]) for each in (plain, sourced)]
    assert min(scores) > max(scores) - 0.01 > 0.95
    shares = sourced.matches(details=True).select(pl.col("^evidence_.*$").abs().mean())
    assert shares["evidence_source"].item() < 0.02 < shares["evidence_born"].item()


def test_members_of_a_household_stay_apart_in_a_table_without_duplicates(two_tables):
    table, _ = two_tables(400)
    assert table.select("last_name", "street", "city", "postcode").is_duplicated().sum() > 50
    assert rp.RecordMatcher().match(table).clusters["cluster_size"].max() == 1


def test_an_entity_of_300_records_on_both_sides_is_paired_in_full(two_tables):
    copies = near_copies(600)
    left, right = map(among, two_tables(3000), (copies[:300], copies[300:]))
    matches = rp.RecordMatcher().match(left, right).matches()
    hers = [matches[side].str.starts_with("x") for side in ("left_id", "right_id")]
    assert hers[0].equals(hers[1])
    assert hers[0].sum() == 300 * 300


def test_the_pairs_graded_grow_in_step_with_an_entity(grader_of, two_tables, monkeypatch):
    graded, grade = [], Levels.of

    def counting(levels, pairs):
        graded.append(len(pairs))
        return grade(levels, pairs)

    def work(count):
        grader = grader_of(among(two_tables(count)[0], near_copies(count)))
        graded.clear()
        sizes = untaught(grader, (), shipped()).forest.last.partition.sizes
        assert sizes.max() >= 0.99 * len(grader) - count
        return sum(graded) + len(grader.links)

    monkeypatch.setattr(Levels, "of", counting)
    small, large = work(2000), work(4000)  # In smaller ones, the samples are still growing.
    assert small < large < 2.5 * small  # A square would be 4 times.
