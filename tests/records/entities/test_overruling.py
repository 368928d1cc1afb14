from itertools import combinations

import numpy as np
import pytest

from relprior.records.entities.overruling import overruled
from relprior.records.labels import Labels

LIKELY, ABSURD = 0.0, -9.0


def settled(clusters, yes=(), no=(), logit=LIKELY, agreed=None):
    """Return the groups of records. A record with a higher number holds more firmly."""
    pairs, count = np.array([*yes, *no]), len(clusters)
    labels = Labels(pairs, np.arange(len(pairs)) < len(yes))
    values = np.empty((count, 0)) if agreed is None else np.array(agreed)[:, None]
    found = overruled(
        np.array(clusters), labels, np.full(len(pairs), logit), np.arange(count), values
    )
    return sorted(np.flatnonzero(found == each).tolist() for each in set(found))


def test_a_no_costs_a_cluster_only_the_looser_of_its_two_records():
    assert settled([0, 0, 0, 0], no=[(2, 1)]) == [[0, 2, 3], [1]]


def test_a_record_that_a_yes_ties_to_its_cluster_is_not_the_one_to_leave():
    assert settled([0, 0, 0, 0], yes=[(1, 3)], no=[(2, 1)]) == [[0, 1, 3], [2]]


def test_a_chain_of_yes_against_a_no_breaks_at_its_least_likely_pair():
    assert settled([0, 1, 2], yes=[(1, 2), (0, 1)], no=[(0, 2)]) == [[0], [1, 2]]


@pytest.mark.parametrize(
    ("clusters", "yes", "logit", "groups"),
    [
        ([0, 0, 1, 1], [(0, 2)], LIKELY, 1),
        ([0, 0, 1, 1], [(0, 2)], ABSURD, 2),
        ([0, 0, 1, 1], [(0, 2), (1, 3)], ABSURD, 1),
        ([0, 0, 1], [(0, 2)], ABSURD, 1),
    ],
)
def test_an_absurd_yes_joins_only_a_lone_record_unless_it_is_seconded(clusters, yes, logit, groups):
    assert len(settled(clusters, yes, logit=logit)) == groups


@pytest.mark.parametrize(("last", "groups"), [(5, 1), (-1, 1), (6, 2)])
def test_a_yes_does_not_join_clusters_that_differ_where_they_must_agree(last, groups):
    assert len(settled([0, 0, 1, 1], [(1, 2)], agreed=[5, -1, -1, last])) == groups


@pytest.mark.parametrize("seed", range(20))
def test_every_no_holds_whatever_the_other_labels(seed):
    rng = np.random.default_rng(seed)
    pairs = rng.permutation(list(combinations(range(12), 2))).tolist()
    groups = settled(rng.integers(3, size=12), yes=pairs[:12], no=pairs[12:20])
    assert not any(set(pair) <= set(group) for pair in pairs[12:20] for group in groups)
    assert max(map(len, groups)) > 1
