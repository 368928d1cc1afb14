import re

import numpy as np
import pandas as pd
import pytest

import relprior as rp
from relprior.models.table.findings.report.plots import bars

A, B = np.random.default_rng(0).integers(0, 50, (2, 200))


@pytest.fixture
def page(tmp_path):
    def page(X, y, **options):
        classifier = rp.TableClassifier(random_state=0).fit(X, y)
        classifier.save_report(tmp_path / "page.html", X, y, **options)
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return page


def test_a_condition_is_plotted_with_its_blanks():
    values, y = np.array([1, 1, 0, np.nan, 1]), np.array([0, 1, 1, 0, 0])
    expected = [("yes", [2, 1]), ("no", [0, 1]), ("blank", [1, 0])]
    assert bars(values, y, 2, yes_or_no=True) == expected


def test_differences_that_only_rounding_tells_apart_share_a_bar():
    values = np.array([0.3 - 0.2, 0.2 - 0.1, -2])
    assert bars(values, np.array([0, 0, 1]), 2, yes_or_no=False) == [
        ("−2", [0, 1]),
        ("0.1", [2, 0]),
    ]


def test_ranges_hold_every_row_once_and_zero_has_its_own():
    values = np.arange(-33.0, 68)
    plotted = dict(bars(values, np.sign(values).astype(int) + 1, 3, yes_or_no=False))
    assert plotted["0"] == [0, 1, 0]
    assert np.sum(list(plotted.values()), axis=0).tolist() == [33, 1, 67]
    assert len(plotted) <= 10


def test_the_page_is_self_contained_and_users_text_stays_text(page):
    X = pd.DataFrame({"<i>a": A, "b</code>": B})
    text = page(X, np.where(A > B, '"><script>', "{{ x }}"), title="<u>")
    assert not re.search(r"<script|<u>|<i>a|b</code>`|https?:|src=", text)
    assert "&lt;i&gt;a" in text
    assert 'title="&#34;&gt;&lt;script&gt;: ' + f'{(A > B).sum()} rows"' in text


def test_classes_beyond_the_colours_share_one(page):
    assert "3 rarer classes" in page(A[:, None], A % 13)


def test_a_table_too_small_to_hold_rows_out_claims_no_accuracy(page):
    text = page(np.ones((6, 2)), [0, 1] * 3)
    assert "not measured" in text
    assert "Found nothing" in text


def test_copies_of_a_row_do_not_flatter_the_accuracy_if_their_groups_are_given(tmp_path):
    rng, groups = np.random.default_rng(0), np.arange(100).repeat(8)
    X, y = rng.normal(size=(100, 4))[groups], rng.integers(2, size=100)[groups]
    model = rp.TableClassifier(random_state=0).fit(X, y, groups=groups)
    model.save_report(tmp_path / "page.html", X, y, groups=groups)
    right, rows = re.search(r"(\d+) right of (\d+)", (tmp_path / "page.html").read_text()).groups()
    assert int(right) < 0.75 * int(rows)
