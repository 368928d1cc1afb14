"""Each rule's labels, recomputed from its statement."""

import numpy as np
import pytest

import relprior as rp
from relprior.tasks.rule_patterns import RULES


def completes(row, shown):
    """Return the item that gives `shown` the pattern of `row`."""
    return shown[row.index(row[2])]


STATEMENTS = {
    "same-different": lambda a, b: a != b,
    "aba-abb": lambda a, b, c: {(True, False): 0, (False, True): 1}[c == a, c == b],
    "aab-abb": lambda a, b, c: {(True, False): 0, (False, True): 1}[b == a, b == c],
    "hierarchical-equality": lambda a, b, c, d: (a == b) != (c == d),
    "match-to-sample": lambda a, b, c, d, e, f: [c == d, e == f].index(a == b),
    "distribution-of-three": lambda *s: s[5:].index(*set(s[:3]) - set(s[3:5])),
    "identity-rules": lambda *s: s[5:].index(completes(s[:3], s[3:5])),
}


@pytest.mark.parametrize("name", RULES)
def test_labels_follow_the_rule_and_test_symbols_are_new(name):
    X, y, X_test, y_test = getattr(rp.tasks, name.replace("-", "_"))(1)
    for rows, labels in ((X, y), (X_test, y_test)):
        assert [STATEMENTS[name](*row) for row in rows.tolist()] == labels.tolist()
        assert np.ptp(np.bincount(labels)) <= 1
    assert len(np.unique(X)) <= 5
    assert len(np.unique(X_test)) == 95
    assert not np.isin(X_test, X).any()


def test_each_showing_has_noise_of_its_own():
    X, y, *_ = rp.tasks.same_different(100, noise=0.05, train_size=40)
    assert np.std(X[y == 0, :100] - X[y == 0, 100:]) == pytest.approx(0.05 * 2**0.5, rel=0.1)


def test_too_few_symbols_are_refused():
    with pytest.raises(rp.InputError, match=r"number of symbols.* it is 4"):
        rp.tasks.match_to_sample(train_symbols=4)
