"""The README of an exported query: the claim, how to read the answers, and the variables."""

from collections.abc import Iterator

from relprior.models.vnnlib.query import Query
from relprior.plurals import counted
from relprior.tables.kinds import QUANTITIES

_UNITS = {"number": "", "date": ", in days since 1970-01-01", "time": ", in minutes since 00:00"}

_ANSWERS = """\
instances.csv lists {cases}, each with the network and a timeout in seconds. A case describes
rows that would break the claim. A tie between logits counts as a mistake.

If every case is unsat, the claim is proved in real arithmetic, up to the rounding of the weights
and the verifier's own tolerance. If one is sat, run the model on that point: it is a
counterexample if it is a row of the domain and the model gets it wrong. A verifier works on real
numbers, so the point may instead lie between the values of an input that is marked "loose", or on
the edge of a strict comparison of inputs that have no grid. Such a point settles nothing.
"""


def readme(query: Query) -> str:
    """Return the text. What the user wrote is quoted, with anything unprintable escaped."""
    claim, count = query.claim, len(query.claim.classes)
    lines = [f"Claim: {_plain(str(claim))}.", f"Domain: {_plain(claim.domain.describe())}.", ""]
    lines += [_ANSWERS.format(cases=counted(len(query.mistakes), "case")), *_inputs(query), ""]
    lines += [f"Y_{i}: the logit of {label!r}" for i, label in enumerate(claim.classes)]
    lines.append(
        f"Y_{count}: 0 on every row of the domain, and more where a point is off its grids"
    )
    lines.append("Any further Y: a sum that the rule compares, in steps of its grid if it has one")
    return "\n".join(lines) + "\n"


def _inputs(query: Query) -> Iterator[str]:
    row, encoder = query.row, query.claim.domain.encoder
    for i, column in enumerate(encoder.columns):
        unit = _UNITS[column.kind] if column.kind in QUANTITIES else ", as a code"
        yield f"X_{i}: {column.name!r}{unit}{' (loose)' if i in row.loose else ''}"
    for place, i in enumerate(row.flagged, len(encoder.columns)):
        yield f"X_{place}: 1 where {encoder.columns[i].name!r} is blank, whatever X_{i} is"
    if any(column.kind not in QUANTITIES for column in encoder.columns):
        yield ""
        yield from (f"Code {code}: {value!r}" for code, value in enumerate(encoder.vocabulary))
        yield "Each higher code is another value, which the model has not seen."


def _plain(text: str) -> str:
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
