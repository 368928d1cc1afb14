"""The two ways in which a prior acts on weights: as a penalty in the loss, or as a proximal step.

The paper's loss is cross entropy + penalty, with penalty = λ·Σ|W − D| or λ·Σ(W − D)².
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from relprior.errors import InputError
from relprior.nn.computed_weights import current_weight
from relprior.nn.norms import NORMS
from relprior.nn.prior import Prior, Term, acting_priors, as_number


def penalty(model: nn.Module) -> Tensor:
    """Return the sum of all the priors in a model or layer, as a scalar to add to the loss.

    It is computed in float32, or in float64 for weights of that type, also under autocast.
    """
    sums = []
    for layer, prior in acting_priors(model):
        factor = prior.strength / prior.divisor
        for parameter, (default, share) in _terms(layer, prior):
            size = NORMS[prior.norm].size(parameter.to(default.dtype), default, share)
            sums.append(factor.to(size.dtype) * size)
    return sum((other.to(sums[0].device) for other in sums[1:]), sums[0])


@torch.no_grad()
def proximal_step(model: nn.Module, lr: float) -> None:
    """Apply the priors directly to the weights: call it after `optimizer.step()`, with its rate.

    This takes the place of `penalty`. With t = lr·strength, an L1 prior moves each weight by t
    toward its default and stops there, so that it rests exactly at D until the data moves it
    faster. An L2 prior divides W − D by 1 + 2t. Frozen weights stay as they are.
    """
    lr = as_number("lr", lr)
    for layer, prior in acting_priors(model):
        t = lr * prior.strength.item() / prior.divisor
        for parameter, (default, share) in _terms(layer, prior):
            if not isinstance(parameter, nn.Parameter):
                raise InputError(
                    f"The weights of this {type(layer).__name__} are computed from other "
                    "parameters, so a proximal step cannot set them. Use relprior.penalty."
                )
            if not parameter.requires_grad:
                continue
            W = parameter.to(default.dtype)
            NORMS[prior.norm].shrink(W, default, t if share is None else t * share)
            if W is not parameter:
                parameter.copy_(W)


def _terms(layer: nn.Module, prior: Prior) -> Iterator[tuple[Tensor, Term]]:
    for name in prior.terms:
        parameter = current_weight(layer, name)
        yield parameter, prior.term_for(name, parameter)
