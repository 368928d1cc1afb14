"""Whether the exact stage alone, without search or enumeration, finds every planted mistake.

Each network has a few sparse units with weights of very different sizes, which is what misleads
HiGHS's presolve. Its threshold lies just below a peak of their sum over the equal pairs, so it is
wrong on few of them. The exit status is 1 if any network would have been proved.

    OMP_NUM_THREADS=1 python benchmarks/planted_mistakes.py [COUNT]
"""

import sys
import time
from importlib.metadata import version
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from relprior.network import Layer, Network
from relprior.proof import solver
from relprior.proof.deadline import Deadline
from relprior.proof.exact import solved
from relprior.proof.regions import holding
from relprior.proof.rounding import enclose
from relprior.proof.unfolding import unfold
from relprior.relations import equality

COUNT = 10_000
STARTS = 32


def planted(seed: int) -> tuple[Network, NDArray]:
    """Return a network with one logit, and an equal pair on which that logit is below 0."""
    rng = np.random.default_rng(seed)
    n, units = rng.integers(16, 29), rng.integers(3, 8)
    shape = units, 2 * n
    size = rng.choice([0, 1, 1e-4, 1e-5, 1e-6], shape, p=[0.65, 0.2, 0.05, 0.05, 0.05])
    first = Layer(np.float32(size * rng.normal(size=shape)), np.float32(rng.normal(size=units)))
    mix = np.float32(rng.normal(size=units))

    def height(Z: NDArray) -> NDArray:
        return np.maximum(np.concatenate([Z, Z], axis=-1) @ first.weight.T + first.bias, 0) @ mix

    Z, moves = rng.integers(2, size=(STARTS, n)), np.eye(n + 1, n, -1, dtype=int)
    for _ in range(n):
        Z = Z ^ moves[height(Z[:, None] ^ moves).argmax(axis=1)]
    z = Z[height(Z).argmax()]

    depth = 10 ** rng.uniform(-3, -1.5)
    second = Layer(mix[None], np.float32([1.5 * depth - height(z)]))
    readout = Layer(np.float32([[-1]]), np.float32([0.5 * depth]))
    return Network((first, second, readout), equality(int(n))), np.tile(z, 2)


def finds_a_mistake(network: Network) -> bool:
    """Return whether the solver yields an equal pair on which the network is wrong."""
    deadline = Deadline(600)
    envelope = enclose(unfold(network), None, 0, deadline)
    suspects = solved(envelope, holding(network.relation), deadline)
    return any(network.logits(X).item() <= 0 for X in suspects)


def main(count: int = COUNT) -> int:
    misled, missed, start = [], [], time.process_time()
    for seed in range(count):
        network, x = planted(seed)
        assert network.logits(x[None]).item() < 0
        with mock.patch.object(solver, "solve_certified", wraps=solver.solve_certified) as confirm:
            if not finds_a_mistake(network):
                missed.append(seed)
        if confirm.called:
            misled.append(seed)
    seconds = time.process_time() - start
    print(f"{count:,} planted mistakes, highspy {version('highspy')}, {seconds:.0f} s of CPU")
    print(f"Called infeasible by the first solve: {len(misled)}, with seeds {misled}")
    print(f"Missed by the exact stage: {len(missed)}, with seeds {missed}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
