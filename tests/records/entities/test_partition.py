import numpy as np
import pytest


@pytest.fixture
def partition(grader, partition_of):
    return partition_of(np.random.default_rng(0).integers(12, size=len(grader)))


def test_the_links_between_two_clusters_are_those_with_an_end_in_each(grader, partition):
    links, counts = partition.links_between(partition.edges)
    for edge, found in zip(partition.edges, np.split(links, counts.cumsum()), strict=False):
        ends = np.sort(partition.cluster[grader.links], axis=1)
        assert sorted(found) == np.flatnonzero((ends == edge).all(axis=1)).tolist()
    assert counts.sum() == np.not_equal(*partition.cluster[grader.links].T).sum() > 0


def test_drawing_as_many_pairs_as_there_are_gives_each_once(partition, members_between):
    edges = partition.edges
    drawn = partition.drawn_between(edges, partition.pairs_between(edges).sum(axis=1))
    every = [pair for edge in edges for pair in members_between(partition, edge)]
    assert sorted(map(tuple, drawn.tolist())) == sorted(every)


@pytest.mark.parametrize("count", [8, 16, 32])
def test_a_sample_has_no_pair_twice_and_spreads_over_both_clusters(
    grader, partition_of, members_between, count
):
    partition = partition_of(np.arange(len(grader)) % 2)
    drawn = partition.drawn_between(partition.edges, np.array([count]))
    pairs = set(map(tuple, drawn.tolist()))
    assert len(pairs) == count
    assert pairs <= set(members_between(partition, partition.edges[0]))
    assert min(len(set(members)) for members in drawn.T) > count / 2
