import numpy as np
import pytest

from relprior.errors import RelpriorWarning
from relprior.study.work import schedule

X, Y, WHO = np.arange(80.0).reshape(40, 2), np.arange(40) % 2, np.arange(40) // 4


def warnings_about(sets):
    with pytest.warns(RelpriorWarning) as caught:
        schedule({"task": lambda seed: sets, "method": "tied", "train_size": [4, 8], "seeds": 2})
    return [str(warning.message).split("the test set ")[1].split(" with")[0] for warning in caught]


def test_each_test_set_with_training_rows_or_groups_is_named_once():
    sets = {
        "train": (X[:20], Y[:20], WHO[:20]),
        "clean": (X[20:], Y[20:], WHO[20:]),
        "overlapping": (X[17:].astype(np.float32), Y[17:]),
        "familiar": (X[20:], Y[20:], WHO[20:] - 2),
    }
    assert warnings_about(sets) == [
        "'overlapping' shares 3 of its 23 rows",
        "'familiar' shares 2 groups",
    ]


def test_rows_that_repeat_are_found_among_those_held_out():
    sets = {"train": (np.tile(X[:2], (20, 1)), Y)}
    assert warnings_about(sets) == ["'held out' shares 10 of its 10 rows"]
