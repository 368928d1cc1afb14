import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

import relprior as rp
from relprior.prior.methods import METHODS
from relprior.storage.model_file import read_model, write_model

X, y, X_test, _ = rp.tasks.equality(4)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "model.safetensors"
    rp.RelationalClassifier(epochs=2, random_state=0).fit(X, y).save(path)
    return path


def test_a_classifier_of_format_1_opens_whole():
    loaded = rp.load(Path(__file__).parent / "fixtures/classifier-1.safetensors")
    rows = [[5, 15, 5, 5, 15, 5], [5, 15, 5, 5, 15, 15]]
    frame = pd.DataFrame(rows, columns=["a1", "a2", "a3", "b1", "b2", "b3"])
    assert loaded.predict(frame).tolist() == ["same", "changed"]
    assert loaded.predict_proba(frame)[:, 0] == pytest.approx([0.051812, 0.991947], abs=1e-6)
    assert (loaded.positive_, loaded.strength_, loaded.reliance_) == ("same", 30, 0.5)
    assert (loaded.relation_, loaded.hidden) == (rp.equality(3), 8)


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_classifier_is_the_one_that_was_saved(method, path):
    frame = pd.DataFrame(7 * X, columns=list("abcdefgh"))
    saved = rp.RelationalClassifier(rp.equality(4), method=method, depth=2, epochs=np.int64(2))
    saved.fit(frame, 1 - y).save(path)
    loaded = rp.load(path)
    assert np.array_equal(loaded.predict_proba(frame), saved.predict_proba(frame))
    assert loaded.get_params() == saved.get_params()
    assert (loaded.positive_, loaded.strength_) == (1, saved.strength_)
    assert loaded.feature_names_in_.tolist() == list("abcdefgh")


@pytest.mark.parametrize(
    "labels",
    [["007", "é"], [True, False], [2**60, 2**60 + 1], [1.0, 2.0], np.array(["a", "b"], object)],
)
def test_labels_keep_their_values_and_type(labels, path):
    saved = rp.RelationalClassifier(epochs=1).fit(X, np.asarray(labels)[y])
    saved.save(path)
    np.testing.assert_array_equal(rp.load(path).classes_, saved.classes_, strict=True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content: content.replace(b'positive\\": 0', b'positive\\": 1'),
        lambda content: b"\xff" * 8 + content[8:],
        lambda content: pickle.dumps({"weights": [1]}),
    ],
)
def test_a_damaged_file_is_refused_by_name(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(rp.InputError, match=r"model\.safetensors is damaged"):
        rp.load(path)


@pytest.mark.parametrize(
    "change",
    [{"layers": 3}, {"fusion": "mid"}, {"fusion": "late"}, {"positive": 2}, {"columns": ["a"]}],
)
def test_a_file_that_contradicts_itself_is_refused(path, change):
    model = read_model(path)
    write_model(path, model._replace(description=model.description | change))
    with pytest.raises(rp.InputError, match="is damaged"):
        rp.load(path)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"relprior": json.dumps({"format_version": 99})}, "format 99, which is newer"),
        (None, "not one of relprior's"),
    ],
)
def test_a_newer_or_foreign_file_is_told_from_a_damaged_one(path, metadata, message):
    save_file({"x": np.zeros(1)}, path, metadata)
    with pytest.raises(rp.InputError, match=message):
        rp.load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(rp.InputError, match=r"Cannot read .*nothing: No such file"):
        rp.load(tmp_path / "nothing")
