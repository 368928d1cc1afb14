"""The matcher's file, in format 2.

Only a change of format calls for a new fixture: python tests/records/test_storage.py
"""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import relprior as rp
from relprior.storage.model_file import read_model, write_model

FIXTURES = Path(__file__).parents[1] / "fixtures"
FILE, DECIDED = FIXTURES / "matcher-2.safetensors", FIXTURES / "matcher-2-pairs.csv"
TABLES = [
    pl.read_csv(FIXTURES / f"matcher-1-{side}.csv", infer_schema=False)
    for side in ("left", "right")
]
PARAMETERS = {"kinds": {"first_name": "name"}, "must_agree": ["postcode"]}


def test_the_fixture_decides_as_recorded_from_its_stored_weights():
    expected, matcher = pl.read_csv(DECIDED), rp.load(FILE)
    found = matcher.predict(*TABLES, expected)
    assert repr(matcher) == repr(rp.RecordMatcher(**PARAMETERS))
    assert expected["probability"].is_between(0.001, 0.999).any()
    assert found["match"].to_list() == expected["match"].to_list()
    np.testing.assert_allclose(found["probability"], expected["probability"], atol=1e-4)


def test_the_fixture_opens_whole(tmp_path):
    rp.load(FILE).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == FILE.read_bytes()
    assert read_model(FILE).version == 2


def test_a_file_holds_no_cell_of_any_record(people, tmp_path):
    rp.RecordMatcher().fit(*people).save(tmp_path / "matcher")
    content = (tmp_path / "matcher").read_bytes().lower()
    cells = {cell.lower() for table in people for row in table.rows() for cell in row}
    long = [cell for cell in cells if len(cell) > 6]
    assert len(long) > 100
    assert not [cell for cell in long if cell.encode() in content]


def refused(path, model):
    write_model(path / "damaged", model)
    with pytest.raises(rp.InputError, match="is damaged"):
        rp.load(path / "damaged")


@pytest.mark.parametrize(
    "change",
    [
        lambda array: array[None],
        lambda array: np.concatenate([array, array[-1:]]),
        lambda array: array.astype(np.int16),
        lambda array: np.full_like(array, np.nan if array.dtype.kind == "f" else 7),
    ],
)
def test_any_array_that_no_training_gives_is_refused(change, tmp_path):
    model = read_model(FILE)
    for name, array in model.arrays.items():
        if len(array) > 1:
            with np.errstate(invalid="ignore"):
                refused(tmp_path, model._replace(arrays=model.arrays | {name: change(array)}))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("agree", lambda agree: [99]),
        ("agree", lambda agree: [-1]),
        ("channels", lambda channels: channels[::-1]),
        ("channels", lambda channels: channels[:-1]),
        ("channels", lambda channels: [*channels[:-1], [0, "codes"]]),
        ("channels", lambda channels: [[0, "colour"], *channels[1:]]),
        ("fields", lambda fields: []),
        ("fields", lambda fields: [field | {"kind": "colour"} for field in fields]),
        ("threshold", lambda threshold: 2),
        ("parameters", lambda parameters: parameters | {"must_agree": 3}),
    ],
)
def test_a_description_that_does_not_fit_is_refused(name, change, tmp_path):
    model = read_model(FILE)
    changed = {name: change(model.description[name])}
    refused(tmp_path, model._replace(description=model.description | changed))


if __name__ == "__main__":
    fitted = rp.RecordMatcher(**PARAMETERS).fit(*TABLES)
    fitted.save(FILE)
    fitted.link(*TABLES).write_csv(DECIDED, float_precision=6)
