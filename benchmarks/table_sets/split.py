"""Training and test rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Split(NamedTuple):
    X_train: pd.DataFrame
    y_train: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series


def split_of(train: pd.DataFrame, test: pd.DataFrame, target: str) -> Split:
    train, test = train.reset_index(drop=True), test.reset_index(drop=True)
    return Split(train.drop(columns=target), train[target], test.drop(columns=target), test[target])


def shuffled(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    return table.iloc[np.random.default_rng(seed).permutation(len(table))]


def random_split(table: pd.DataFrame, target: str, seed: int, rows: int | None = None) -> Split:
    """`rows` rows to train on, by default three quarters, and the rest to test on."""
    rows = len(table) * 3 // 4 if rows is None else rows
    table = shuffled(table, seed)
    return split_of(table.iloc[:rows], table.iloc[rows:], target)
