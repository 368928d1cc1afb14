"""The tied readout: the comparison units share one outgoing weight μ, each with a deviation δ.

So evidence about one comparison counts for all of them. δ has an L1 prior at 0, and μ has none.
"""

from typing import Any

TIED_GAIN = 4
"""μ is this multiple of the parameter that is trained, so the data moves it before the rest."""


def tied_weights(shared: Any, deviation: Any) -> Any:
    """Return μ + δ, from arrays or tensors of shapes (outputs, 1) and (outputs, units)."""
    return TIED_GAIN * shared + deviation
