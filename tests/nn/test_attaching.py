"""What holds for the prior on every kind of layer."""

import copy

import pytest
import torch
from torch import nn

import relprior as rp

pytestmark = pytest.mark.filterwarnings("ignore:This .* is far from its default")

LAYERS = {
    "conv": lambda: nn.Conv1d(4, 10, 2),
    "conv without bias": lambda: nn.Conv1d(4, 8, 2, bias=False),
    "depthwise conv": lambda: nn.Conv1d(4, 12, 2, groups=4, dilation=2),
    "tanh RNN": lambda: nn.RNN(4, 14),
    "ReLU RNN without bias": lambda: nn.RNN(4, 16, nonlinearity="relu", bias=False),
    "deep two-way RNN": lambda: nn.RNN(4, 18, 2, nonlinearity="relu", bidirectional=True),
    "RNN cell": lambda: nn.RNNCell(4, 12),
    "deep two-way LSTM": lambda: nn.LSTM(4, 14, 2, bidirectional=True),
    "GRU": lambda: nn.GRU(4, 12),
    "GRU cell": lambda: nn.GRUCell(4, 14),
    "attention": lambda: nn.MultiheadAttention(4, 2, add_bias_kv=True),
    "attention without bias": lambda: nn.MultiheadAttention(4, 1, bias=False),
    "attention with separate projections": lambda: nn.MultiheadAttention(4, 2, vdim=3),
}


@pytest.fixture(params=LAYERS)
def layer(request):
    torch.manual_seed(0)
    return LAYERS[request.param]()


def output(layer):
    X = torch.linspace(-2, 2, 16).reshape(4, 4).sin()
    if isinstance(layer, nn.MultiheadAttention):
        return layer(X, X, X[:, : layer.vdim])[0]
    return layer(X)[0] if isinstance(layer, nn.RNNBase) else layer(X)


def test_attaching_and_detaching_leave_the_layer_as_it_was(layer):
    before = copy.deepcopy(layer)
    rp.attach(layer, rp.equality(4))
    torch.testing.assert_close(layer.state_dict(), before.state_dict())
    assert torch.equal(output(layer), output(before))
    assert set(vars(rp.detach(layer))) == set(vars(before))


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_starting_at_the_default_leaves_nothing_to_penalise_but_spare_units(layer, norm):
    other = rp.attach(copy.deepcopy(layer), rp.equality(4), norm=norm, spare_share=0)
    rp.attach(layer, rp.equality(4), norm=norm, spare_share=0, start_at_default=True)
    assert rp.penalty(layer) == 0 < rp.penalty(other)


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_a_long_proximal_step_ends_where_start_at_default_begins(layer, norm):
    started = rp.attach(copy.deepcopy(layer), rp.equality(4), start_at_default=True)
    rp.proximal_step(rp.attach(layer, rp.equality(4), norm=norm, spare_share=0), lr=1e7)
    torch.testing.assert_close(layer.state_dict(), started.state_dict())
    torch.testing.assert_close(output(layer), output(started))


def test_descending_the_penalty_ends_where_the_proximal_step_does(layer):
    other = rp.attach(copy.deepcopy(layer), rp.equality(4), norm="l1")
    rp.proximal_step(other, lr=100)
    rp.penalty(rp.attach(layer, rp.equality(4))).backward()
    torch.optim.SGD(layer.parameters(), lr=0.5).step()  # W − ½·2(W − D) = D
    torch.testing.assert_close(layer.state_dict(), other.state_dict())


def test_the_prior_takes_the_dtype_of_the_layer(layer):
    rp.attach(layer.double(), rp.equality(4), start_at_default=True)
    assert rp.penalty(layer).dtype == torch.float64


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: nn.Embedding(4, 32), "given a Embedding.* named q_proj and k_proj"),
        (lambda: nn.Conv2d(4, 8, 2), "given a Conv2d.* reads the encodings"),
        (lambda: nn.TransformerEncoderLayer(4, 2, 8), r"layer\.self_attn"),
        (lambda: nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 8), 1), r"layers\[0\]"),
        (lambda: nn.LazyConv1d(8, 2), "no weights yet"),
    ],
)
def test_another_module_is_refused_with_what_to_pass_instead(build, message):
    with pytest.raises(rp.InputError, match=message):
        rp.attach(build(), rp.equality(4))


def test_computed_weights_take_a_penalty_but_cannot_start_at_the_default():
    layer = nn.utils.parametrizations.weight_norm(nn.Conv1d(4, 8, 2))
    with pytest.raises(rp.InputError, match="start_at_default cannot set them"):
        rp.attach(layer, rp.equality(4), start_at_default=True)
    rp.penalty(rp.attach(layer, rp.equality(4))).backward()
    assert all(parameter.grad.any() for parameter in layer.parameters())
