"""`fit_words`, on frames and plain rows."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import relprior as rp
from relprior.cli import main

EXAMPLE = Path(__file__).parents[3] / "examples" / "syllables.csv"
ITEMS = ["first", "second", "third"]
ROWS, LABELS = [["le", "le"], ["di", "je"], ["wi", "wi"], ["le", "di"]], ["AA", "AB"] * 2


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_frame_gives_the_model_file_that_the_command_writes(read, tmp_path):
    options = "--target", "pattern", "--items", ",".join(ITEMS), "-o", str(tmp_path / "command")
    assert main(["fit", str(EXAMPLE), *options]) == 0
    frame = read(EXAMPLE)
    y = [str(label) for label in frame["pattern"]]
    rp.fit_words(frame, y, columns=ITEMS, random_state=0).save(tmp_path / "python")
    assert (tmp_path / "python").read_bytes() == (tmp_path / "command").read_bytes()


def test_plain_rows_teach_a_rule_for_unseen_words():
    model = rp.fit_words(ROWS, LABELS, random_state=0)
    assert model.columns == ("x0", "x1")
    assert model.predict([["ko", "ba"], ["po", "PO"]]).tolist() == ["AB", "AA"]


def test_words_that_differ_only_in_case_get_a_warning_that_names_the_argument():
    with pytest.warns(rp.RelpriorWarning, match="'Le', 'le'.*match_case=True") as caught:
        rp.fit_words([*ROWS, ["Le", "le"]], [*LABELS, "AA"], epochs=1)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("X", "y", "columns", "message"),
    [
        (ROWS, LABELS[:3], None, "4 rows, but y has shape"),
        (["le", "di"], LABELS[:2], None, "rows of words of one length"),
        ([["le"] * 13], ["A"], None, "from 2 to 12 columns"),
        (ROWS, LABELS, ["a", "a"], "'a', 'a'"),
        (pd.DataFrame(ROWS), LABELS, None, "text for a name"),
        (pd.DataFrame(columns=["a", "b"]), [], None, "no rows"),
        ([["le", None]], ["A"], None, "Row 0 of X, column 'x1', holds no word"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(X, y, columns, message):
    with pytest.raises(rp.InputError, match=message):
        rp.fit_words(X, y, columns=columns)
