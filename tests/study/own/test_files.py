import pickle
import zipfile

import numpy as np
import pytest

from relprior.errors import InputError, RelpriorWarning
from relprior.study.own.files import read_dataset

HEADER = "id,a_x,b_x,a_y,b_y,who,pair\n"
ROWS = "1,1,1,2,2,p,same\n2,3,4,5,6,q,other\n3,7,7,8,8,r,same\n4,1,2,3,4,p,other\n"
TASK = {"train": "train.csv", "test": "test.csv", "target": "pair", "groups": "who"}
X, Y = np.arange(16.0).reshape(4, 4), np.array([0, 1, 0, 1])


@pytest.fixture
def read(tmp_path):
    def read(train_text=HEADER + ROWS, test_text=HEADER + ROWS, **keys):
        (tmp_path / "train.csv").write_text(train_text)
        (tmp_path / "test.csv").write_text(test_text)
        return read_dataset({k: v for k, v in (TASK | keys).items() if v is not None}, tmp_path)

    return read


def test_columns_are_paired_by_name_and_found_by_name_in_a_test_set_of_one_class(read):
    data = read(test_text="PAIR;b_y;b_x;a_y;a_x\nSame;4,5;3;2;1\nsame;8,5;7;6;5\n")
    assert data.columns == ("a_x", "a_y", "b_x", "b_y")
    assert data.train.X[1].tolist() == [3, 5, 4, 6]
    assert data.train.groups.tolist() == [0, 1, 2, 0]
    assert data.tests["test"].X.tolist() == [[1, 2, 3, 4.5], [5, 6, 7, 8.5]]
    assert data.tests["test"].y.tolist() == ["same", "same"]


@pytest.mark.parametrize(
    ("keys", "columns"),
    [
        ({"left": "b_*", "right": "a_*"}, ("b_x", "b_y", "a_x", "a_y")),
        ({"columns": ["b_y", "*_x"]}, ("b_y", "a_x", "b_x")),
        ({"relation": "order(a_x, b_x)"}, ("a_x", "b_x", "a_y", "b_y")),
        ({"relation": ["equality", "order(a_x, b_x)"]}, ("a_x", "a_y", "b_x", "b_y")),
        ({"relation": "order(a_x, b_x) + Equality"}, ("a_x", "a_y", "b_x", "b_y")),
        ({"relation": "reversal(2)"}, ("a_x", "a_y", "b_x", "b_y")),
    ],
)
def test_keys_choose_the_inputs(read, keys, columns):
    assert read(**keys).columns == columns


@pytest.mark.filterwarnings("error")
def test_an_id_that_only_a_pattern_makes_an_input_is_warned_of(read):
    assert read(columns=["ID", "a_*"]).columns == ("id", "a_x", "a_y")
    with pytest.warns(RelpriorWarning, match="a pattern makes inputs of 'id'"):
        read(columns="*")


def test_the_groups_of_a_test_set_are_read_if_it_has_them(read, tmp_path):
    assert read(test_text=HEADER + ROWS.replace(",q,", ",z,")).shared_groups == {"test": 2}
    assert read(test_text=HEADER.replace("who", "note") + ROWS).shared_groups == {}
    for name, groups in {"a": [5, 6, 7, 8], "b": [8.0, 9, 9, 9]}.items():
        np.savez(tmp_path / name, X=X, y=Y, groups=groups)
    np.savez(tmp_path / "c", X=X, y=Y)
    data = read_dataset({"train": "a.npz", "test": ["b.npz", "c.npz"]}, tmp_path)
    assert data.shared_groups == {"b": 1}


def test_a_test_set_inside_the_training_archive_is_not_passed_over_in_silence(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, y=Y, X_test=X, y_test=Y)
    with pytest.warns(RelpriorWarning, match="held out, and not 'X_test', 'y_test'"):
        read_dataset({"train": "a.npz"}, tmp_path)


def test_the_array_of_classes_is_never_an_input(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, y=Y)
    with pytest.raises(InputError, match="name 'y' twice"):
        read_dataset({"train": "a.npz", "columns": ["X", "y"]}, tmp_path)


def test_a_list_of_test_files_names_the_sets(read):
    assert list(read(test=["test.csv", "train.csv"]).tests) == ["test", "train"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train": "absent.csv"}, "Cannot read .*absent.csv"),
        ({"train": None}, "train must name a file.*missing"),
        ({"target": None}, "target is missing"),
        ({"target": "label"}, "has no column 'label'"),
        ({"taget": "pair"}, "Did you mean 'target'"),
        ({"seeds": 3}, "Move it above"),
        ({"left": "a_*"}, "left and right go together"),
        ({"left": "a_*", "right": "b_x"}, "^left names 2"),
        ({"groups": ["id", "who", "a_x"], "columns": "b_*"}, "one for each side"),
        ({"left": "a_*", "right": "a_*"}, "^left and right name 'a_x', 'a_y' twice"),
        ({"columns": ["a_x", "pair"]}, "'pair' is the target"),
        ({"columns": 3}, "a name or a list"),
        ({"test_text": HEADER.replace("b_y", "c") + ROWS}, "test.csv has no column 'b_y'"),
        ({"test_text": HEADER + ROWS.replace("3,4,5", "3,,5")}, "test.csv, line 3, column 'b_x'"),
        ({"test_text": HEADER + ROWS.replace("other", "odd")}, "line 3.*'odd', which no training"),
        ({"test_text": HEADER + ROWS.replace("q,other", "q,")}, "line 3, column 'pair' is empty"),
        ({"train_text": HEADER + ROWS.replace(",q,", ",,")}, "line 3, column 'who' is empty"),
    ],
)
def test_a_mistake_in_a_table_or_its_keys_is_named(read, change, message):
    with pytest.raises(InputError, match=message):
        read(**change)


def test_arrays_are_found_by_their_usual_names_or_by_keys(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, y=Y, groups=[[5, 6], [6, 7], [5, 5], [7, 7]])
    np.savez_compressed(tmp_path / "b.npz", u=X[:, :2], v=X[:, 2:], same=[b"n", b"y"] * 2)
    usual = read_dataset({"train": "a.npz", "test": {"again": "a.npz"}}, tmp_path)
    named = read_dataset({"train": "b.npz", "left": "u", "right": "v", "target": "same"}, tmp_path)
    assert usual.train.groups.tolist() == [[0, 1], [1, 2], [0, 0], [2, 2]]
    assert usual.tests["again"].X.tolist() == named.train.X.tolist() == X.tolist()
    assert named.train.y.tolist() == ["n", "y", "n", "y"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"data": X, "y": Y}, "has no array 'X'. It has 'data', 'y'"),
        ({"X": X[:, :3], "y": Y}, "has 3 inputs, but the training rows have 4"),
        ({"X": X, "y": Y[:3]}, "one label for each of the 4 rows"),
        ({"X": X, "y": Y + 1}, "the label 2, which no training row has"),
        ({"X": X, "y": [0, np.nan, 0, 1]}, r"y\[1\] is blank"),
        ({"X": np.where(X == 6, np.nan, X), "y": Y}, r"X\[1, 2\] is nan"),
        ({"X": X.reshape(4, 2, 2), "y": Y}, r"shape \(rows, features\)"),
        ({"X": X.astype(str), "y": Y}, "real numbers"),
    ],
)
def test_a_mistake_in_arrays_is_named(tmp_path, arrays, message):
    np.savez(tmp_path / "train.npz", X=X, y=Y)
    np.savez(tmp_path / "test.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read_dataset({"train": "train.npz", "test": "test.npz"}, tmp_path)


def test_objects_in_an_archive_are_never_unpickled(tmp_path, monkeypatch):
    np.savez(tmp_path / "a.npz", X=X, y=Y.astype(object))
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    with pytest.raises(InputError, match="holds Python objects"):
        read_dataset({"train": "a.npz"}, tmp_path)


def test_an_archive_that_is_cut_short_or_claims_a_vast_array_is_refused(tmp_path):
    np.savez(tmp_path / "cut.npz", X=X, y=Y)
    (tmp_path / "cut.npz").write_bytes((tmp_path / "cut.npz").read_bytes()[:-40])
    with zipfile.ZipFile(tmp_path / "vast.npz", "w") as archive, archive.open("X.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    for name in ("cut.npz", "vast.npz"):
        with pytest.raises(InputError, match="is damaged"):
            read_dataset({"train": name}, tmp_path)
