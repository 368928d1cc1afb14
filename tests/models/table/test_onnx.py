import json
import re
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
import pytest

import relprior as rp
from relprior.cli import main
from relprior.models.table.conditions import OPERATORS, Condition
from relprior.models.table.files import onnx
from relprior.models.table.files.description import describe, read_group
from relprior.models.table.files.probes import probes
from relprior.models.table.measures import Blank, Calendar, EqualPairs, Linear, Occurrences, Spread
from relprior.models.table.model import TableModel
from relprior.models.table.network.ensemble import Ensemble
from relprior.models.table.units import Answer, Flags, Ramps, activity
from relprior.network import Layer
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import Column

ROOT = Path(__file__).parents[3]
STORED = ROOT / "tests/fixtures/table-1.safetensors"

MEASURES = [
    Linear((1,)),
    Linear((1,), (2,)),
    Linear((1, 2), (3,)),
    Linear((2,), (4,), absolute=True),
    Linear((2,), (4,), absolute=True, base=2),
    Linear((2,), (4,), base=4),
    EqualPairs((1, 2, 3, 4)),
    Occurrences((1, 3, 4), 0.3),
    Spread((1, 2, 3)),
    Calendar((4,), "weekday"),
    Calendar((4,), "hour"),
]
GROUPS = (
    *(Answer(Condition(measure, sign, 1.0)) for measure in MEASURES for sign in OPERATORS),
    *(Ramps(measure, (0.0, 1.0, 3.0), 0.5) for measure in MEASURES),
    *(Flags(measure, (0.0, 2.0)) for measure in MEASURES[6:]),
    Answer(Condition(Linear((1, 2), (3,)), "==", 0.0)),
    Answer(Condition(Blank((3,)), "==", 1.0)),
)
UNITS = sum(group.width for group in GROUPS)


def model_of(groups, *members):
    encoder = Encoder(tuple(Column(f"x{i}", "number") for i in range(5)), ())
    return TableModel(encoder, Ensemble(groups, members), (), None, {0: "an id"})


def logits_in_onnx(model, V, path):
    onnx.write_onnx(path, model, np.arange(model.ensemble.classes))
    return onnxruntime.InferenceSession(path).run(["logits"], {"features": V[1:].T})[0]


@pytest.fixture
def transparent():
    """A model whose logits are its units."""
    return model_of(GROUPS, (Layer(np.eye(UNITS, dtype="f4"), np.zeros(UNITS, "f4")),))


def test_every_kind_of_unit_is_the_same_in_onnx_to_the_bit(transparent, tmp_path):
    values = [np.nan, 0, 0.1, 0.2, 0.3, 1, 1.1, 2, -3, -400.25, 19000 + 7 / 24, 1e300]
    V = np.random.default_rng(0).choice(values, (5, 4000))
    found = logits_in_onnx(transparent, V, tmp_path / "model")
    assert np.array_equal(found, next(activity(GROUPS, V)))


def test_every_kind_of_unit_is_read_back_from_its_description():
    described = json.loads(json.dumps(describe(GROUPS)))
    assert tuple(read_group(group, {1, 2, 3, 4}) for group in described) == GROUPS


@pytest.mark.parametrize("group", GROUPS)
def test_the_checked_rows_turn_each_unit_on_and_off(group):
    (units,) = activity([group], probes([group], 5))
    assert (units.min(axis=0) == 0).all()
    assert units.max(axis=0) == pytest.approx(1)


def test_a_graph_that_misses_a_tie_is_not_written(transparent, tmp_path, monkeypatch):
    monkeypatch.setattr(onnx, "ROUNDING", 0.0)
    with pytest.raises(rp.RelpriorError, match="nothing was written"):
        onnx.write_onnx(tmp_path / "model", transparent, np.arange(UNITS))
    assert not (tmp_path / "model").exists()


def test_networks_that_read_nothing_give_the_mean_of_their_biases(tmp_path):
    members = [(Layer(np.zeros((2, 0), "f4"), np.array([b, 0], "f4")),) for b in (1, 2)]
    found = logits_in_onnx(model_of((), *members), np.ones((5, 3)), tmp_path / "model")
    assert found.tolist() == [[1.5, 0]] * 3


def test_save_onnx_writes_the_file_that_the_command_writes(tmp_path):
    rp.load(STORED).save_onnx(tmp_path / "python.onnx")
    assert main(["export", str(STORED), "--onnx", str(tmp_path / "command.onnx")]) == 0
    assert (tmp_path / "python.onnx").read_bytes() == (tmp_path / "command.onnx").read_bytes()


def test_the_manuals_encoder_needs_only_the_onnx_file(tmp_path, monkeypatch):
    page = (ROOT / "docs/classify.md").read_text(encoding="utf-8")
    (example,) = [b for b in re.findall(r"```python\n(.*?)```", page, re.S) if "synonyms" in b]
    assert "relprior" not in example

    classifier = rp.load(STORED)
    rows = pl.concat(
        pl.read_csv(ROOT / name, infer_schema=False).select(classifier.feature_names_in_.tolist())
        for name in ("examples/invoices.csv", "tests/fixtures/table-1-rows.csv")
    )
    monkeypatch.chdir(tmp_path)
    Path("examples").mkdir()
    rows.write_csv("examples/invoices.csv")
    classifier.save_onnx("invoices.onnx")
    exec(example, namespace := {})
    np.testing.assert_allclose(namespace["probabilities"], classifier.predict_proba(rows), 1e-9)
    assert namespace["probabilities"].std() > 0.3
