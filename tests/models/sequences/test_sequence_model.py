"""To write the fixture anew: python tests/models/sequences/test_sequence_model.py"""

import datetime
import json
import pickle
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import relprior as rp
from relprior.models.sequences import training
from relprior.storage.model_file import read_model, write_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
STORED = [[60, 62, 64, None, 70, 72, 74], [7.5, "x", 7.5, "x"]]


def motifs(pool, count, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.choice(pool, 5, replace=False).tolist() * 3 for _ in range(count)]


def tunes(count, seed=0):
    """A motif, and the same motif at another height."""
    rng = np.random.default_rng(seed)
    starts = rng.choice(np.arange(50, 70), (count, 7))
    return np.hstack([starts, starts + rng.integers(1, 6, (count, 1))]).tolist()


def fitted(sequences, rounds=2, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "_ROUNDS", rounds)
        options = {"hidden": 12, "networks": 1, "random_state": 0} | options
        return rp.SequenceModel(**options).fit(sequences)


@pytest.fixture(scope="module")
def words():
    return fitted(motifs(list("abcdefghijkl"), 60), window=12, networks=2)


@pytest.fixture(scope="module")
def numbers():
    return fitted(tunes(100), window=12)


def test_it_predicts_the_repeat_of_items_that_it_never_saw(words):
    assert words.predict([["X", "Y", "Z", "X", "Y"], [(1, 2), 3, None, (1, 2), 3]]) == ["Z", None]
    assert words.surprise(motifs(list("MNOPQRST"), 1))[0][7:].max() < 1


@pytest.mark.parametrize("shift", [3, 1000, -500])
def test_it_predicts_a_motif_at_any_other_height(numbers, shift):
    motif = [52, 60, 57, 66, 51, 63, 58]
    assert numbers.predict([motif + [note + shift for note in motif[:-1]]]) == [58 + shift]


def test_decimals_have_heights_too():
    model = fitted([[note / 10 for note in tune] for tune in tunes(100)])
    assert model.predict([[5.2, 6.0, 5.7, 6.6, 5.1, 10.2, 11.0, 10.7, 11.6]]) == [10.1]


@pytest.mark.parametrize("name", ["words", "numbers"])
@pytest.mark.parametrize("length", [0, 1, 11, 12, 13, 40, 191, 192, 200])
def test_probabilities_sum_to_one_and_agree_with_the_surprise(request, name, length):
    model, rng = request.getfixturevalue(name), np.random.default_rng(length)
    pool = [*model.items_[:4], "P", "Q", 1001, 1003, None, *(f"id{i}" for i in range(8))]
    prefix = [pool[i] for i in rng.integers(len(pool), size=length)]
    [p] = model.predict_proba([prefix])
    assert {*model.items_, *prefix} <= set(p)
    last = [each[-1] for each in model.surprise([[*prefix, item] for item in [*p, "new"]])]
    np.testing.assert_allclose(np.exp2(-np.array(last[:-1])), list(p.values()), 1e-3, 1e-12)
    assert 0.99 < np.exp2(-np.array(last)).sum() < 1 + 1e-5


def test_surprise_uses_nothing_later_and_no_other_sequence(numbers):
    long = np.concatenate(tunes(30, seed=1)).tolist()
    whole, _ = numbers.surprise([long, tunes(1)[0]])
    for end in (1, 100, 193, 400):
        np.testing.assert_allclose(numbers.surprise([long[:end]])[0], whole[:end], atol=1e-4)


def test_the_expected_items_are_the_predictions_of_each_prefix(numbers):
    tune = [*tunes(1, seed=2)[0][:7], 300, 305, 301, 400, 405, 401, 500]
    [expected] = numbers.expect([tune])
    prefixes = [tune[:end] for end in range(len(tune))]
    best = [max(p.values()) for p in numbers.predict_proba(prefixes)]
    assert expected.items == numbers.predict(prefixes)
    np.testing.assert_allclose(expected.probability, best, 1e-4)


def test_samples_follow_the_distribution_and_the_seed(words):
    assert words.sample(["X", "Y", "Z", "W", "V"] * 2, 3, random_state=0) == ["X", "Y", "Z"]
    assert words.sample([], 8, random_state=1) == words.sample([], 8, random_state=1)
    assert words.sample([], 8) != words.sample([], 8)
    assert words.sample(["a"], 0) == []


def test_a_seed_gives_one_model_and_leaves_torch_alone():
    before = torch.get_rng_state()
    with torch.no_grad():
        first, second = (fitted(tunes(10), rounds=1).surprise(STORED)[0] for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert torch.equal(before, torch.get_rng_state())


def test_it_stops_by_itself_on_noise_near_the_true_entropy():
    rng, calls = np.random.default_rng(0), []
    noise = rng.choice(list("abcd"), (200, 20))
    model = rp.SequenceModel(hidden=8, networks=1, random_state=0)
    model.fit(noise[:100], progress=lambda *call: calls.append(call))
    assert np.mean(model.surprise(noise[100:])) == pytest.approx(2, abs=0.03)
    assert [done for done, _ in calls] == list(range(1, len(calls) + 1))
    assert all(done <= total for done, total in calls)
    assert calls[-1][0] == calls[-1][1] < 400


@pytest.mark.parametrize(
    "lengths", [[50] * 40, [2000], [1000, 1000, 3], [1] * 30, [2], [30_000] * 20]
)
def test_the_split_covers_each_item_once(lengths):
    taught, held = training.split([np.zeros(n) for n in lengths], np.random.default_rng(0))
    times = [np.zeros(n) for n in lengths]
    for sequence, start, end in taught + held:
        times[sequence][start:end] += 1
    assert (np.concatenate(times) == 1).all()
    assert 0 < sum(piece.size for piece in held) <= max(0.15 * sum(lengths), 1)
    if len(lengths) >= 20:
        assert not {p.sequence for p in taught} & {p.sequence for p in held}


def test_empty_and_one_item_sequences_and_blanks_have_results():
    model = fitted([[], ["a"], ["a", None, "b", float("nan")], pd.Series(["b", pd.NA])], rounds=1)
    assert set(model.items_) == {"a", "b", None}
    assert [len(each) for each in model.surprise([[], ["a"], [np.nan, None]])] == [0, 1, 2]
    assert model.surprise([]) == model.predict([]) == []
    assert model.predict([[]])[0] in model.items_


@pytest.mark.parametrize(
    ("sequences", "message"),
    [
        ([], "hold 0"),
        ([["a"]], "hold 1"),
        (["a", "b"], "list\\(text\\)"),
        ([1, 2, 3], "a list of its own"),
        ("abc", "list of lists"),
        (pd.DataFrame({"a": [1]}), "DataFrame"),
        ([{1, 2}], "must be a list of items"),
        ([[[1], [2]]], "tuple"),
    ],
)
def test_what_is_no_list_of_sequences_is_refused(sequences, message):
    with pytest.raises(rp.InputError, match=message):
        rp.SequenceModel().fit(sequences)


@pytest.mark.parametrize("name", ["words", "numbers"])
def test_a_saved_or_pickled_model_answers_alike(request, name, tmp_path):
    model = request.getfixturevalue(name)
    model.save(tmp_path / "model")
    for again in rp.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert again.get_params() == model.get_params()
        assert again.predict_proba(STORED) == model.predict_proba(STORED)


def test_tuples_are_saved_and_other_objects_refused(tmp_path):
    fitted([[("a", (1, None)), True, "b"]], rounds=1).save(tmp_path / "model")
    assert rp.load(tmp_path / "model").items_ == [("a", (1, None)), True, "b"]
    with pytest.raises(rp.InputError, match="is a date"):
        fitted([[datetime.date(2020, 1, 1), "b"]], rounds=1).save(tmp_path / "model")


@pytest.mark.parametrize(
    "change", [{"others": []}, {"networks": 3}, {"window": 0}, {"decimals": 99}]
)
def test_a_file_whose_parts_disagree_is_called_damaged(words, tmp_path, change):
    words.save(path := tmp_path / "model")
    file = read_model(path)
    write_model(path, file._replace(description=file.description | change))
    with pytest.raises(rp.InputError, match="damaged"):
        rp.load(path)


def test_the_stored_format_gives_the_surprise_that_it_gave():
    found = rp.load(FIXTURES / "sequence-2.safetensors").surprise(STORED)
    stored = json.loads((FIXTURES / "sequence-2.json").read_text())
    np.testing.assert_allclose(np.concatenate(found), stored, atol=1e-3)


@contextmanager
def doubles_by_default():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "mode", [torch.inference_mode, lambda: torch.autocast("cpu"), doubles_by_default]
)
def test_it_learns_and_predicts_whatever_mode_pytorch_is_in(mode, tmp_path):
    with mode():
        fitted([list("abcabc")] * 8, rounds=1).save(tmp_path / "model.safetensors")
        assert rp.load(tmp_path / "model.safetensors").predict([list("xyzxy")]) == ["z"]


if __name__ == "__main__":
    model = fitted([*tunes(60), [60, None]], hidden=4, networks=2)
    model.save(FIXTURES / "sequence-2.safetensors")
    surprise = np.concatenate(model.surprise(STORED)).round(5).tolist()
    (FIXTURES / "sequence-2.json").write_text(json.dumps(surprise) + "\n")
