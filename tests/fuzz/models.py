"""Damaged model files, most with a right checksum, and all that is done with one that loads."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from mutations import REALS, damaged_bytes, damaged_json

import relprior as rp
from relprior.cli import main
from relprior.storage.model_file import read_model, write_model

FIXTURES = Path(__file__).parents[1] / "fixtures"
SOUND = ["classifier-1", "words-1", "matcher-1", "matcher-2", "table-1"]


@patch("relprior.storage.model_file._require_unicode", lambda header: None)
def make(rng, path):
    sound = FIXTURES / f"{rng.choice(SOUND)}.safetensors"
    model = read_model(sound)
    match rng.randrange(8):
        case 0:
            path.write_bytes(damaged_bytes(rng, sound.read_bytes()))
        case 1 | 2 | 3:
            name = rng.choice(sorted(model.arrays))
            if model.kind == "matcher":  # Most of its arrays are tables of hashes.
                name = rng.choice([name, rng.choice(sorted(filter(str.isalpha, model.arrays)))])
            with np.errstate(all="ignore"):
                array = np.ascontiguousarray(damaged_array(rng, model.arrays[name].copy()))
            write_model(path, model._replace(arrays=model.arrays | {name: array}))
        case _:
            write_model(path, model._replace(description=damaged_json(rng, model.description)))


def damaged_array(rng, array):
    match rng.randrange(4):
        case 0:
            return array.astype(rng.choice(["?", "u1", "i4", "u8", "f2", "f4", "f8", "c8"]))
        case 1:
            return rng.choice([array[:0], array[1:], array[::-1], array[None], array.T])
    value = np.array(rng.choice([*REALS, 0, -1, 3e38, -3e38])).astype(array.dtype)
    array.flat[:: rng.choice([1, 2, 1000])] = value
    return array


def use(path):
    model, table, out = rp.load(path), f"{path}.csv", f"{path}.out.csv"
    repr(model)
    model.save(f"{path}.again")
    if isinstance(model, rp.RecordMatcher):
        sides = [FIXTURES / f"matcher-1-{side}.csv" for side in ("left", "right")]
        main(["link", *map(str, sides), "--model", str(path), "-o", out])
        assert model.link(*map(pl.read_csv, sides))["probability"].is_finite().all()
        return
    if isinstance(model, rp.TableClassifier):
        rows = pl.read_csv(FIXTURES / "table-1-rows.csv", infer_schema=False)
        main(["export", str(path), "--onnx", f"{path}.onnx"])
        assert np.isfinite(model.transform(rows)).all()
        assert np.isfinite(model.predict_proba(rows)).all()
    elif isinstance(model, rp.RelationalClassifier):
        rows = pl.DataFrame({name: [5, 15] for name in ("a1", "a2", "a3", "b1", "b2", "b3")})
        main(["verify", str(path), "--timeout", "1"])
        main(["export", str(path), "--onnx", f"{path}.onnx"])
    else:
        rows = pl.DataFrame({"a": ["le", "not"], "b": ["di", "di"], "c": ["le", "we"]})
    rows.write_csv(table)
    if main(["predict", str(path), table, "-o", out]) == 0:
        assert np.isfinite(model.predict_proba(rows)).all()
