"""Models of words, in Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import relprior as rp
from relprior.models.words.codes import codes, spelling
from relprior.models.words.fitting import fit_words, require_trainable
from relprior.models.words.rows import read_rows
from relprior.storage.model_file import read_model, write_model

FIXTURE = Path(__file__).parents[2] / "fixtures" / "words-1.safetensors"
SEEN, UNSEEN = ["le", "di", "wi", "je", "de"], [f"new{i}" for i in range(95)]


def examples(patterns, count, vocabulary):
    """Return rows that follow the patterns in turn. N stands for the word "not"."""
    rng = np.random.default_rng(0)
    labels = np.resize(patterns, count)
    casts = [dict(zip("ABC", rng.permutation(vocabulary), strict=False)) for _ in labels]
    return [[c.get(x, "not") for x in p] for c, p in zip(casts, labels, strict=True)], labels


def fitted(X, y, **parameters):
    rows = read_rows(list(zip(*X, strict=True)), None, match_case=False)
    names = tuple("abcdef"[: len(X[0])])
    return fit_words(rows, y, columns=names, match_case=False, random_state=0, **parameters)


def test_a_code_is_the_start_of_the_published_digest():
    assert np.packbits(codes(["abc"])).tobytes().hex() == "ba7816bf8f01cfea"


def test_words_that_are_spelled_alike_have_distant_codes():
    bits = codes([f"word{i}" for i in range(1000)]).astype(float)
    assert (bits @ (1 - bits.T) + (1 - bits) @ bits.T)[np.triu_indices(1000, 1)].min() > 8


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (" ice\xa0 cream\u200b", "ice cream", True),
        ("e\u0301", "\xc9", True),
        ("\uff2ce", "le", True),
        ("\xe9", "e", False),
        ("007", "7", False),
    ],
)
def test_spacing_form_and_case_make_no_new_word(one, other, same):
    assert (spelling(one, match_case=False) == spelling(other, match_case=False)) == same


@pytest.mark.parametrize(
    "patterns",
    [["AA", "AB"], ["ABA", "ABB", "AAB", "AAA", "ABC"], ["ABAB", "ABBA"], ["ABCABC", "ABCCBA"]],
)
def test_sixteen_rows_teach_a_rule_that_holds_for_unseen_words(patterns):
    model = fitted(*examples(patterns, 16, SEEN))
    X, y = examples(patterns, 500, UNSEEN)
    assert model.predict(X).tolist() == y.tolist()
    assert model.keywords == ()


def test_a_mislabelled_row_does_not_spoil_the_rule():
    X, y = examples(["ABA", "ABB"], 24, SEEN)
    y[0] = "ABB"
    tests, truth = examples(["ABA", "ABB"], 500, UNSEEN)
    assert fitted(X, y).predict(tests).tolist() == truth.tolist()


@pytest.mark.parametrize("true", [["NBN"], ["ABA", "NBB"], ["NBN", "NBB"]])
def test_a_rule_that_depends_on_a_word_holds_among_unseen_ones(true):
    patterns = ["ABA", "ABB", "NBN", "NBB"]
    X, y = examples(patterns, 16, SEEN)
    model = fitted(X, np.isin(y, true))
    X, y = examples(patterns, 500, UNSEEN)
    assert model.keywords == ("not",)
    assert model.predict(X).tolist() == np.isin(y, true).tolist()


def test_a_word_that_merely_goes_with_a_pattern_is_no_keyword():
    X, y = examples(["NBN", "ABB"], 16, SEEN)
    assert fitted(X, y).predict([["a", "b", "a"], ["not", "b", "b"]]).tolist() == ["NBN", "ABB"]


def test_a_model_of_format_1_opens_whole_and_is_saved_unchanged(tmp_path):
    model = rp.load(FIXTURE)
    rows = [["x", "y", "X"], ["x", "y", "y"], ["Not", "y", "not"], ["not", 7, 7.0]]
    assert model.predict(rows).tolist() == ["yes", "no", "no", "yes"]
    assert (model.columns, model.keywords) == (("a", "b", "c"), ("not",))
    model.save(tmp_path / "again")
    assert np.array_equal(
        rp.load(tmp_path / "again").predict_proba(rows), model.predict_proba(rows)
    )


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_is_read_by_column_name(frame):
    X = frame({"b": ["NA", "null"], "id": [1, 2], "c": ["007", "null"], "a": ["007", "7"]})
    assert rp.load(FIXTURE).predict(X).tolist() == ["yes", "no"]


def test_many_rows_are_answered_in_their_order():
    X = [[f"w{i}", "b", "b" if i % 3 else f"w{i}"] for i in range(10_050)]
    assert rp.load(FIXTURE).predict(X).tolist() == ["yes", "no", "no"] * 3350


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (["le", "di", "le"], r"rows of 3 words .* shape \(3,\)"),
        ([["le", "di", "le"], ["le"]], "rows of 3 words"),
        (
            [["le", "di", "le"], ["le", None, " "]],
            "Row 1 of X, column 'b', holds no word.* 2 cells",
        ),
        (pd.DataFrame({"a": ["le"], "b": ["di"], "c": [np.nan]}), "column 'c', holds no word"),
        (pl.DataFrame({"a": ["le"], "b": ["di"]}), "called 'c'"),
    ],
)
def test_what_is_not_rows_of_words_is_refused(X, message):
    with pytest.raises(rp.InputError, match=message):
        rp.load(FIXTURE).predict(X)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scheme": "later"}, "'later'.*Upgrade"),
        ({"keywords": []}, "is damaged"),
        ({"columns": [1, 2, 3]}, "is damaged"),
    ],
)
def test_a_file_whose_words_cannot_be_coded_is_refused(change, message, tmp_path):
    model = read_model(FIXTURE)
    model.description["words"] |= change
    write_model(tmp_path / "m", model)
    with pytest.raises(rp.InputError, match=message):
        rp.load(tmp_path / "m")


def test_more_rows_than_the_limit_are_refused():
    require_trainable("big.csv", 200_000, 3)
    with pytest.raises(rp.InputError, match="limit for 3 items is 200,000"):
        require_trainable("big.csv", 200_001, 3)
