"""The first stage: interval bounds on the network's outputs, for many cases at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer
from relprior.proof.deadline import Deadline
from relprior.proof.regions import Region, cases
from relprior.proof.rounding import Envelope, Span
from relprior.relations import Relation


class Box(NamedTuple):
    """An interval for each unit. Leading axes, if any, run over cases."""

    low: NDArray
    high: NDArray

    def relu(self) -> "Box":
        """Return the intervals after a ReLU."""
        return Box(np.maximum(self.low, 0), np.maximum(self.high, 0))


def holding_is_safe(envelope: Envelope, region: Region, deadline: Deadline) -> bool:
    """Return whether the bounds show the network right wherever the relation holds."""
    first = on_any_bits(restrict(envelope.hidden[0], region), deadline)
    return bool(_is_safe(envelope, first, True, deadline))


def safe_cases(envelope: Envelope, relation: Relation, deadline: Deadline) -> NDArray[np.bool_]:
    """Return, for each case of a failing comparison, whether the bounds show the network right."""
    span = envelope.hidden[0]
    free = on_any_bits(span, deadline)
    low, high = span.low.weight.T, span.high.weight.T
    ones, zeros = cases(relation)
    safe = np.empty(len(ones), bool)
    for part in deadline.blocks(len(ones), _width(envelope)):
        one, zero = ones[part], zeros[part]
        # Fixing two bits changes just two terms of each first-layer bound.
        first = Box(
            free.low + np.maximum(low[one], 0) - np.minimum(low[zero], 0),
            free.high + np.minimum(high[one], 0) - np.maximum(high[zero], 0),
        )
        safe[part] = _is_safe(envelope, first, False, deadline)
    return safe


def safe_inputs(
    envelope: Envelope, X: NDArray, holds: bool, deadline: Deadline
) -> NDArray[np.bool_]:
    """Return, for each row of X, whether the network is right however it is rounded."""
    low, high = envelope.hidden[0]
    first = Box(X @ low.weight.T + low.bias, X @ high.weight.T + high.bias)
    return _is_safe(envelope, first, holds, deadline)


def restrict(span: Span, region: Region) -> Span:
    """Return the first layer's span on the region's free bits."""
    return Span(region.restrict(span.low), region.restrict(span.high))


def on_any_bits(span: Span, deadline: Deadline) -> Box:
    """Return the intervals of a layer whose inputs are anywhere from 0 to 1."""
    bits = span.low.weight.shape[1]
    return _through(span, Box(np.zeros(bits), np.ones(bits)), deadline)


def tight_boxes(spans: Sequence[Span], deadline: Deadline) -> Iterator[Box]:
    """Yield each layer's intervals before its ReLU, tighter than interval arithmetic gives.

    Each unit is also held between two linear forms in the bits, so that paths can cancel. A form
    is a column: a coefficient for each bit, then a constant.
    """
    forms = Box(*(np.vstack([weight.T, bias]) for weight, bias in spans[0]))
    yield (box := on_any_bits(spans[0], deadline))
    for span in spans[1:]:
        # A ReLU lies below its chord, and above both 0 and its input.
        dip, peak = np.maximum(-box.low, 0), np.maximum(box.high, 0)
        slope = np.divide(peak, peak + dip, out=np.zeros_like(peak), where=peak > 0)
        forms = Box(forms.low * (peak > dip), forms.high * slope)
        forms.high[-1] += slope * dip
        linear = Span(*(Layer(weight, np.zeros_like(bias)) for weight, bias in span))
        forms = _through(linear, forms, deadline)
        forms.low[-1] += span.low.bias
        forms.high[-1] += span.high.bias
        loose = _through(span, box.relu(), deadline)
        box = Box(
            np.maximum(loose.low, np.minimum(forms.low[:-1], 0).sum(axis=0) + forms.low[-1]),
            np.minimum(loose.high, np.maximum(forms.high[:-1], 0).sum(axis=0) + forms.high[-1]),
        )
        yield box


def _is_safe(envelope: Envelope, box: Box, holds: bool, deadline: Deadline) -> NDArray[np.bool_]:
    for span in envelope.hidden[1:]:
        box = _through(span, box.relu(), deadline)
    low, high = box.relu()
    ahead = _extreme(envelope.wins if holds else envelope.loses, low, high, deadline) > 0
    return np.asarray(ahead.all(axis=-1) if holds else ahead.any(axis=-1))


def _through(span: Span, box: Box, deadline: Deadline) -> Box:
    return Box(
        _extreme(span.low, box.low, box.high, deadline),
        _extreme(span.high, box.high, box.low, deadline),
    )


def _extreme(
    layer: Layer, if_positive: NDArray, if_negative: NDArray, deadline: Deadline
) -> NDArray:
    """Return W·a + b, with a = `if_positive` for weights above 0 and `if_negative` for the rest."""
    total = np.broadcast_to(layer.bias, (*if_positive.shape[:-1], len(layer.bias)))
    for part in deadline.blocks(*layer.weight.T.shape):
        columns = layer.weight.T[part]
        total = total + if_positive[..., part] @ np.maximum(columns, 0)
        total += if_negative[..., part] @ np.minimum(columns, 0)
    return total


def _width(envelope: Envelope) -> int:
    return max(len(span.low.bias) for span in envelope.hidden)
