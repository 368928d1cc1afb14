"""The vote among an entity's records on the value of one column.

A value's support is the sum over the entity's records of how much each backs it: 1 if it has that
value once cleaned, or that value with initials for words; else the nearness of the two spellings.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from relprior.records.features.hashing import feature_keys, numbered
from relprior.records.features.kinds import Kind
from relprior.tables.blanks import are_blank

NEAR = 0.5
"""The share of trigrams from which two values are taken for spellings of one."""
NEAREST = 0.9
"""The most that another spelling backs a value, so that of two the commoner always wins."""
CONTENDERS = 8
"""The commonest values of an entity that back each other. More would cost their square."""

# Each may be real, so the matcher blanks it only where it is common. Here it just comes last.
_EVASIVE = r"^(?:unknown|missing|tb[acd]|not (?:known|given|available|applicable|provided)|x{2,})$"


def elected(
    entity: NDArray[np.intp],
    cells: pl.Series,
    cleaned: pl.Series,
    kind: Kind,
    priority: NDArray[np.float64],
    rank: NDArray[np.intp],
) -> pl.DataFrame:
    """Return each `entity` that has a cell that is not empty, and the `record` whose cell wins.

    `cleaned` is "" for a placeholder, which wins only where there is nothing else. Among the other
    records only those of the highest `priority` stand, but all vote. Between unrelated values, and
    between equal cells, a tie goes to the first record by `rank`.
    """
    if kind == "name":  # SMITH, JOHN is John Smith.
        cleaned = cleaned.str.extract_all("[^ -]+").list.sort().list.join(" ")
    records = pl.DataFrame(
        {"entity": entity, "cell": cells, "value": cleaned, "priority": priority, "rank": rank}
    ).with_columns(
        record=pl.int_range(pl.len()),
        real=(cleaned != "")
        & ~pl.Series(are_blank(cells))
        & ~cells.str.to_lowercase().str.contains(_EVASIVE),
    )
    records = records.filter(pl.col("cell") != "")
    cell = pl.col("cell")
    best_first = (
        "real",
        "priority",
        "support",
        "words",
        "usual",
        "letters",
        -pl.min("rank").over("entity", "value"),
        pl.len().over("entity", "cell"),
        (cell != cell.str.to_uppercase()) & (cell != cell.str.to_lowercase()),
        cell.str.len_bytes(),  # With its accents, its zeros and its spaces.
        cell,
        -pl.col("rank"),
    )
    tallies = _tallies(records.filter("real"), kind)
    return (
        records.join(tallies, ["entity", "value"], how="left")
        .sort(*best_first, descending=True, nulls_last=True)
        .unique("entity", keep="first")
        .select("entity", "record")
    )


def _tallies(records: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    """Return each entity's values with their `support`, and what settles a tie.

    `words` counts those of a value that are no initial. `usual` is how often its rarest word is in
    the whole column, which tells Smith from Smiht. Those and its `letters` choose among spellings,
    so they are 0 for a value that is like no other, unless it is a name.
    """
    values = records.group_by("entity", "value").agg(votes=pl.len().cast(pl.Float64))
    words = values.with_row_index().with_columns(word=_words("value")).explode("word")
    ties = (
        words.with_columns(usual=pl.sum("votes").over("word"))
        .group_by("index")
        .agg(pl.min("usual"), words=(pl.col("word").str.len_chars() > 1).sum())
        .sort("index")
    )
    backing = _backing(values, kind) if kind in ("text", "name", "code") else 0.0
    support = (pl.col("votes") + backing).round(6)
    spelled = (support > pl.col("votes")) | (kind == "name")
    values = values.with_columns(
        ties["usual"], ties["words"], letters=pl.col("value").str.len_chars()
    )
    return values.with_columns(pl.col("words", "usual", "letters") * spelled, support=support)


def _backing(values: pl.DataFrame, kind: Kind) -> pl.Series:
    """Return what each value gets from the entity's other values."""
    contenders = (
        values.with_row_index()
        .filter(pl.len().over("entity") > 1)
        .sort("votes", "value", descending=True)
        .filter(pl.int_range(pl.len()).over("entity") < CONTENDERS)
        .with_row_index("place")
    )
    if contenders.is_empty():
        return pl.Series(np.zeros(len(values)))
    pairs = contenders.join(contenders, "entity", suffix="_voter")
    pairs = pairs.filter(pl.col("place") != pl.col("place_voter"))
    share = _nearness(contenders["value"], pairs.select("place", "place_voter").to_numpy())
    if kind != "code":
        share[_abbreviates(pairs["value_voter"], pairs["value"])] = 1
    return pl.Series(
        np.bincount(pairs["index"], share * pairs["votes_voter"].to_numpy(), len(values))
    )


def _nearness(values: pl.Series, pairs: NDArray) -> NDArray[np.float64]:
    """Return Dice's coefficient of the trigrams of pairs of values, or 0 if it is below `NEAR`."""
    keys = feature_keys(values, "trigrams")
    hashes, columns = numbered(keys.astype(np.uint32))
    entries = np.ones(len(keys), bool), (keys >> 32, columns)
    grams = sparse.csr_array(entries, (len(values), len(hashes)))
    shared = grams[pairs[:, 0]].multiply(grams[pairs[:, 1]]).sum(axis=1)
    dice = 2 * shared / np.maximum(np.diff(grams.indptr)[pairs].sum(axis=1), 1)
    return np.where(dice >= NEAR, np.minimum(dice, NEAREST), 0)


def _abbreviates(short: pl.Series, full: pl.Series) -> NDArray[np.intp]:
    """Return the rows in which `short` is `full` with some words cut to their initials."""
    pairs = pl.DataFrame({"short": short, "full": full}).with_row_index()
    pairs = pairs.filter(pl.col("short").str.contains(r"\b\p{L}\b"))
    one, other = _words("short"), _words("full")
    cut, whole = one.list.set_difference(other), other.list.set_difference(one)
    initials = whole.list.eval(pl.element().str.head(1))
    fitting = (cut.list.len() > 0) & (cut.list.set_difference(initials).list.len() == 0)
    return pairs.filter(fitting)["index"].to_numpy().astype(np.intp)


def _words(column: str) -> pl.Expr:
    return pl.col(column).str.extract_all("[^ -]+")
