"""The random sample that `relprior evaluate` leaves beside a file of labels, to be asked first."""

from pathlib import Path

import numpy as np

from relprior.errors import InputError
from relprior.records.labels.reading import PAIR_COLUMNS, TABLE_COLUMNS, read_pairs
from relprior.records.tables import Pairs, Tables, pair_keys
from relprior.tables.reading import read_table


def sample_path(labels: Path) -> Path:
    """Return where the sample is kept: `labels.sample.csv` for `labels.csv`."""
    return labels.parent / f"{labels.stem}.sample.csv"


def is_of_a_pool(labels: Path) -> bool:
    """Say whether there is a sample, of tables that were linked and de-duplicated together."""
    path = sample_path(labels)
    return path.exists() and all(map(read_table(path).matches, TABLE_COLUMNS))


def read_sample(labels: Path, tables: Tables) -> Pairs:
    """Return the sampled pairs in the order in which to ask, or none if there is no sample."""
    path = sample_path(labels)
    if not path.exists():
        return np.empty((0, 2), np.intp)
    try:
        pairs = np.sort(read_pairs(read_table(path, expected=PAIR_COLUMNS), tables))
    except InputError as error:
        raise InputError(
            f"{error} If this sample was drawn for other tables, delete {path}."
        ) from error
    if not tables.single and np.equal(*tables.turns[pairs].T).any():
        raise InputError(
            f"{path} has pairs within one table, but these two are only linked to each other. "
            "Pool them, as they were for the clusters, or delete the sample."
        )
    return pairs


def unasked(sample: Pairs, asked: Pairs) -> Pairs:
    """Return the sampled pairs that have neither an answer nor a skip, in order."""
    return sample[~np.isin(pair_keys(sample), pair_keys(asked))]
