"""Sums and ReLUs of some inputs, written freely and then laid out as one chain of dense layers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import floor, gcd, lcm

import numpy as np

from relprior.errors import InputError
from relprior.network import Layer

Number = int | Fraction | float
"""A model's weights are floats. What decides a comparison is exact."""

MOST_WEIGHTS = 4_000_000


@dataclass(frozen=True, eq=False)
class Affine:
    """Σ factor·node + constant, where a node is an input or a ReLU."""

    factors: dict[int, Number] = field(default_factory=dict)
    constant: Number = 0

    def __add__(self, other: "Affine | Number") -> "Affine":
        return combined([(1, self), (1, other)])

    def __sub__(self, other: "Affine | Number") -> "Affine":
        return combined([(1, self), (-1, other)])

    def __mul__(self, by: Number) -> "Affine":
        return combined([(by, self)])

    def __neg__(self) -> "Affine":
        return self * -1

    def __rsub__(self, other: Number) -> "Affine":
        return -self + other


def combined(terms: Iterable[tuple[Number, Affine | Number]]) -> Affine:
    """Return Σ weight·term."""
    factors: dict[int, Number] = defaultdict(int)
    constant: Number = 0
    for weight, term in terms:
        if weight:
            term = term if isinstance(term, Affine) else Affine({}, term)
            constant += weight * term.constant
            for node, factor in term.factors.items():
                factors[node] += weight * factor
    return Affine({node: factor for node, factor in sorted(factors.items()) if factor}, constant)


def added(terms: Iterable[Affine]) -> Affine:
    """Return the sum of some terms."""
    return combined((1, term) for term in terms)


class Relus:
    """A graph of ReLUs. Its first nodes are the inputs, which must all be made before any other."""

    def __init__(self) -> None:
        self.box: list[tuple[Fraction, Fraction]] = []
        self._sums: list[Affine] = []
        self._depths: list[int] = []
        self._steps: list[Fraction | None] = []
        self._known: dict[object, int] = {}

    def input(self, low: Fraction, high: Fraction, step: Fraction | None) -> Affine:
        """Return a new input, whose values in the domain are multiples of `step`."""
        self.box.append((low, high))
        return Affine({self._node(Affine(), 0, step): 1})

    def relu(self, z: Affine) -> Affine:
        """Return max(z, 0). On a grid it counts steps, so that its weights are whole numbers."""
        if not z.factors:
            return Affine({}, max(z.constant, 0))
        step = self.step(z)
        unit = _common([step, Fraction(z.constant)]) if step else 1
        z = z * (1 / unit) if step else z
        key = *z.factors.items(), z.constant, bool(step)
        if key not in self._known:
            self._known[key] = self._node(z, 1 + self._depth(z), step and Fraction(1))
        return Affine({self._known[key]: unit})

    def abs(self, z: Affine) -> Affine:
        """Return |z|."""
        return self.relu(z) + self.relu(-z)

    def step(self, z: Affine) -> Fraction | None:
        """Return the grid of z, less its constant, on the domain's rows. None if it has none."""
        steps = []
        for node, factor in z.factors.items():
            if not (step := self._steps[node]) or isinstance(factor, float):
                return None
            steps.append(factor * step)
        return None if isinstance(z.constant, float) else _common(steps)

    def layers(self, outputs: Sequence[Affine]) -> tuple[list[Layer], bool]:
        """Return layers for `outputs`, and whether float32 holds all their exact numbers.

        A node that a later layer reads is carried there, shifted so that no ReLU changes it.
        """
        shifts = {i: min(floor(low), 0) for i, (low, _) in enumerate(self.box)}
        layers, fits, rows, size = [], True, list(outputs), 0
        for depth in range(max(map(self._depth, outputs)), -1, -1):
            nodes = sorted({node for row in rows for node in row.factors})
            nodes, shifts = (nodes, shifts) if depth else (list(range(len(self.box))), {})
            require_few_weights(size := size + len(rows) * len(nodes))
            places = {node: place for place, node in enumerate(nodes)}
            weight, bias = np.zeros((len(rows), len(nodes))), np.zeros(len(rows))
            for i, row in enumerate(rows):
                moved = sum(f * shifts[node] for node, f in row.factors.items() if shifts.get(node))
                numbers = [*row.factors.values(), row.constant + moved]
                *factors, bias[i] = map(float, numbers)
                weight[i, [places[node] for node in row.factors]] = factors
                fits &= all(isinstance(n, float) or _is_float32(n) for n in numbers)
            layers.append(Layer(weight, bias))
            rows = [
                self._sums[node]
                if self._depths[node] == depth
                else Affine({node: 1}, -shifts.get(node, 0))
                for node in nodes
            ]
        return layers[::-1], fits

    def _node(self, z: Affine, depth: int, step: Fraction | None) -> int:
        self._sums.append(z)
        self._depths.append(depth)
        self._steps.append(step)
        return len(self._sums) - 1

    def _depth(self, z: Affine) -> int:
        return max((self._depths[node] for node in z.factors), default=0)


def require_few_weights(count: int) -> None:
    """Refuse a network past the limit."""
    if count > MOST_WEIGHTS:
        raise InputError(
            f"As dense layers, the query has at least {count:,} weights, and at most "
            f"{MOST_WEIGHTS:,} can be written as VNN-LIB. Export a smaller model."
        )


def _common(numbers: Sequence[Fraction]) -> Fraction:
    """Return the greatest number of which all are multiples."""
    tops, bottoms = (n.numerator for n in numbers), (n.denominator for n in numbers)
    return Fraction(gcd(*tops), lcm(*bottoms))


def _is_float32(number: int | Fraction) -> bool:
    return -(2**100) < number < 2**100 and float(np.float32(float(number))) == number
