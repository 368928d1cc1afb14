"""A matcher and its results, in words."""

from collections.abc import Sequence

import numpy as np

from relprior.plurals import counted
from relprior.records.decisions import Decisions
from relprior.records.features.fields import Field, unused_columns
from relprior.records.scores import Learned
from relprior.records.tables import Tables
from relprior.tables.table import listed


def describe(model: Learned) -> list[str]:
    """Return a sentence each on the fields, the labels and the threshold."""
    fields = ", ".join(f"{title(field)} ({field.kind})" for field in model.fields)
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


def describe_fields(tables: Tables, fields: Sequence[Field], ignore: Sequence[str]) -> str:
    """Say what is compared, as what kind, and what is left out."""
    titles = [" ".join(title(field).split()) for field in fields]
    width = max(map(len, titles))
    lines = ["Compared fields:"]
    lines += [f"  {name:<{width}}  {f.kind}" for name, f in zip(titles, fields, strict=True)]
    unpaired = 0
    for side in tables.sides:
        if unused := unused_columns(side, fields):
            lines.append(f"Left out of {side.table.origin.source}: {listed(unused)}.")
        ignored = {side.table.names[i] for name in ignore for i in side.table.matches(name)}
        unpaired += bool(set(unused) - ignored)
    if unpaired == 2:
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
        clusters = counted(int(decisions.clusters.max()), "cluster")
        return f"{found} That leaves {clusters} of {counted(len(tables), 'record')}."
    if tables.single:
        return found
    left, right = (
        f"{len(np.unique(records)):,} of {len(side.table):,}"
        for side, records in zip(tables.sides, matched.T, strict=True)
    )
    return f"{found} Records with a match: {left} on the left, {right} on the right."
