"""The third stage: listing a region's possibly wrong inputs, by enumeration or with a solver."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from relprior.proof.bounds import safe_inputs
from relprior.proof.deadline import Deadline
from relprior.proof.network_program import programs
from relprior.proof.regions import Region
from relprior.proof.rounding import Envelope
from relprior.proof.solver import solve

# Up to this many inputs times weights, trying them all is quicker than the solver.
MOST_ENUMERATED = 1 << 29


def unsafe_inputs(envelope: Envelope, region: Region, deadline: Deadline) -> Iterator[NDArray]:
    """Yield, in batches of rows, all the region's inputs that are wrong or within rounding."""
    weights = sum(span.low.weight.size for span in envelope.hidden)
    small = max(weights, 256) << region.bits <= MOST_ENUMERATED
    for X in (enumerated if small else solved)(envelope, region, deadline):
        unsafe = X[~safe_inputs(envelope, X, region.holds, deadline)]
        if len(unsafe):
            yield unsafe


def enumerated(envelope: Envelope, region: Region, deadline: Deadline) -> Iterator[NDArray]:
    """Yield all the region's inputs."""
    width = max(max(span.low.weight.shape) for span in envelope.hidden)
    for rows in deadline.blocks(1 << region.bits, width):
        yield region.inputs(np.arange(rows.start, rows.stop)[:, None] >> np.arange(region.bits) & 1)


def solved(envelope: Envelope, region: Region, deadline: Deadline) -> Iterator[NDArray]:
    """Yield each input that the solver finds possibly wrong, until it has ruled out the rest."""
    for program in programs(envelope, region, deadline):
        while (values := solve(program, deadline)) is not None:
            z = np.rint(values[: region.bits])
            yield region.inputs(z[None])
            program.exclude(z)
