"""A result beside the truth: which of its pairs are right, and where the others lie."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.plurals import counted
from relprior.records.evaluation.lookup import (
    YES,
    labelled_pairs,
    numbered,
    numbers,
    pair_names,
    record_names,
)
from relprior.records.evaluation.measures import Accuracy, b_cubed, overlaps, pairs_within
from relprior.records.evaluation.mistakes import of_groups, of_pairs
from relprior.records.evaluation.result import Result, connected
from relprior.records.results import SIDES
from relprior.records.tables import Pairs, pair_keys
from relprior.tables.table import Table, listed, quoted


@dataclass(frozen=True, eq=False)
class Comparison:
    """The measures, the worst mistakes, and sentences on what was counted."""

    pairwise: Accuracy
    b_cubed: Accuracy | None
    mistakes: pl.DataFrame
    remarks: list[str]


def compare(result: Result, truth: Table, labels: Table | None) -> Comparison:
    """Measure a result against entities, labelled pairs or a list of all the true matches.

    Pairs in `labels` are not counted.
    """
    if truth.matches("entity"):
        return _with_entities(result, truth, _known_records(result, truth), labels)
    if truth.matches("left_id") and truth.matches("match"):
        return _with_pairs(result, truth, labels)
    if truth.matches("left_id"):
        return _with_entities(result, truth, _connected_records(result, truth), labels)
    raise InputError(
        f"{truth.origin.source} has the columns {listed(truth.names)}. The truth needs id and "
        "entity, or else left_id and right_id. Rename its columns."
    )


def _with_entities(
    result: Result, truth: Table, known: pl.DataFrame, labels: Table | None
) -> Comparison:
    remarks = _what_is_covered(result, truth, known)
    if result.whole:
        known = known.filter(pl.col("record") >= 0)
    records = known["record"].to_numpy()
    clusters = len(result.records) + np.arange(len(known))
    clusters[records >= 0] = result.clusters[records[records >= 0]]
    entities = known["entity"].rank("dense").to_numpy().astype(np.intp)
    sides = np.full(len(known), -1)
    if result.two_sided:
        sides = known["source"].replace_strict(SIDES, [0, 1], default=-1).to_numpy()

    def per(groups: NDArray[np.intp], pairs: Pairs) -> NDArray[np.int64]:
        inner = pairs[np.equal(*groups[pairs].T), 0]
        return np.bincount(groups[inner], minlength=groups.max() + 1)

    given = _answered(labels, result, known)[0]
    given = given[(given < len(known)).all(axis=1)]
    if len(given):
        remarks.append(f"The pairwise figures leave out {counted(len(given), 'labelled pair')}.")
    both = overlaps(clusters, entities)
    if result.matches is None:
        called, right = (pairs_within(each, sides) - per(each, given) for each in (clusters, both))
    else:
        rows = np.full(len(result.records), -1)
        rows[records[records >= 0]] = np.flatnonzero(records >= 0)
        pairs = rows[result.matches]
        pairs = pairs[(pairs >= 0).all(axis=1) & ~np.isin(pair_keys(pairs), pair_keys(given))]
        called, right = per(clusters, pairs), per(both, pairs)
    true = pairs_within(entities, sides) - per(entities, given)

    member = np.unique(both, return_index=True)[1]
    wrong = called - np.bincount(clusters[member], right, len(called)).astype(np.int64)
    missed = true - np.bincount(entities[member], right, len(true)).astype(np.int64)
    counts = int(right.sum()), int(called.sum()), int(true.sum())
    mistakes = of_groups(result, known, (clusters, wrong), (entities, missed))
    remarks.insert(0, _tally(*counts))
    return Comparison(Accuracy.of(*counts), b_cubed(clusters, entities), mistakes, remarks)


def _with_pairs(result: Result, truth: Table, labels: Table | None) -> Comparison:
    pairs, match, records = _answered(truth, result, result.records)
    present = pairs < len(result.records)
    if not (present.all(axis=1) if result.whole else present).any():
        raise _nothing_shared(result, truth)
    given = np.isin(pair_keys(pairs), pair_keys(_answered(labels, result, records)[0]))
    if given.all():
        raise InputError(
            f"Every pair of {truth.origin.source} is among the labels, which are left out of the "
            "count. Give other pairs as the truth, or no labels."
        )
    kept = ~given & (present.all(axis=1) | (not result.whole))
    called, match = result.calls(np.where(present, pairs, -1)[kept]), match[kept]
    counts = int((called & match).sum()), int(called.sum()), int(match.sum())
    remarks = [
        _tally(*counts),
        f"Only the {counted(len(match), 'pair')} of {truth.origin.source} are counted. Unless they "
        "were drawn at random and kept from the matcher, they do not speak for the whole result.",
    ]
    if not kept.all():
        others = counted(int((~kept).sum()), "other pair")
        remarks.append(f"Left out, as labelled or of records that the result lacks: {others}.")
    faulty = called != match
    mistakes = of_pairs(result, records, pairs[kept][faulty], called[faulty])
    return Comparison(Accuracy.of(*counts), None, mistakes, remarks)


def _known_records(result: Result, truth: Table) -> pl.DataFrame:
    """Return the `source`, `id` and `entity` of the truth, and the result's `record` or −1."""
    names = record_names(truth, result)
    found = numbers(names, result.records, truth.origin.source)
    rows = pl.Series(found).replace(-1, None)
    theirs = result.records.select(pl.col("source", "id").gather(rows))
    exact = theirs["id"].eq_missing(names["id"]).to_numpy()
    found[~exact & np.isin(found, found[exact])] = -1  # 7 is not 007 if the truth has both.
    known = pl.DataFrame(
        {name: theirs[name].zip_with(pl.Series(found >= 0), names[name]) for name in names.columns}
    ).with_columns(entity=truth.columns[truth.find("entity")], record=found)
    known = known.with_row_index("row").filter(pl.col("entity") != "")
    known = known.unique(["source", "id", "entity"], keep="first", maintain_order=True)
    if len(twice := known.filter(~pl.struct("source", "id").is_first_distinct())):
        raise InputError(
            f"{truth.place(twice['row'][0], truth.find('id'))} gives {quoted(twice['id'][0])} a "
            "second entity. Keep one row or, if ids repeat between tables, add source_table."
        )
    if not len(known) or (len(result.records) and (known["record"] < 0).all()):
        raise _nothing_shared(result, truth)
    return known.drop("row")


def _connected_records(result: Result, truth: Table) -> pl.DataFrame:
    """Return the same, given every true match. An entity is named after its first record."""
    ends, records = numbered(pair_names(truth, result), result.records, truth.origin.source)
    if not len(ends) or 0 < len(result.records) <= ends.min():
        raise _nothing_shared(result, truth)
    entities = pl.Series(connected(ends.reshape(2, -1).T, len(records)))
    name = pl.concat_str("source", "id", separator=" ").str.strip_chars_start()
    number = pl.int_range(pl.len())
    return records.with_columns(
        entity=name.first().over(entities),
        record=pl.when(number < len(result.records)).then(number).otherwise(-1),
    )


def _what_is_covered(result: Result, truth: Table, known: pl.DataFrame) -> list[str]:
    remarks, absent = [], known.filter(pl.col("record") < 0)
    ours, theirs = result.table.origin.source, truth.origin.source
    if (covered := len(known) - len(absent)) < len(result.records):
        remarks.append(
            f"{theirs} covers {covered:,} of the {len(result.records):,} records of {ours}. "
            "A mistake that involves any other is not seen."
        )
    if len(absent) and result.whole:
        remarks.append(
            f"{ours} lacks {counted(len(absent), 'record')} of {theirs}, such as "
            f"{quoted(absent['id'][0])}. They are left out."
        )
    shared = known.filter(pl.col("entity").is_duplicated(), source="")
    if result.two_sided and len(shared):
        remarks.append(
            f"{theirs} does not say which table holds {counted(len(shared), 'record')} that "
            f"{ours} lacks, so all their pairs count as missed. If one table can hold an entity "
            "twice, add a column source_table."
        )
    return remarks


def _answered(
    labels: Table | None, result: Result, records: pl.DataFrame
) -> tuple[Pairs, NDArray[np.bool_], pl.DataFrame]:
    """Return what `labelled_pairs` does, without the skips."""
    if labels is None:
        return np.empty((0, 2), np.intp), np.empty(0, bool), records
    pairs, answers, records = labelled_pairs(labels, result, records)
    return pairs[answers >= 0], answers[answers >= 0] == YES, records


def _tally(right: int, called: int, true: int) -> str:
    return (
        f"{counted(called, 'pair')} matched, {called - right:,} of them wrongly. "
        f"{counted(true - right, 'true pair')} missed, of {true:,}."
    )


def _nothing_shared(result: Result, truth: Table) -> InputError:
    example = f", whose ids are such as {listed(result.records['id'].head(3))}"
    return InputError(
        f"{truth.origin.source} says nothing of any record of {result.table.origin.source}"
        f"{example if len(result.records) else ''}. Check that both are of the same tables, "
        "under the same names and with the same column of ids."
    )
