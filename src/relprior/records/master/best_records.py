"""The best record of each entity, put together column by column."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.records.features.columns import joined, present
from relprior.records.features.fields import Field, common_columns
from relprior.records.features.kinds import infer_kind
from relprior.records.features.values import read_values
from relprior.records.master.rules import Rule
from relprior.records.master.voting import elected
from relprior.records.results import pooled_cells
from relprior.records.sources import require_known
from relprior.records.tables import Tables
from relprior.tables.table import listed, squeezed
from relprior.tables.writing import unused_name


def master_columns(
    tables: Tables,
    fields: Sequence[Field],
    clusters: NDArray,
    rank: NDArray[np.intp],
    rules: Mapping[str, Rule],
) -> dict[str, pl.Series]:
    """Return `cluster`, `cluster_size`, each column's best value, and then where each came from."""
    cells, priorities = pooled_cells(tables), priorities_of(rules, tables)
    ids, entity, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    ballots = _ballots(tables, fields)
    with warnings.catch_warnings(action="ignore", category=RelpriorWarning):  # Given when linking.
        values = read_values(tables, list(ballots.values()))
    # One order settles the ties of all columns, so that a street tends to come with its town.
    filled = np.sum([(each.text != "").to_numpy() for each in values], axis=0)
    rank = np.argsort(np.lexsort((rank, -filled)))
    chosen: dict[str, pl.Series] = {}
    for (names, field), (cleaned, _) in zip(ballots.items(), values, strict=True):
        priority = next((priorities[n] for n in names if n in priorities), np.zeros(len(tables)))
        won = elected(entity, joined(field.columns(tables)), cleaned, field.kind, priority, rank)
        records = pl.repeat(None, len(ids), dtype=pl.Int64, eager=True)
        chosen |= dict.fromkeys(names, records.scatter(won["entity"], won["record"]))

    origins = tables.names + ":" + tables.ids if tables.pooled else tables.ids
    columns = {"cluster": pl.Series(ids), "cluster_size": pl.Series(sizes)}
    for name, each in (
        *((name, cells[name].gather(chosen[name])) for name in cells),
        *((f"{name}_from", origins.gather(chosen[name])) for name in cells),
    ):
        columns[unused_name(name, columns)] = each.fill_null("")
    return columns


def priorities_of(rules: Mapping[str, Rule], tables: Tables) -> dict[str, NDArray[np.float64]]:
    """Return, by a column's own name, how high its rule puts each record."""
    cells, found = pooled_cells(tables), {}
    for given, rule in rules.items():
        name = _column(given, list(cells), "is given a rule")
        if name in found:
            raise InputError(f"{name!r} is given two rules. Keep one.")
        if rule.name == "longest":
            found[name] = cells[name].str.len_chars().to_numpy().astype(np.float64)
        elif rule.name == "latest":
            dates = _column(rule.argument, list(cells), f"should say which {name!r} is the latest")
            found[name] = _days(dates, tables)
        else:
            found[name] = _by_source(rule.argument, name, tables)
    return found


def _ballots(tables: Tables, fields: Sequence[Field]) -> dict[tuple[str, ...], Field]:
    """Return a field for each column, by its name. The halves of a place are chosen together."""
    names = {squeezed(name): name for name in common_columns(tables)}
    found = {}
    for field in fields:
        own = tuple(names.get(squeezed(name), "") for name in field.left)
        if all(own) and (len(own) == 1 or field.kind == "place"):
            found[own] = Field(own, own, field.kind)
    for name in [
        name for name in common_columns(tables) if not any(name in each for each in found)
    ]:
        columns = present(Field((name,), (name,), "text").columns(tables))
        found[(name,)] = Field((name,), (name,), infer_kind(columns))
    return found


def _column(name: str, names: Sequence[str], role: str) -> str:
    if found := [each for each in names if squeezed(each) == squeezed(name)]:
        return name if name in found else found[0]
    raise InputError(
        f"{name!r} {role}, but the master list has no such column. Name one of {listed(names)}."
    )


def _days(name: str, tables: Tables) -> NDArray[np.float64]:
    """Return each record's date, or −∞ where it has none."""
    field = Field((name,), (name,), "date")
    days = read_values(tables, [field])[0].points
    assert days is not None
    if np.isnan(days).all():
        cells = joined(field.columns(tables))
        raise InputError(
            f"latest:{name} needs dates, such as 2024-03-31, but that column holds "
            f"{listed(cells.filter(cells != '').unique(maintain_order=True).head(3))}. "
            "Name the column that says when each record was made."
        )
    return np.nan_to_num(days[:, 0], nan=-np.inf)


def _by_source(argument: str, column: str, tables: Tables) -> NDArray[np.float64]:
    """Put the tables in the order in which they are named, and the others after them."""
    if not tables.pooled:
        raise InputError(
            f"{column!r} is given the rule source:{argument}, but there is one table. "
            "Give each source as a table of its own, or choose another rule."
        )
    names = [side.name for side in tables.sides]
    order = [argument] if argument in names else [name.strip() for name in argument.split(",")]
    require_known(order, names, f"The rule for {column!r}")
    places = [order.index(name) if name in order else len(order) for name in names]
    return -np.array(places, np.float64)[tables.turns]
