"""A domain to and from plain data, for a model file or a note on a PyTorch layer."""

import sys
from dataclasses import replace
from fractions import Fraction
from typing import Any

from relprior.checks import whole_number
from relprior.proof.domain.domain import Domain, numeric_encoder
from relprior.proof.domain.span import ONE, WHOLE, Span
from relprior.proof.domain.terms import MICROSECONDS
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import QUANTITIES


def describe_domain(domain: Domain, known: int = 0) -> dict[str, Any]:
    """Return a domain as JSON data. The model's own vocabulary has `known` values."""
    return {
        "spans": [_describe_span(span) for span in domain.spans],
        "one_hot": [list(group) for group in domain.one_hot],
        "vocabulary": list(domain.encoder.vocabulary[known:]),
    }


def read_domain(data: dict[str, Any], encoder: Encoder | None = None) -> Domain:
    """Undo `describe_domain`, given the model's encoder if it reads more than numbers.

    If it does not, `data["columns"]` names them. Nonsense raises what `reported_as_damage` catches.
    """
    takes_blanks, encoder = encoder is not None, encoder or numeric_encoder(data["columns"])
    spans = tuple(map(_read_span, data["spans"]))
    if len(spans) != len(encoder.columns):
        raise ValueError("its domain does not fit its columns")
    if not takes_blanks and any(span.blank for span in spans):
        raise ValueError("its domain holds a blank")
    vocabulary = (*encoder.vocabulary, *data["vocabulary"])
    if len({key for key in vocabulary if isinstance(key, str)}) < len(vocabulary):
        raise ValueError("its domain's values are not distinct texts")
    for column, span in zip(encoder.columns, spans, strict=True):
        known = all(0 <= code < len(vocabulary) for code in span.values or ())
        if column.kind not in QUANTITIES and not (known and span.step == 1):
            raise ValueError(f"the domain of {column.name!r} is not one of categories")
        if max(-span.low, span.high) * MICROSECONDS.get(column.kind, 0) >= 2**63:
            raise ValueError(f"the domain of {column.name!r} is too wide for a {column.kind}")
    groups = tuple(_read_group(group, spans) for group in data["one_hot"])
    if len(set().union(*groups)) < sum(map(len, groups)):
        raise ValueError("its one-hot groups overlap")
    domain = Domain(encoder, spans, groups, takes_blanks=takes_blanks)
    return domain.with_encoder(replace(encoder, vocabulary=vocabulary))


def _describe_span(span: Span) -> dict[str, Any]:
    return {
        "low": str(span.low),
        "high": str(span.high),
        "step": None if span.step is None else str(span.step),
        "values": None if span.values is None else [str(value) for value in span.values],
        "blank": span.blank,
    }


def _read_span(data: dict[str, Any]) -> Span:
    low, high, blank = _fraction(data["low"]), _fraction(data["high"]), data["blank"]
    step = None if data["step"] is None else _fraction(data["step"])
    values = None if data["values"] is None else tuple(map(_fraction, data["values"]))
    span = Span(low, high, step, values, blank)
    on_grid = step is None or (
        step > 0
        and max(-low, high, step, ONE) * step.denominator <= WHOLE
        and not any(value % step for value in values or (low, high))
    )
    in_order = values is None or (span == Span.listing(values, step, blank) and (values or blank))
    if not (isinstance(blank, bool) and low <= high and on_grid and in_order):
        raise ValueError(f"its domain has a faulty span from {float(low):g} to {float(high):g}")
    return span


def _read_group(data: list[Any], spans: tuple[Span, ...]) -> tuple[int, ...]:
    group = tuple(whole_number("a one-hot column", i, least=0, most=len(spans) - 1) for i in data)
    members = [spans[i] for i in group]
    possible = sum(span.low for span in members) <= 1 <= sum(span.high for span in members)
    if not (possible and all(span.is_bit for span in members)):
        raise ValueError("a one-hot group of its domain cannot hold exactly one 1")
    return group


def _fraction(text: str) -> Fraction:
    """Read `n` or `n/d`. Fraction itself would also take an exponent, of any size."""
    top, _, bottom = text.partition("/")
    if int(bottom or 1) <= 0 or abs(int(top)) > int(sys.float_info.max) * int(bottom or 1):
        raise ValueError(f"its domain holds {text[:40]!r}, which is no float")
    return Fraction(int(top), int(bottom or 1))
