"""Random rows of a domain."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from relprior.proof.domain.span import Span, Values, nearest
from relprior.proof.domain.terms import MICROSECONDS
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import QUANTITIES

# Shares of cells. Each is often enough to turn up in a hundred rows, and leaves most rows ordinary.
UNUSUAL, TIED, BLANK = 0.1, 0.2, 0.05


def sample(
    encoder: Encoder,
    spans: Sequence[Span],
    one_hot: Sequence[Sequence[int]],
    count: int,
    rng: np.random.Generator,
) -> Values:
    """Return V for `count` rows, each of which a table can hold."""
    V = np.empty((len(spans), count))
    like: dict[str, list[int]] = defaultdict(list)
    for i, (column, span) in enumerate(zip(encoder.columns, spans, strict=True)):
        coded = column.kind not in QUANTITIES
        earlier = like["code" if coded else column.kind]
        if coded and span.values is None:
            possible, seen = _codes(encoder, i, span)
            usual = rng.choice(seen or possible, count)
            V[i] = np.where(rng.random(count) < UNUSUAL, rng.choice(possible, count), usual)
        else:
            V[i] = span.draw(count, rng)
        if column.kind in MICROSECONDS and span.step is None and span.values is None:
            exact = nearest(V[i], Fraction(1, MICROSECONDS[column.kind]))
            V[i] = np.clip(exact, float(span.low), float(span.high))
        if earlier:
            rows = np.flatnonzero(rng.random(count) < TIED)
            other = V[rng.choice(earlier, len(rows)), rows]
            fits = np.isin(other, possible) if coded and span.values is None else _on(span, other)
            V[i, rows[fits]] = other[fits]
        if span.blank:
            V[i, rng.random(count) < BLANK] = np.nan
        if span.values != ():
            earlier.append(i)
    for group in one_hot:
        hot = [i for i in group if spans[i].low == 1] or [i for i in group if spans[i].high == 1]
        V[list(group)] = np.array(group)[:, None] == rng.choice(hot, count)
    return V


def _codes(encoder: Encoder, index: int, span: Span) -> tuple[list[int], list[int]]:
    """Return the codes that a cell of an open column can give, and those that training saw."""
    column = encoder.columns[index]
    keys = {column.key(value) for value in column.values}
    # Another column's "none" may be a blank in this one.
    known = [code for code, key in enumerate(encoder.vocabulary) if column.key(key) == key]
    unseen = range(len(encoder.vocabulary), int(span.high) + 1)
    return [*known, *unseen], [code for code in known if encoder.vocabulary[code] in keys]


def _on(span: Span, values: Values) -> np.ndarray:
    """Say which values are exactly the span's own."""
    exact = values if span.step is None else nearest(values, span.step)
    return span.contains(values) & (exact == values)
