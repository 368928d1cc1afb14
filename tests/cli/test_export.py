import json
import sys

import numpy as np
import onnxruntime
import pytest

import relprior as rp
from relprior.cli import main
from relprior.prior.methods import METHODS

X, y, X_test, _ = rp.tasks.equality(4)


def exported(classifier, folder):
    classifier.save(folder / "model")
    assert main(["export", str(folder / "model"), "--onnx", str(folder / "model.onnx")]) == 0
    return onnxruntime.InferenceSession(folder / "model.onnx")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [1, 7])
def test_onnx_runtime_gives_the_classifiers_probabilities(method, scale, tmp_path):
    labels = np.array(["same", "other", "odd"])[y + y * X[:, 0].astype(int)]
    classifier = rp.RelationalClassifier(method=method, strength=0.1, depth=2, random_state=0)
    session = exported(classifier.fit(scale * X, labels), tmp_path)
    (probabilities,) = session.run(["probabilities"], {"features": scale * X_test})
    np.testing.assert_allclose(probabilities, classifier.predict_proba(scale * X_test), atol=1e-4)
    assert probabilities.std() > 0.1
    facts = session.get_modelmeta().custom_metadata_map
    assert json.loads(facts["classes"]) == ["odd", "other", "same"]


def test_small_differences_between_large_values_survive(tmp_path):
    times = 1.7e9 + X.astype(np.float64)
    classifier = rp.RelationalClassifier(random_state=0).fit(times, y)
    (logits,) = exported(classifier, tmp_path).run(["logits"], {"features": times})
    assert (logits.argmax(axis=1) == y).all()


def test_a_missing_extra_is_named_with_its_install_command(tmp_path, monkeypatch, capsys):
    for module in ("onnx", "onnx_graph"):
        monkeypatch.delitem(sys.modules, f"relprior.models.{module}", raising=False)
    monkeypatch.delattr("relprior.models.onnx", raising=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert main(["export", "model", "--onnx", str(tmp_path / "model.onnx")]) == 2
    assert "pip install '.[onnx]'" in capsys.readouterr().err


def test_save_onnx_writes_the_file_that_the_command_writes(tmp_path):
    classifier = rp.RelationalClassifier(strength=0.1, epochs=2, random_state=0).fit(X, y)
    exported(classifier, tmp_path)
    classifier.save_onnx(tmp_path / "python.onnx")
    assert (tmp_path / "python.onnx").read_bytes() == (tmp_path / "model.onnx").read_bytes()
