import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import relprior as rp
from relprior.proof.domain.description import read_domain
from relprior.storage.model_file import read_model, write_model

FIXTURES = Path(__file__).parents[1] / "fixtures"


def domain_of(model):
    return model._model.domain if isinstance(model, rp.TableClassifier) else model._domain


def fit_pairs():
    rng = np.random.default_rng(0)
    quoted, small = np.r_[1, 9.99, rng.integers(100, 1000, 58) / 100], rng.integers(2, size=60)
    X = pd.DataFrame(
        {"quoted": quoted, "paid": np.where(small, quoted, 10), "S": small, "L": 1 - small}
    )
    classifier = rp.RelationalClassifier(
        rp.compare([0], [1], 4), hidden=4, epochs=2, random_state=0
    )
    return classifier.fit(X.astype(np.float32), small)


def fit_table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "shop_id": ["a-shop"] * 200,
            "sent": rng.integers(5, size=200),
            "received": rng.integers(5, size=200),
            "carrier": rng.choice(["air", "sea", None], 200),
            "insured": rng.random(200) < 0.5,
        }
    )
    return rp.TableClassifier(random_state=0).fit(X, X["sent"] == X["received"])


PAIRS = (
    "quoted: from 1 to 9.99 in steps of 0.01; paid: from 1 to 10 in steps of 0.01; "
    "S and L: 0 or 1; exactly one 1 in S and L"
)
TABLE = (
    "shop_id: blank; sent and received: whole numbers from 0 to 4; "
    "carrier: any value, seen or not, or blank; insured: False or True"
)


@pytest.mark.parametrize(("fit", "words"), [(fit_pairs, PAIRS), (fit_table, TABLE)])
def test_a_model_keeps_the_domain_of_its_training_rows(fit, words, tmp_path):
    model = fit()
    assert domain_of(model).describe() == words
    model.save(tmp_path / "model")
    assert read_model(tmp_path / "model").version == 1
    for restored in (rp.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert domain_of(restored) == domain_of(model)


@pytest.mark.parametrize(("name", "words"), [("classifier", PAIRS), ("table", TABLE)])
def test_a_stored_domain_opens_whole_and_is_checked(name, words, tmp_path):
    path = FIXTURES / f"{name}-1-domain.safetensors"
    assert domain_of(rp.load(path)).describe() == words
    file = read_model(path)
    file.description["domain"]["spans"].pop()
    write_model(tmp_path / "model", file)
    with pytest.raises(rp.InputError, match=r"is damaged.*domain"):
        rp.load(tmp_path / "model")


@pytest.mark.parametrize("name", ["classifier", "table"])
def test_a_file_without_a_domain_opens_and_is_saved_without_one(name, tmp_path):
    rp.load(FIXTURES / f"{name}-1.safetensors").save(tmp_path / "model")
    assert domain_of(rp.load(tmp_path / "model")) is None


def test_predict_reads_a_row_of_the_domain_as_the_proof_does():
    classifier = rp.load(FIXTURES / "table-1-domain.safetensors")
    model = classifier._model
    V = model.domain.sample(100, np.random.default_rng(0))
    rows = pd.DataFrame(map(model.domain.row, V.T))
    np.testing.assert_array_equal(model.encode(rows), V)
    assert set(rows["carrier"].dropna()) >= {"air", "sea", "unseen 1"}
    assert classifier.predict(rows).tolist() == (V[1] == V[2]).tolist()


def test_a_torch_copy_notes_the_domain_as_plain_data():
    classifier = fit_pairs()
    note = classifier.to_torch()[-1].relprior_domain
    assert read_domain(json.loads(json.dumps(note))) == classifier._domain


def test_a_classifier_taught_on_bits_has_them_all_as_its_domain(tmp_path):
    X, y, *_ = rp.tasks.equality(3)
    classifier = rp.RelationalClassifier(epochs=2, random_state=0)
    classifier.fit(pd.DataFrame(X, columns=list("abcdef")), y)
    rp.teach(classifier, max_labels=2).classifier.save(tmp_path / "model")
    assert domain_of(rp.load(tmp_path / "model")).describe() == "a to f: 0 or 1"
