"""The last step of training: the tightest boundary, for the methods and runs that have one."""

from numpy.typing import NDArray

from relprior.network import Network
from relprior.prior.tight_boundary import tightened
from relprior.relations import is_equality
from relprior.relations.scaling import comparison_steps
from relprior.training.settings import Settings


def with_boundary(
    settings: Settings, network: Network, X: NDArray, y: NDArray, steps: NDArray | None = None
) -> Network:
    """Return a trained network, or that of exact equality where its rows allow no looser one.

    `steps` are those of `comparison_steps`. Rows that have been scaled no longer show them.
    """
    has_prior = settings.definition.tightens and settings.strength and not settings.truncated
    two_classes = len(network.layers[-1].bias) == 2
    if not (has_prior and two_classes and is_equality(network.relation) and network.finite):
        return network
    return tightened(
        network, X, y, comparison_steps(network.relation, X) if steps is None else steps
    )
