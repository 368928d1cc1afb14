import datetime

import numpy as np
import pandas as pd
import pytest

from relprior.proof.domain import Domain
from relprior.tables.encoder import Encoder


@pytest.fixture(scope="session")
def orders():
    """A table with a column of every kind. Its first two rows hold the ends of the ranges."""
    rng, rows = np.random.default_rng(0), 120

    def between(low, high):
        return np.r_[low, high, rng.integers(low, high + 1, rows - 2)]

    start = pd.Timestamp("2024-01-01")
    return pd.DataFrame(
        {
            "items": between(1, 9),
            "price": between(105, 9999) / 100,
            "weight": np.r_[-3.5, 3.5, np.nan, rng.uniform(-3, 3, rows - 3)],
            "sent": start + pd.to_timedelta(between(0, 90), "D"),
            "seen": start + pd.to_timedelta(between(1, 10**6), "s"),
            "logged": start + pd.to_timedelta(between(1, 10**12), "us"),
            "opens": [datetime.time(*divmod(m, 60)) for m in between(480, 1020)],
            "took": pd.to_timedelta(between(-100, 200_000), "s"),
            "from": rng.choice(["Air", "Sea", "unseen 1"], rows),
            "to": rng.choice(["air", "road", None], rows),
            "extras": rng.choice(["none", "some"], rows),
            "zip": rng.choice(["00123", "04567"], rows),
            "floor": rng.choice(["7", "top", "low"], rows),
            "paid": rng.random(rows) < 0.5,
            "gift": rng.choice(["yes", "no"], rows),
            "code": [f"A{i}" for i in range(rows)],
        }
    )


@pytest.fixture(scope="session")
def domain(orders):
    return Domain.of(*Encoder.fit(orders))
