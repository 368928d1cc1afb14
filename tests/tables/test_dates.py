import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest

from relprior.tables.dates import days, minutes
from relprior.tables.encoder import Encoder

MARCH_4 = (dt.date(2020, 3, 4) - dt.date(1970, 1, 1)).days


@pytest.mark.parametrize("copies", [1, 300])
@pytest.mark.parametrize(
    ("cell", "hours"),
    [
        ("2020-03-04", 0),
        ("04.03.20", 0),
        ("4/3/2020 6:00 PM", 18),
        ("Wed, March 4th, 2020", 0),
        ("4. März 2020", 0),
        ("04-MAR-20", 0),
        ("2020年3月4日", 0),
        ("2020-03-04 12:00", 12),
        ("2020-03-04T06:00:00.000Z", 6),
        ("2020-03-04 08:30:00+05:30", 3),
        ("2020-03-03T22:00:00-0500", 3),
    ],
)
def test_a_date_is_read_in_any_spelling(cell, hours, copies):
    assert (days(pl.Series([cell] * copies))["dmy"] == MARCH_4 + hours / 24).all()


@pytest.mark.parametrize("cell", ["2021-02-29", "2020-13-01", "1.2.10", "2020-03-04 25:00", "May"])
def test_what_is_no_date_is_nan(cell):
    assert np.isnan(list(days(pl.Series([cell])).values())).all()


def test_times_and_durations_are_minutes():
    cells = ["09:30", "12:15 am", "30:05:00", "-00:00:30", "1 days 00:01:00", "-1 days +23:00:00"]
    assert minutes(pl.Series(cells)).tolist() == [570, 15, 1805, -0.5, 1441, -60]


def test_typed_moments_with_a_zone_are_read_in_utc():
    local = [dt.datetime(2020, 3, 4, 7), None]
    for frame in (
        pl.DataFrame({"a": pl.Series(local).dt.replace_time_zone("Europe/Berlin")}),
        pd.DataFrame({"a": pd.to_datetime(local).tz_localize("Europe/Berlin")}),
    ):
        np.testing.assert_array_equal(Encoder.fit(frame)[1], [[MARCH_4 + 0.25, np.nan]])
