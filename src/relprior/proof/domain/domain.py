"""A set of rows: a span for each column, and the groups of columns that are one-hot."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError
from relprior.proof.domain.given import by_column, coded_span, given_span
from relprior.proof.domain.sampling import sample
from relprior.proof.domain.span import ALWAYS_BLANK, BIT, ONE, ZERO, Span, Values
from relprior.proof.domain.terms import user_value
from relprior.proof.domain.training_rows import one_hot_groups, spans_of
from relprior.proof.domain.wording import describe
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import QUANTITIES, Column
from relprior.tables.table import listed


@dataclass(frozen=True)
class Domain:
    """The rows that a proof covers, in terms of V, of shape (columns, rows).

    A column of categories, codes or text is open unless its values are listed. It then takes each
    code of the vocabulary, and enough others for all open columns to differ, unseen.
    """

    encoder: Encoder
    spans: tuple[Span, ...]
    one_hot: tuple[tuple[int, ...], ...] = ()
    """Groups of columns of zeros and ones, each of which holds exactly one 1."""
    trained: bool = True
    """Whether training rows gave the grids. If not, a range of ints is whole, any other real."""
    takes_blanks: bool = True
    """Whether the model can read a blank at all."""

    @classmethod
    def of(cls, encoder: Encoder, V: Values, left_out: Iterable[int] = ()) -> "Domain":
        """Return the domain of training rows. The columns `left_out` are always blank."""
        spans = dict.fromkeys(left_out, ALWAYS_BLANK)
        for kind in QUANTITIES:
            alike = [i for i, c in enumerate(encoder.columns) if c.kind == kind and i not in spans]
            spans |= zip(alike, spans_of(V, alike, kind) if alike else (), strict=True)
        bits = np.array([spans.get(i, ALWAYS_BLANK).is_bit for i in range(len(V))])
        for i in set(range(len(V))) - set(spans):
            span = BIT
            if encoder.columns[i].boolean:
                span, encoder = coded_span(encoder, {"false", "true"})
            spans[i] = replace(span, blank=bool(np.isnan(V[i]).any()))
        domain = cls(encoder, tuple(spans[i] for i in range(len(V))), one_hot_groups(V, bits))
        return domain.with_encoder(encoder)

    @classmethod
    def of_features(cls, names: Iterable[str], X: Values) -> "Domain":
        """Return the domain of training rows X, (rows, features), for a model of numbers alone."""
        return replace(cls.of(numeric_encoder(names), X.T), takes_blanks=False)

    @classmethod
    def of_bits(cls, encoder: Encoder) -> "Domain":
        """Return all rows of zeros and ones, for a model of numbers alone."""
        return cls(encoder, (BIT,) * len(encoder.columns), trained=False, takes_blanks=False)

    @classmethod
    def untrained(
        cls, encoder: Encoder, given: Mapping[Any, Any] | None, *, bits: bool = True
    ) -> "Domain":
        """Return the user's domain for a model that stored none.

        A column that is left out is 0 or 1 if `bits`, and else an error.
        """
        domain, found = cls.of_bits(encoder), by_column(encoder, {} if given is None else given)
        missing = [column.name for i, column in enumerate(encoder.columns) if i not in found]
        if missing and not bits:
            raise InputError(
                f"This model was saved without the ranges of its training rows. Give the domain "
                f"of {listed(missing)}, or fit the model again."
            )
        return domain.narrowed(given)

    def narrowed(self, given: Mapping[Any, Any] | None) -> "Domain":
        """Return it with some columns as the user gives them, be that narrower or wider.

        A column has a list of values, where None is a blank, or (low, high), or (low, high, step).
        """
        if given is None:
            return self
        encoder, spans = self.encoder, list(self.spans)
        for i, entry in by_column(encoder, given).items():
            own = spans[i] if self.trained and spans[i].values != () else None
            spans[i], encoder = given_span(encoder, i, entry, own)
            if spans[i].blank and not self.takes_blanks:
                raise InputError(
                    f"The domain of {encoder.columns[i].name!r} holds a blank, which this model "
                    "cannot read. Leave it out."
                )
        groups = tuple(group for group in self.one_hot if all(spans[i].is_bit for i in group))
        for group in groups:
            if not sum(spans[i].low for i in group) <= 1 <= sum(spans[i].high for i in group):
                raise InputError(
                    f"Exactly one of {listed([encoder.columns[i].name for i in group])} is 1 in "
                    "every training row, and the domain leaves no such row. Widen it."
                )
        return replace(self, spans=tuple(spans), one_hot=groups).with_encoder(encoder)

    def with_encoder(self, encoder: Encoder) -> "Domain":
        """Return it for an encoder whose vocabulary goes on where this one's ends."""
        spans, opened = list(self.spans), self.open_columns
        last = Fraction(len(encoder.vocabulary) + len(opened) - 1)
        for i in opened:
            spans[i] = Span(ZERO, last, ONE, None, spans[i].blank)
        return replace(self, encoder=encoder, spans=tuple(spans))

    @property
    def open_columns(self) -> list[int]:
        """The columns that can hold any text."""
        pairs = enumerate(zip(self.encoder.columns, self.spans, strict=True))
        return [i for i, (c, span) in pairs if c.kind not in QUANTITIES and span.values is None]

    def sample(self, count: int, rng: np.random.Generator) -> Values:
        """Return V for random rows, with mostly seen categories, some ties and few blanks."""
        return sample(self.encoder, self.spans, self.one_hot, count, rng)

    def contains(self, V: Values) -> NDArray[np.bool_]:
        """Say which rows it holds. An open column holds any code, however high."""
        inside, opened = np.ones(V.shape[1], dtype=bool), set(self.open_columns)
        for i, span in enumerate(self.spans):
            inside &= (V[i] >= 0) | span.contains(V[i]) if i in opened else span.contains(V[i])
        for group in self.one_hot:
            inside &= V[list(group)].sum(axis=0) == 1
        return inside

    def row(self, values: Iterable[Any]) -> dict[str, Any]:
        """Return one row of V in the user's terms. An unseen code gets a made-up spelling."""
        return {
            self.encoder.columns[i].name: user_value(self.encoder, i, span, float(value))
            for i, (span, value) in enumerate(zip(self.spans, values, strict=True))
        }

    def describe(self, columns: Iterable[int] | None = None) -> str:
        """Say in a few words what these columns, or all, can hold. The first are told in full."""
        shown = range(len(self.spans)) if columns is None else columns
        return describe(self.encoder, {i: self.spans[i] for i in shown}, self.one_hot)


def numeric_encoder(names: Iterable[str]) -> Encoder:
    """Return the encoder of a model that reads nothing but numbers."""
    return Encoder(tuple(Column(str(name), "number") for name in names), ())
