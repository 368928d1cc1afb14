"""The tied readout: the comparison units share one outgoing weight μ, each with a deviation δ.

So evidence about one comparison counts for all of them. δ has an L1 prior at 0, and μ has none.
"""

TIED_GAIN = 4
"""μ is this multiple of the parameter that is trained, so the data moves it before the rest."""


# TorchScript takes an argument without a type as a tensor, and cannot read a global number.
def tied_weights(shared, deviation, gain: int = TIED_GAIN):  # type: ignore[no-untyped-def]
    """Return μ + δ, from arrays or tensors of shapes (outputs, 1) and (outputs, units)."""
    return gain * shared + deviation
