"""The public sets, and draws of their training labels."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from relprior.records.version1.asking import pool_of

from relprior.errors import RelpriorWarning
from relprior.records.features.fields import Field, pair_fields
from relprior.records.labels import Labels, read_labels, read_pairs
from relprior.records.tables import Pairs, Tables, pair_keys, tables_of
from relprior.records.version1.comparison import Comparer
from relprior.records.version1.model import prepare
from relprior.records.version1.values import canonical

SETS = ("fodors-zagats", "beer", "dblp-acm", "amazon-google", "abt-buy")
POOL_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Case:
    """Two encoded tables, the labels that may be learned from, and the pairs to decide."""

    tables: Tables
    fields: tuple[Field, ...]
    comparer: Comparer
    training: Labels
    pairs: Pairs

    def cleaned(self, field: Field) -> pl.Series:
        """Return a field's values as we clean them, so that no peer loses by spelling."""
        return canonical(field.kind, field.columns(self.tables))


def read(folder: Path, name: str) -> pl.DataFrame:
    return pl.read_csv(folder / f"{name}.csv", infer_schema=False)


def load(folder: Path, split: str) -> tuple[Case, NDArray[np.bool_]]:
    """Return a set and the answers to its split, whose pairs are dropped from the training ones."""
    tables = tables_of(read(folder, "left"), read(folder, "right"), "id")
    fields, held_out = pair_fields(tables, {}, ()), read(folder, split)
    pairs = read_pairs(held_out, tables)
    with warnings.catch_warnings(action="ignore", category=RelpriorWarning):
        labels = read_labels(read(folder, "train"), tables)
    training = subset(labels, ~np.isin(pair_keys(labels.pairs), pair_keys(pairs)))
    case = Case(tables, fields, prepare(tables, fields), training, pairs)
    return case, (held_out["match"] == "1").to_numpy()


def subset(labels: Labels, rows: NDArray) -> Labels:
    return Labels(labels.pairs[rows], labels.match[rows])


def drawn(case: Case, count: int, seed: int) -> Labels:
    """Return training labels at random, and so at the set's own rate of matches."""
    order = np.random.default_rng([count, seed]).permutation(len(case.training.match))
    return subset(case.training, order[:count])


def chosen(case: Case, count: int, seed: int) -> Labels:
    """Return the labels that `relprior label` asks for, within a random part of the training."""
    known = drawn(case, int(POOL_SHARE * len(case.training.match)), seed)
    pool, labels = pool_of(case.comparer, known.pairs), Labels.none()
    for _ in range(count):
        question = pool.most_informative(labels, skipped=Labels.none().pairs)
        pairs = np.vstack([labels.pairs, [question.left, question.right]])
        labels = Labels(pairs, known.of(pairs) == 1)
    return labels
