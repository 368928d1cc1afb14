"""A sample as a table: pairs that `label` can ask, with all that the estimate needs of them."""

import warnings
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.records.evaluation.lookup import OPEN, labelled_pairs, numbered, pair_names
from relprior.records.evaluation.result import Result, names_tables
from relprior.records.evaluation.strata import MOST, STRATA, Sample
from relprior.records.results import SIDES
from relprior.records.tables import pair_keys
from relprior.tables.table import Table, quoted

FORMAT_VERSION = 1


class Stored(NamedTuple):
    """A sample, the records that its pairs number, and the fingerprint of its result."""

    sample: Sample
    records: pl.DataFrame
    fingerprint: str

    def answers(self, labels: Table | None, result: Result) -> NDArray[np.int8]:
        """Return what the labels say of each sampled pair."""
        keys = pl.Series(pair_keys(self.sample.pairs))
        if labels is None:
            return np.full(len(keys), OPEN, np.int8)
        if result.named and not names_tables(labels) and result.records["id"].is_duplicated().any():
            warnings.warn(
                f"{labels.origin.source} has no left_table and right_table, and ids repeat between "
                "the tables, so it answers none of the sample. `label` and `review` add them.",
                RelpriorWarning,
                stacklevel=4,
            )
            return self.answers(None, result)
        pairs, answers, _ = labelled_pairs(labels, result, self.records)
        found = keys.replace_strict(pair_keys(pairs), answers, default=OPEN, return_dtype=pl.Int8)
        return found.to_numpy()


def sample_frame(sample: Sample, result: Result) -> pl.DataFrame:
    """Return a row for each pair, in the order in which to ask."""
    columns = {}
    for side, records in zip(SIDES, sample.pairs.T, strict=True):
        if result.named:
            columns[f"{side}_table"] = result.records["source"].gather(records)
        columns[f"{side}_id"] = result.records["id"].gather(records)
    return pl.DataFrame(columns).with_columns(
        turn=np.arange(1, len(sample.pairs) + 1),
        stratum=sample.strata,
        stratum_size=sample.sizes[sample.strata],
        sample_size=len(sample.pairs),
        result=pl.lit(result.fingerprint),
        sample_version=FORMAT_VERSION,
    )


def read_stored(table: Table, result: Result) -> Stored:
    """Read a sample, which may be of another result."""
    if not table.matches("sample_version"):
        raise _damaged(table, "has no column sample_version")
    if later := set(table.columns[table.find("sample_version")]) - {str(FORMAT_VERSION)}:
        raise InputError(
            f"{table.origin.source} has the sample format {quoted(max(later))}, and this relprior "
            f"reads format {FORMAT_VERSION}. Upgrade relprior."
        )
    turns, strata, counts, size = (
        _whole_numbers(table, name, most)
        for name, most in (
            ("turn", MOST),
            ("stratum", STRATA),
            ("stratum_size", 2**53),
            ("sample_size", MOST),
        )
    )
    if not len(table) or sorted(turns) != list(range(1, size[0] + 1)):
        raise _damaged(table, "has lost or gained rows, so it is no longer random")
    sizes = np.zeros(strata.max() + 1, np.int64)
    sizes[strata] = counts
    if (sizes[strata] != counts).any() or (np.bincount(strata) > sizes).any():
        raise _damaged(table, "has sizes of strata that do not fit its rows")
    ends, records = numbered(pair_names(table, result), result.records, table.origin.source)
    order = np.argsort(turns)
    sample = Sample(np.sort(ends.reshape(2, -1).T)[order], strata[order], sizes)
    return Stored(sample, records, table.columns[table.find("result")][0])


def _whole_numbers(table: Table, name: str, most: int) -> NDArray[np.int64]:
    cells = table.columns[table.find(name)]
    values = cells.cast(pl.Int64, strict=False).fill_null(-1)
    if len(faulty := (~values.is_between(0, most)).arg_true()):
        raise _damaged(table, f"has {quoted(cells[faulty[0]])} as a {name}")
    return values.to_numpy()


def _damaged(table: Table, fault: str) -> InputError:
    return InputError(
        f"{table.origin.source} should be a sample as it was drawn, but it {fault}. "
        "Move it away to have it drawn again. The answers are in the labels, and are kept."
    )
