"""Find a result's records in the truth, in the labels and in a sample."""

import warnings

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.records.evaluation.result import Result, filled, optional, pair_ends
from relprior.records.labels.reading import loose, read_answers
from relprior.records.results import SIDES
from relprior.records.tables import Pairs, pair_keys
from relprior.tables.table import Table, listed, quoted

YES, NO, SKIPPED, OPEN = 1, 0, -1, -2


def pair_names(table: Table, result: Result) -> pl.DataFrame:
    """Return the `source` and `id` of each row's left record, and then of each right one."""
    return _names(table, *pair_ends(table, result.two_sided), result)


def record_names(table: Table, result: Result) -> pl.DataFrame:
    """Return the `source` and `id` of each row of the truth."""
    return _names(table, optional(table, "source_table"), filled(table, table.find("id")), result)


def numbers(names: pl.DataFrame, records: pl.DataFrame, source: str) -> NDArray[np.intp]:
    """Return the number of each named record, or −1. Either id may have lost its zeros."""
    if (names["source"] == "").all():
        records = records.with_columns(source=pl.lit(""))
        shared = records["id"].filter(records["id"].is_duplicated())
        if len(unclear := names["id"].filter(names["id"].is_in(shared.implode()))):
            raise InputError(
                f"{source} has the id {quoted(unclear[0])}, which records of several tables share. "
                "Say which is meant: in a column source_table of the truth, or in the columns "
                "left_table and right_table of labels. For one table, evaluate its clusters."
            )
    exact = _rows(names, records)
    found = exact.fill_null(_rows(*(f.with_columns(id=loose(f["id"])) for f in (names, records))))
    if len(changed := (exact.is_null() & found.is_not_null()).arg_true()):
        warnings.warn(
            f"The id {quoted(names['id'][changed[0]])} of {source} is taken to be "
            f"{quoted(records['id'][found[changed[0]]])}. A spreadsheet may have changed it.",
            RelpriorWarning,
            stacklevel=2,
        )
    return found.fill_null(-1).to_numpy().astype(np.intp)


def numbered(
    names: pl.DataFrame, records: pl.DataFrame, source: str
) -> tuple[NDArray[np.intp], pl.DataFrame]:
    """Return `numbers`, and the records, to whose end those that were not found are added."""
    found = numbers(names, records, source)
    added = names.filter(found < 0).unique(maintain_order=True)
    found[found < 0] = len(records) + _rows(names.filter(found < 0), added).to_numpy()
    return found, pl.concat([records.select("source", "id"), added])


def labelled_pairs(
    labels: Table, result: Result, records: pl.DataFrame
) -> tuple[Pairs, NDArray[np.int8], pl.DataFrame]:
    """Return each labelled pair once, its answer, and the records as `numbered` extends them.

    A pair with both answers counts as skipped.
    """
    ends, records = numbered(pair_names(labels, result), records, labels.origin.source)
    pairs, answers = np.sort(ends.reshape(2, -1).T, axis=1), read_answers(labels)
    _, first, group = np.unique(pair_keys(pairs), return_index=True, return_inverse=True)
    yes, no = (np.bincount(group, answers == each, len(first)) > 0 for each in (YES, NO))
    distinct = np.not_equal(*pairs[first].T)
    return pairs[first][distinct], np.where(yes == no, SKIPPED, yes)[distinct], records


def _names(table: Table, sources: pl.Series | None, ids: pl.Series, result: Result) -> pl.DataFrame:
    names = pl.DataFrame({"source": "", "id": ids})
    if sources is None or not (result.named or result.two_sided):
        return names
    names = names.with_columns(source=sources)
    return _as_sides(names, table, result) if result.two_sided else names


def _as_sides(names: pl.DataFrame, table: Table, result: Result) -> pl.DataFrame:
    """Call two tables left and right, whichever way round their ids are those of the result."""
    given = names["source"].unique(maintain_order=True).to_list()
    if set(given) <= set(SIDES):
        return names
    if len(given) == 2:
        known = result.records.select("source", id=loose(result.records["id"]))
        ways = [
            names.with_columns(pl.col("source").replace(given, s)) for s in (SIDES, SIDES[::-1])
        ]
        hits = [_rows(way.with_columns(id=loose(way["id"])), known).count() for way in ways]
        if max(hits) > 2 * min(hits):
            return ways[int(np.argmax(hits))]
    raise InputError(
        f"{table.origin.source} names the tables {listed(given)}, and their ids do not show which "
        f"is the left and which the right one of {result.table.origin.source}. "
        "Call the two `left` and `right` there, or evaluate a file of --clusters."
    )


def _rows(names: pl.DataFrame, among: pl.DataFrame) -> pl.Series:
    """Return the one row that has each source and id, or null."""
    known = among.select("source", "id", found=pl.int_range(pl.len()))
    known = known.unique(["source", "id"], keep="none")
    return names.join(known, ["source", "id"], "left", maintain_order="left")["found"]
