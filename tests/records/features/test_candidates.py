import pickle
from datetime import date, timedelta
from random import Random

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from relprior.records.features import candidates
from relprior.records.features.candidates import search
from relprior.records.features.comparison import Comparer
from relprior.records.features.neighbours import NEIGHBOURS, index_of, neighbours


def as_set(pairs):
    return set(map(tuple, pairs.tolist()))


def islands(pairs, records):
    """Return into how many parts some records fall, when joined by the pairs among them alone."""
    inside = np.searchsorted(records, pairs[np.isin(pairs, records).all(axis=1)])
    graph = sparse.coo_array((np.ones(len(inside)), inside.T), (len(records),) * 2)
    return connected_components(graph, directed=False)[0]


def variants(person, count, seed):
    """Return records of one person in groups of 20, each group with two slips of its own."""
    rng, rows = Random(seed), []
    for _ in range(count // 20):
        slipped = dict(person)
        for column in rng.sample(["first_name", "last_name", "street", "city"], 2):
            slipped[column] += "".join(rng.choices("qvwxyz", k=3))
        rows += [{**slipped, "phone": f"0{rng.randrange(10**9):09}"} for _ in range(20)]
    return pl.DataFrame(rows)


@pytest.fixture
def hurried(monkeypatch):
    """Search as if the tables were large."""
    monkeypatch.setattr(candidates, "ENOUGH", 0)


@pytest.mark.parametrize("sides", [1, 2])
def test_the_search_finds_nearly_all_the_neighbours_that_brute_force_does(encoded, people, sides):
    found = encoded(*people) if sides == 2 else encoded(pl.concat(people).drop("id"))
    cosines = Comparer(found).compare(np.argwhere(np.ones((240, 240)))).similarity.reshape(240, -1)
    group = np.arange(240) // (120 if sides == 2 else 1)
    nearest = np.argsort(-cosines * (group[:, None] != group), axis=1)[:, :NEIGHBOURS]
    expected = as_set(np.sort(np.column_stack([np.arange(240).repeat(8), nearest.ravel()])))
    pairs, similarity = search(found)
    assert len(expected & as_set(pairs)) > 0.99 * len(expected)
    assert len(as_set(pairs)) == len(pairs) < 1.05 * len(expected)
    assert (group[pairs[:, 0]] < group[pairs[:, 1]]).all()
    np.testing.assert_equal(similarity, cosines[*pairs.T])


def test_the_rarest_features_alone_find_the_same_people(encoded, two_tables, hurried):
    left, right = two_tables(2000)
    ids = pl.concat([left["id"], right["id"]]).to_numpy()[search(encoded(left, right)).pairs]
    assert (ids[:, 0] == ids[:, 1]).sum() >= 998


def test_shuffling_the_rows_and_swapping_the_tables_changes_nothing(encoded, people, hurried):
    def by_id(*tables):
        pairs, similarity = search(encoded(*tables))
        ids = np.sort(pl.concat(table["id"] for table in tables).to_numpy()[pairs])
        return dict(zip(map(tuple, ids), similarity, strict=True))

    person = people[0].drop("id").row(0, named=True)
    left, right = (
        pl.concat([table.drop("id"), *[variants(person, 100, seed=0)] * 3])
        .with_row_index("id")
        .with_columns(pl.format(side + "{}", "id").alias("id"))
        for side, table in zip("ab", people, strict=True)
    )
    shuffled = [table.sample(fraction=1, shuffle=True, seed=1) for table in (right, left)]
    assert by_id(left, right) == by_id(*shuffled)


def test_some_queries_find_their_own_part_of_the_whole_search(encoded, people):
    found = encoded(*(pl.concat([table, table.head(9)]).drop("id") for table in people))
    parts = [np.arange(5), np.arange(5, 200), np.arange(200, 258), np.arange(0)]
    pairs = [search(found, queries=part).pairs for part in parts]
    assert as_set(np.vstack(pairs)) == as_set(search(found).pairs)
    assert all(np.isin(p, part).any(axis=1).all() for p, part in zip(pairs, parts, strict=True))


def test_a_look_up_can_be_sent_to_another_process(encoded, people):
    found = encoded(*people)
    index = index_of(found.vectors, np.unique(found.content[120:]))
    arguments = found.vectors, index, 100, False, found.content[:120]
    here = neighbours(*arguments)
    assert here[1][:, 0].all()
    np.testing.assert_equal(neighbours(*pickle.loads(pickle.dumps(arguments))), here)


@pytest.mark.parametrize("between", [None, [(0, 2)], [(1, 1), (0, 1)]])
def test_only_the_named_pairs_of_sides_are_searched(encoded, people, between):
    pairs = search(encoded(*people, people[0]), between=between).pairs
    assert as_set(pairs // 120) == set(between or [(0, 1), (0, 2), (1, 2)])


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("sizes", [(100,), (10_000,), (100, 100), (10_000, 20), (7000, 7000)])
def test_a_large_entity_stays_connected_by_few_pairs(encoded, people, hurried, sizes, exact):
    person, tables = people[0].drop("id").row(0, named=True), []
    for seed, size in enumerate(sizes):
        entity = pl.DataFrame([person] * size) if exact else variants(person, size, seed)
        tables.append(pl.concat([entity, people[seed].drop("id")]))
    members = np.flatnonzero(np.concatenate([np.arange(size + 120) < size for size in sizes]))
    pairs = search(encoded(*tables)).pairs
    assert islands(pairs, members) == 1
    assert len(pairs) < (45 if exact else 11) * sum(map(len, tables))


def test_copies_that_many_records_resemble_do_not_multiply_the_pairs(encoded, people):
    person = people[0].drop("id").row(0, named=True)
    pairs = search(encoded([person] * 2000, variants(person, 2000, seed=0))).pairs
    assert islands(pairs, np.arange(4000)) == 1
    assert len(pairs) < 25 * 4000


def test_a_few_copies_on_both_sides_are_all_paired(encoded):
    pairs = search(encoded({"title": ["fox"] * 3 + ["owl"]}, {"title": ["fox"] * 4})).pairs
    assert as_set(pairs) == {(left, right) for left in range(3) for right in range(4, 8)}


def test_a_copy_is_found_where_every_feature_is_too_common_to_read(encoded, hurried):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {f"part {c}": rng.choice([c * 3, c * 2 + "z"], 20_000) for c in "abcdefghijklmno"}
    )
    table = table.unique(maintain_order=True)
    asked = len(table) + np.arange(50)
    pairs = search(encoded(table, table.head(50)), queries=asked).pairs
    assert as_set(pairs) >= set(enumerate(asked.tolist()))


def test_places_some_metres_apart_are_found(encoded):
    rng = np.random.default_rng(0)
    degrees = rng.uniform([48, 2], [48.2, 2.3], (2000, 2))
    moved = degrees + rng.normal(0, 1e-4, degrees.shape)
    tables = [dict(zip(["lat", "lon"], each.round(6).T, strict=True)) for each in (degrees, moved)]
    pairs = search(encoded(*tables)).pairs
    assert (pairs[:, 1] - pairs[:, 0] == 2000).sum() == 2000


def test_an_amount_a_little_off_and_some_days_later_is_found(encoded):
    rng = np.random.default_rng(0)
    amounts, days = np.exp(rng.uniform(2, 8, 2000)), rng.integers(0, 365, 2000)
    later = amounts * rng.uniform(0.99, 1.01, 2000), days + rng.integers(1, 4, 2000)
    tables = [
        {"amount": paid.round(2), "day": [date(2022, 1, 1) + timedelta(int(n)) for n in when]}
        for paid, when in [(amounts, days), later]
    ]
    pairs = search(encoded(*tables)).pairs
    assert (pairs[:, 1] - pairs[:, 0] == 2000).sum() > 1900


@pytest.mark.parametrize("titles", [["-", "?"], ["fox"], ["", "", "fox"]])
def test_records_with_nothing_in_common_are_no_candidates(encoded, titles):
    assert search(encoded({"title": titles})).pairs.shape == (0, 2)
