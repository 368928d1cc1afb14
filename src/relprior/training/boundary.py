"""The last step of training: the tightest boundary, for the methods and runs that have one."""

from numpy.typing import NDArray

from relprior.network import Network
from relprior.prior.tight_boundary import tightened
from relprior.relations.scaling import comparison_steps
from relprior.training.settings import Settings


def with_boundary(
    settings: Settings, network: Network, X: NDArray, y: NDArray, steps: NDArray | None = None
) -> Network:
    """Return a network that was trained on X and y, as tight as they and its method allow.

    `steps` are those of `comparison_steps`. Rows that have been scaled no longer show them.
    """
    tightens = settings.definition.tightens and settings.strength and not settings.truncated
    if not (tightens and network.finite):
        return network
    steps = comparison_steps(network.relation, X) if steps is None else steps
    return tightened(network, X, y, steps)
