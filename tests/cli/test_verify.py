import itertools
import re

import numpy as np
import pandas as pd
import pytest

from relprior.cli import main
from relprior.models.relational_classifier import RelationalClassifier
from relprior.relations import compare

BITS = pd.DataFrame(itertools.product([0, 1], repeat=5), columns=["a", "b", "A", "B", "id\x1b"])
SAME = (BITS["a"] == BITS["A"]) & (BITS["b"] == BITS["B"])


@pytest.fixture
def verify(tmp_path, capsys):
    """Fit to the rows, then return the command's exit status and all that it printed."""

    def run(X, same, *options):
        classifier = RelationalClassifier(compare([0, 1], [2, 3], 5), strength=0.01, random_state=0)
        classifier.fit(X, np.where(same, "same", "other")).save(tmp_path / "model")
        return main(["verify", str(tmp_path / "model"), *options]), "".join(capsys.readouterr())

    return run


def test_a_proof_exits_0_and_names_the_positive_label(verify):
    status, text = verify(BITS, SAME)
    assert (status, text.split()[0]) == (0, "Proved.")
    assert "'same'" in text
    assert "trained on values other" not in text


def test_a_counterexample_exits_1_and_marks_the_columns_that_differ(verify):
    status, text = verify(BITS, BITS["a"] == BITS["A"])
    assert status == 1
    assert re.search(r"^  a += (\d) +A += \1$", text, re.MULTILINE)
    assert re.search(r"^  b += (\d) +B += (?!\1)\d +<- differ$", text, re.MULTILINE)
    assert "  id\\x1b = " in text


def test_without_column_names_the_halves_print_one_above_the_other(verify):
    status, text = verify(BITS.to_numpy(), BITS["a"] == BITS["A"])
    assert status == 1
    assert re.search(r"left   \d\d\n  right  \d\d\n {10}\^\n", text)


def test_running_out_of_time_exits_3(verify):
    status, text = verify(BITS, SAME, "--timeout", "1e-9")
    assert (status, text.split()[0]) == (3, "Unknown.")


def test_positive_overrides_the_models_label(verify):
    assert verify(BITS, SAME, "--positive", "other")[0] == 1


def test_a_model_trained_on_other_values_gets_a_caveat(verify):
    assert "covers only inputs of zeros and ones" in verify(BITS * 7, SAME)[1]


@pytest.mark.parametrize(
    "option", [("--positive", "yes"), ("--timeout", "nan"), ("--timeout", "0")]
)
def test_a_bad_option_exits_2(verify, option):
    status, text = verify(BITS, SAME, *option)
    assert (status, text.split()[:2]) == (2, ["Error:", option[0]])


def test_a_file_that_is_no_model_exits_2(tmp_path):
    (tmp_path / "notes").write_text("notes")
    assert main(["verify", str(tmp_path / "notes")]) == 2
    assert main(["verify", str(tmp_path / "missing")]) == 2


def test_positive_names_a_label_that_is_a_number(tmp_path, capsys):
    classifier = RelationalClassifier(compare([0, 1], [2, 3], 5), strength=0.01, random_state=0)
    classifier.fit(BITS, SAME * 7).save(tmp_path / "model")
    assert main(["verify", str(tmp_path / "model"), "--positive", "7"]) == 0
    assert "The label '7'" in capsys.readouterr().out
