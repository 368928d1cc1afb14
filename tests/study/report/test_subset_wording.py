from itertools import product

import pytest

from relprior.study.report.subset_wording import scope

EVERY = list(product([3, 10, 30], [0.01, 0.001], ["erbp-l1", "erbp-l2"]))


@pytest.mark.parametrize(
    ("meant", "words"),
    [
        (lambda n, lr, method: n > 3, "n = 10 and 30"),
        (lambda n, lr, method: method == "erbp-l2", "ERBP L2"),
        (lambda n, lr, method: n == 3 or (n, lr) == (30, 0.01), "n = 3; n = 30, rate 0.01"),
        (lambda *place: place == (10, 0.001, "erbp-l1"), "n = 10, rate 0.001, ERBP L1"),
    ],
)
def test_cases_are_named_by_as_few_settings_as_tell_them_apart(meant, words):
    assert scope(["n", "lr", "method"], {p for p in EVERY if meant(*p)}, EVERY) == words
