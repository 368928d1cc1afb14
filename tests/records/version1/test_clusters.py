from itertools import combinations

import numpy as np

from relprior.records.version1.clusters import grow_clusters


def test_no_cluster_holds_a_pair_labelled_no_whatever_the_other_labels():
    rng = np.random.default_rng(0)
    for _ in range(50):
        pairs = rng.permutation(list(combinations(range(12), 2)))[:30]
        answer = rng.choice([-1, 0, 1], 30, p=[0.3, 0.1, 0.6])
        clusters = grow_clusters(12, pairs, np.full(30, 0.5), answer, rng.random(30) < 0.2)
        assert clusters.max() < 12
        assert not np.equal(*clusters[pairs[answer == 0]].T).any()


def test_an_absurd_yes_places_a_lone_record():
    pairs, absurd = np.array([[1, 2], [0, 1]]), np.array([True, False])
    assert grow_clusters(4, pairs, np.full(2, 0.5), np.array([1, -1]), absurd).tolist() == [
        1,
        1,
        1,
        2,
    ]
