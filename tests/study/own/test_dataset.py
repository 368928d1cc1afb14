import numpy as np
import pandas as pd
import pytest

from relprior.errors import InputError
from relprior.study.own.dataset import returned

X, Y = np.arange(800.0).reshape(400, 2), np.arange(400) % 10 == 0


@pytest.mark.parametrize("shape", [(400,), (400, 2)])
def test_held_out_rows_share_no_group_with_the_training_rows(shape):
    groups = np.random.default_rng(0).integers(20, size=shape)
    data = returned({"train": (X, Y, groups)})
    taught, held = data.positions(0, 1.0)
    assert min(len(taught), len(held)) > 20
    assert not set(groups[taught].ravel()) & set(groups[held].ravel())
    assert held.tolist() != data.positions(1, 1.0)[1].tolist()


def test_smaller_samples_lie_within_larger_ones_and_keep_the_classes_and_the_test_rows():
    data = returned({"train": (X, Y)})
    (two, held), (half, same), (whole, _) = (data.positions(3, size) for size in (2, 0.5, 1.0))
    assert set(two) < set(half) < set(whole) == set(range(400)) - set(held)
    assert (Y[two].sum(), Y[half].sum(), len(half), len(held)) == (1, 15, 150, 100)
    assert held.tolist() == same.tolist()
    with pytest.raises(InputError, match="train_size is 301, but there are only 300"):
        data.positions(3, 301)


def test_a_class_may_be_called_none_but_no_label_may_be_missing():
    labels = pd.Series(["None", "some"] * 200, dtype=object)
    assert returned({"train": (X, labels)}).train.y[0] == "None"
    labels[7] = None
    with pytest.raises(InputError, match=r"y\[7\] is blank"):
        returned({"train": (X, labels)})


def test_the_columns_of_frames_are_matched_by_name():
    frame = pd.DataFrame(X, columns=["a", "b"])
    data = returned({"train": (frame, pd.Series(Y)), "swapped": (frame[["b", "a"]], Y)})
    assert data.tests["swapped"].X.tolist() == X.tolist()
    with pytest.raises(InputError, match="has 'b', 'c'"):
        returned({"train": (frame, Y), "other": (frame.rename(columns={"b": "c"}), Y)})
