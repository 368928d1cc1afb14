"""A matcher and its results, in words."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from relprior.plurals import counted
from relprior.records.decisions import Decisions
from relprior.records.features.fields import Field, row_id_columns, unused_columns
from relprior.records.scores import Learned
from relprior.records.tables import Tables
from relprior.tables.table import listed


def describe(model: Learned) -> list[str]:
    """Return a sentence each on the fields, the labels and the threshold."""
    fields = ", ".join(
        f"{title(field)} ({kind})"
        for field, kind in zip(model.fields, _kinds(model.fields, model.agree), strict=True)
    )
    return [f"Compares {fields}.", basis(model), f"The threshold is {model.threshold:g}."]


def title(field: Field) -> str:
    """Name a field by its columns in both tables."""
    left, right = "+".join(field.left), "+".join(field.right)
    return left if left.casefold() == right.casefold() else f"{left} = {right}"


def basis(model: Learned) -> str:
    """Say what the model learned from."""
    if count := model.yes + model.no:
        return f"Learned from {counted(count, 'label')}: {model.yes:,} yes and {model.no:,} no."
    return "No labels were given, so it works from the prior and the unlabelled pairs alone."


def describe_fields(
    tables: Tables, fields: Sequence[Field], agree: Sequence[int], ignore: Sequence[str]
) -> str:
    """Say what is compared, as what kind, and what is left out."""
    titles = [" ".join(title(field).split()) for field in fields]
    width = max(map(len, titles))
    lines = ["Compared fields:"]
    lines += map(f"  {{:<{width}}}  {{}}".format, titles, _kinds(fields, agree))
    for k, field in enumerate(fields if tables.pooled else (), 1):
        holders = [side.name for side in compress(tables.sides, field.positions(tables))]
        if len(holders) < len(tables.sides):
            lines[k] += f", only in {listed(holders, 4)}"
    ids, unpaired = row_id_columns(tables, fields, ignore), 0
    for side in tables.sides:
        source, unused = side.table.origin.mid_sentence, unused_columns(side, fields)
        if own := [name for name in unused if name in ids]:
            lines.append(f"Left out of {source} as an id of its rows: {listed(own)}.")
        if others := [name for name in unused if name not in ids]:
            lines.append(f"Left out of {source}: {listed(others)}.")
        ignored = {side.table.names[i] for name in ignore for i in side.table.matches(name)}
        unpaired += bool(set(others) - ignored)
    if ids:
        lines.append("Such an id is compared if --kind COLUMN=code names it.")
    if tables.pooled:
        if not all(all(field.positions(tables)) for field in fields):
            lines.append("Columns whose names differ meet if --column TABLE.COLUMN=NAME says so.")
    elif unpaired == 2:
        lines.append("Columns whose names differ are compared if --column LEFT=RIGHT pairs them.")
    return "\n".join(lines)


def tally(decisions: Decisions, model: Learned, tables: Tables) -> str:
    """Say how many matches there are, and how many records they involve."""
    matched = decisions.pairs[decisions.match]
    found = (
        f"{counted(len(matched), 'match', 'matches')} in {counted(len(decisions.pairs), 'pair')}, "
        f"at a threshold of {model.threshold:g}."
    )
    if decisions.clusters is not None:
        sizes = np.unique(decisions.clusters, return_counts=True)[1]
        clusters = counted(len(sizes), "cluster")
        found += f" That leaves {clusters} of {counted(len(tables), 'record')}."
        if (within := int(sizes @ (sizes - 1) // 2)) > len(matched):
            found += f" The matches are only some of the {within:,} pairs within those clusters."
        return found
    if tables.single:
        return found
    left, right = (
        f"{np.count_nonzero(np.bincount(records)):,} of {len(side.table):,}"
        for side, records in zip(tables.sides, matched.T, strict=True)
    )
    return f"{found} Records with a match: {left} on the left, {right} on the right."


def _kinds(fields: Sequence[Field], agree: Sequence[int]) -> list[str]:
    return [f"{f.kind}, must agree" if k in agree else f.kind for k, f in enumerate(fields)]
