import contextlib
import random

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from relprior.errors import InputError
from relprior.proof.modules.reading import read_network

X = np.random.default_rng(0).normal(size=(20, 3)).astype(np.float32)


class Net(nn.Module):
    def __init__(self, code):
        super().__init__()
        self.code, self.calls = code, 0
        with torch.random.fork_rng():
            torch.manual_seed(0)
            self.a, self.b, self.one = nn.Linear(3, 3), nn.Linear(3, 2), nn.Linear(3, 1)
            self.blocks = nn.ModuleList(
                nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.LeakyReLU()) for _ in range(2)
            )
        self.unused, self.drop = nn.Tanh(), nn.Dropout()
        self.register_buffer("count", torch.zeros(1))
        self.eval()

    def forward(self, x):
        return self.code(self, x)


def looped(m, x):
    for block in m.blocks:
        x = m.drop(block(x))
    return m.b(x)


CHAINS = [
    looped,
    torch.no_grad()(looped),
    lambda m, x: m.b(m.blocks[0][:2](m.blocks[1][0](x))),
    lambda m, x: m.b(F.relu(m.a(torch.relu(m.a(x.relu()))), inplace=True)),
    lambda m, x: m.b(m.a(x).relu_()),
    lambda m, x: m.b(F.leaky_relu(m.a(F.leaky_relu_(m.a(F.leaky_relu(x)), 0.5)), 0.2)),
    lambda m, x: m.b(F.dropout(m.a(x), 0.3, training=m.training)),
    lambda m, x: m.b(torch.flatten(m.a(x.flatten(1)), start_dim=1)),
    lambda m, x: m.b(m.a(x.view(x.size(0), -1)).reshape(x.shape[0], -1)),
    lambda m, x: m.one(x).squeeze(),
    lambda m, x: m.one(x).view(-1),
]


@pytest.mark.parametrize("code", CHAINS)
def test_a_forward_that_chains_known_layers_is_read(code):
    model = Net(code)
    network, run = read_network(nn.Sequential(model))
    expected = model(torch.tensor(X)).numpy(force=True).reshape(len(X), -1)
    assert network.logits(X) == pytest.approx(expected, abs=1e-5)
    assert run(X[:1]) == pytest.approx(expected[:1], abs=1e-5)


@pytest.mark.parametrize(
    ("last", "ending"),
    [
        ("b", lambda z: F.softmax(z, dim=1)),
        ("b", lambda z: F.log_softmax(z, -1)),
        ("b", lambda z: z.softmax(-1)),
        ("one", lambda z: torch.sigmoid(z).squeeze(1)),
        ("one", lambda z: F.sigmoid(z.squeeze(-1))),
    ],
)
def test_the_logits_are_what_a_final_softmax_or_sigmoid_reads(last, ending):
    model = Net(lambda m, x: ending(getattr(m, last)(x)))
    network, run = read_network(model)
    expected = getattr(model, last)(torch.tensor(X)).numpy(force=True)
    assert np.array_equal(run(X), expected)
    assert network.logits(X) == pytest.approx(expected, abs=1e-6)


def rectified_aside(m, x):
    x.relu_()
    return m.b(x)


def counted(m, x):
    m.calls += 1
    return m.b(x)


def counted_in_a_buffer(m, x):
    m.count += 1
    return m.b(x)


def forgiving(m, x):
    with contextlib.suppress(Exception):
        if x.max() > 100:
            x = -x
    return m.b(x)


REFUSED = {
    "node `tanh`": lambda m, x: m.b(x.tanh()),
    "node `add`": lambda m, x: m.b(x + m.a(x)),
    "node `sum_1`": lambda m, x: m.b(x) if x.sum() > 0 else m.one(x),
    "branches on the node `size`": lambda m, x: m.b(x) if x.size(0) else x,
    "node `max_1`": forgiving,
    "node `linear`": lambda m, x: F.linear(x, m.b.weight),
    "node `randn_like`": lambda m, x: m.b(torch.randn_like(x)),
    "node `softmax`": lambda m, x: m.b(x).softmax(1, dtype=torch.float16),
    "node `view`": lambda m, x: m.b(x.view(3, -1)),
    "does not read the output of `relu_`": rectified_aside,
    "calls `rand`": lambda m, x: m.b(x if torch.rand(1) < 2 else -x),
    "calls `add_`": counted_in_a_buffer,
    "draws random numbers": lambda m, x: m.b(x if random.random() < 2 else -x),
    "sets self.calls": counted,
    "just the output": lambda m, x: (m.b(x), x),
    "cannot be traced": lambda m, x: m.missing(x),
    "model.unused, a Tanh": lambda m, x: m.b(m.unused(x)),
    "`dropout` in model.*training=self.training": lambda m, x: m.b(F.dropout(x)),
    "dim=0": lambda m, x: m.b(x).softmax(0),
    "`squeeze` in model.*only at the model's end": lambda m, x: m.one(x).squeeze().softmax(-1),
    "bfloat16": torch.autocast("cpu")(lambda m, x: m.b(x)),
    "does not give": lambda m, x: m.b(x.relu() if isinstance(x, torch.Tensor) else x),
}


@pytest.mark.parametrize("message", REFUSED)
def test_any_other_forward_is_refused_by_name_and_the_module_is_unchanged(message):
    model = Net(REFUSED[message])
    before = dict(vars(model))
    with pytest.raises(InputError, match=message):
        read_network(model)
    assert vars(model) == before
    assert model.count == 0


@pytest.mark.parametrize("name", ["", "blocks.0", "blocks.1.2", "b"])
def test_a_hook_on_any_module_that_is_called_is_refused(name):
    model = Net(looped)
    model.get_submodule(name).register_forward_hook(lambda *_: pytest.fail("The hook ran."))
    with pytest.raises(InputError, match="has a forward hook"):
        read_network(model)
