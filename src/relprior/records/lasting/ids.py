"""Which of today's entities keeps which earlier id, and the list of what changed."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

CHANGES = ("new", "merged", "split", "moved", "gone")


def lasting_ids(
    groups: NDArray[np.intp],
    earlier: NDArray[np.int64],
    unchanged: NDArray[np.bool_],
    rank: NDArray[np.intp],
    highest: int,
) -> NDArray[np.int64]:
    """Return each record's id, given its group and its `earlier` id, which is 0 if it is new.

    The group and the id that share the most records go together first. Of a tie, a merge keeps the
    lower id, and a split gives it to the part with more unchanged records, then to the larger, then
    to the first by `rank`. Groups that are left get ids above `highest`, also by rank.
    """
    records = pl.DataFrame({"group": groups, "id": earlier, "same": unchanged, "rank": rank})
    whole = records.group_by("group").agg(size=pl.len(), first=pl.min("rank")).sort("first")
    claims = (
        records.filter(pl.col("id") > 0)
        .group_by("group", "id")
        .agg(pl.sum("same"), shared=pl.len())
        .join(whole, "group")
        .sort("shared", "id", "same", "size", "first", descending=[True, False, True, True, False])
    )
    kept: dict[int, int] = {}
    taken: set[int] = set()
    for group, id in claims.select("group", "id").iter_rows():
        if group not in kept and id not in taken:
            kept[group] = id
            taken.add(id)
    ids, order = np.zeros(groups.max() + 1, np.int64), whole["group"].to_numpy()
    ids[list(kept)] = list(kept.values())
    new = order[ids[order] == 0]
    ids[new] = highest + 1 + np.arange(len(new))
    return ids[groups]


def changes(
    ids: NDArray[np.int64], earlier: NDArray[np.int64], before: NDArray[np.int64]
) -> pl.DataFrame:
    """Return `change`, `cluster`, `previous_cluster` and the number of `records` that it concerns.

    `ids` and `earlier` are of today's records, and `before` of those of the earlier file.
    """
    now, then = pl.col("cluster"), pl.col("previous_cluster")
    flows = pl.DataFrame({"cluster": ids, "previous_cluster": earlier})
    gone = pl.DataFrame({"previous_cluster": before[~np.isin(before, earlier)]})
    is_old, lives = now.is_in(pl.Series(before).implode()), then.is_in(pl.Series(ids).implode())
    change = (
        pl.when(now.is_null()).then(pl.lit("gone"))
        .when(then.max().over(now) == 0).then(pl.lit("new"))
        .when((then == 0) | (then == now)).then(None)
        .when(~is_old).then(pl.lit("split"))
        .when(lives).then(pl.lit("moved"))
        .otherwise(pl.lit("merged"))
    )  # fmt: skip
    return (
        pl.concat([flows, gone], how="diagonal")
        .group_by(now, then)
        .agg(records=pl.len().cast(pl.Int64))
        .select(change.alias("change"), now, then.replace(0, None), "records")
        .drop_nulls("change")
        .sort(pl.col("change").cast(pl.Enum(CHANGES)), now, then)
    )
