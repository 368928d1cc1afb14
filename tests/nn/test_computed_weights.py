import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune

import relprior as rp

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

D = torch.tensor([[1.0, -1], [-1, 1], [0, 0]])
REWRITES = {
    "pruned": lambda layer: prune.l1_unstructured(layer, "weight", 0.3),
    "pruned twice": lambda layer: [prune.l1_unstructured(layer, "weight", 1) for _ in range(2)],
    "pruned bias": lambda layer: prune.l1_unstructured(layer, "bias", 1),
    "weight norm": nn.utils.weight_norm,
    "spectral norm": nn.utils.spectral_norm,
    "parametrized": parametrizations.weight_norm,
}


@pytest.fixture(params=REWRITES)
def layer(request):
    torch.manual_seed(0)
    layer = rp.attach(nn.Linear(2, 3), rp.equality(1))
    REWRITES[request.param](layer)
    return layer


def penalty_of_a_forward_pass(layer):
    bias = layer(torch.zeros(2))
    return ((layer(torch.eye(2)) - bias).T - D).square().sum() + bias.square().sum()


def test_the_penalty_follows_each_step_without_a_forward_pass(layer):
    optimizer = torch.optim.SGD(layer.eval().parameters(), lr=0.01)
    for _ in range(3):
        optimizer.zero_grad()
        rp.penalty(layer).backward()
        optimizer.step()
    ours, expected = rp.penalty(layer), penalty_of_a_forward_pass(layer)
    torch.testing.assert_close(ours, expected)
    parameters = list(layer.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(x, parameters) for x in (ours, expected)))


def test_the_penalty_may_come_before_the_forward_pass(layer):
    for _ in range(2):
        layer.zero_grad()
        (rp.penalty(layer) + 0 * layer(torch.ones(2)).sum()).backward()
    assert all(parameter.grad.any() for parameter in layer.parameters())
