"""How each method is drawn. Its marker alone tells it apart, so a plot can be printed in grey."""

import math
from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple

from relprior.prior.methods import METHODS
from relprior.study.report.drawing import Point


class Style(NamedTuple):
    """A colour, a marker as its corners around the origin, and that marker as a character."""

    color: str
    marker: tuple[Point, ...]
    glyph: str
    dashes: tuple[float, ...] = (3, 2)


def _star(corners: int, radii: tuple[float, ...], turn: float = 0) -> tuple[Point, ...]:
    """Return corners around a circle, at each radius in turn, from `turn` degrees past the top."""
    angles = (math.radians(turn + 360 * corner / corners) for corner in range(corners))
    return tuple((r * math.sin(a), -r * math.cos(a)) for a, r in zip(angles, cycle(radii)))


# The palette of Okabe and Ito, which stays distinct under colour blindness.
_SPARE = (
    Style("#e69f00", _star(8, (3.2, 1)), "✦"),
    Style("#882255", _star(3, (2.7,), 90), "▶"),
    Style("#117733", _star(3, (2.7,), 270), "◀"),
    Style("#332288", _star(8, (3.2, 1), 45), "✖"),
    Style("#999933", _star(12, (3, 1.3)), "✶"),
)
STYLES = dict.fromkeys(METHODS, _SPARE[0]) | {
    "standard": Style("#333333", _star(12, (2,)), "●"),
    "early-fusion": Style("#56b4e9", _star(3, (2.7,)), "▲"),
    "mid-fusion": Style("#009e73", _star(3, (2.7,), 180), "▼"),
    "erbp-l1": Style("#d55e00", _star(4, (2.4,), 45), "■"),
    "erbp-l2": Style("#cc79a7", _star(4, (2.5,)), "◆"),
    "tied": Style("#0072b2", _star(10, (3.3, 1.4)), "★"),
}
CHANCE = Style("#666666", (), "", dashes=(0.8, 1.6))
GAVE_UP = _SPARE[3]._replace(color="#333333")


def styles_of(methods: Iterable[str]) -> dict[str, Style]:
    """Return the style of each method. Those that are not ours take the spare ones in turn."""
    spare = cycle(_SPARE)
    return {method: STYLES.get(method) or next(spare) for method in methods}
