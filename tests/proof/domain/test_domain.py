from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from relprior.proof.domain import Domain, numeric_encoder
from relprior.tables.encoder import Encoder

GIVEN = {"from": ["Rail", "Sea", None], "items": [1, 2.5, 1e17], "opens": ("9:00", "17:00", 15)}


def encoded(domain, frame):
    return domain.encoder.encode(frame, range(len(domain.spans)))


def test_a_domain_holds_its_training_rows_and_unseen_categories(domain, orders):
    assert domain.contains(encoded(domain, orders)).all()
    assert domain.contains(encoded(domain, orders.assign(to="space"))).all()


@pytest.mark.parametrize(
    "change",
    [
        {"items": 10},
        {"items": 1.5},
        {"price": 5.001},
        {"weight": 3.6},
        {"from": None},
        {"paid": "maybe"},
    ],
)
def test_a_row_out_of_range_off_the_grid_or_newly_blank_is_outside(domain, orders, change):
    assert not domain.contains(encoded(domain, orders.assign(**change))).any()


@pytest.mark.parametrize("given", [None, GIVEN])
def test_samples_are_inside_and_show_ties_blanks_and_unseen_values(domain, given):
    domain = domain.narrowed(given)
    V = domain.sample(2000, np.random.default_rng(0))
    assert domain.contains(V).all()
    assert 0 < np.isnan(V[2]).mean() < 0.1
    assert 0 < (V[9] >= len(domain.encoder.vocabulary)).mean() < 0.2
    assert (V[0] == V[1]).mean() > 0.05


def test_samples_keep_to_one_hot_groups():
    domain = Domain.of_features("abc", np.tile(np.eye(3), (20, 1))).narrowed({"b": [0]})
    V = domain.sample(50, np.random.default_rng(0))
    assert np.unique(V.T, axis=0).tolist() == [[0, 0, 1], [1, 0, 0]]
    assert domain.contains(np.array([[1.0, 1, 0], [0, 0, 0], [0, 1, 0]])).tolist() == [1, 0, 0]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("given", [None, GIVEN])
def test_a_row_in_the_users_terms_is_encoded_as_it_was(domain, given, frame):
    domain = domain.narrowed(given)
    opened, known = domain.open_columns, len(domain.encoder.vocabulary)

    def renumbered(values):
        """Number the unseen codes in their order of appearance."""
        unseen = list(dict.fromkeys(code for code in values[opened] if code >= known))
        values[opened] = [known + unseen.index(c) if c >= known else c for c in values[opened]]
        return values

    V = domain.sample(40, np.random.default_rng(1))
    V[opened, 0] = known + np.arange(len(opened))
    for values in V.T:
        again = encoded(domain, frame([domain.row(values)]))[:, 0]
        np.testing.assert_array_equal(renumbered(again), renumbered(values))


def test_open_columns_grow_with_the_vocabulary(domain):
    encoder = replace(domain.encoder, vocabulary=(*domain.encoder.vocabulary, "rail"))
    grown = domain.with_encoder(encoder)
    gains = [new.high - old.high for new, old in zip(grown.spans, domain.spans, strict=True)]
    assert gains == [i in domain.open_columns for i in range(16)]
    assert grown.encoder == encoder


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ([0], "items: 1, 2.5 or 1e+17"),
        (
            [1, 2],
            "price: from 1.05 to 99.99 in steps of 0.01; "
            "weight: any number from -3.5 to 3.5, or blank",
        ),
        ([3], "sent: each day from 2024-01-01 to 2024-03-31"),
        ([6], "opens: every 15 minutes from 09:00:00 to 17:00:00"),
        ([8, 14], "from: 'Sea' or 'rail', or blank; gift: 'no' or 'yes'"),
        ([10, 11, 15], "extras, zip and code: any value, seen or not"),
    ],
)
def test_a_description_is_in_the_users_terms(domain, columns, words):
    assert domain.narrowed(GIVEN).describe(columns) == words


def test_a_description_of_200_columns_is_short():
    names, rng = [f"x{i}" for i in range(200)], np.random.default_rng(0)
    assert Domain.of_bits(numeric_encoder(names)).describe() == "x0 to x199: 0 or 1"
    one_hot = np.eye(10)[rng.integers(10, size=(300, 20))].reshape(300, 200)
    assert Domain.of_features(names, one_hot).describe().endswith("x29, and in 17 more groups")
    text = Domain.of(*Encoder.fit(rng.normal(size=(50, 200)))).describe()
    assert text.endswith("; 193 more columns, each in its own range")
    assert len(text) < 600
