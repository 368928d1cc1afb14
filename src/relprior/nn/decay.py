"""Weight decay for the parameters that have no prior."""

from typing import Any

from torch import nn

from relprior.checks import real_number
from relprior.nn.computed_weights import parameters_behind
from relprior.nn.prior import priors


def parameter_groups(model: nn.Module, weight_decay: float = 0.01) -> list[dict[str, Any]]:
    """Return a model's parameters for an optimiser, with no weight decay on those with a prior.

    Weight decay pulls toward 0, and so against a prior that pulls toward D. There are always two
    groups: first the parameters without a prior, at `weight_decay`, then those with one, at 0.
    """
    weight_decay = real_number("weight_decay", weight_decay)
    with_prior = {
        parameter
        for layer, prior in priors(model)
        for name in prior.terms
        for parameter in parameters_behind(layer, name)
    }
    parameters = list(model.parameters())
    return [
        {"params": [p for p in parameters if p not in with_prior], "weight_decay": weight_decay},
        {"params": [p for p in parameters if p in with_prior], "weight_decay": 0.0},
    ]
