"""copy=True on PyTorch's attention. test_projections.py has the other modules."""

import copy
import pickle

import pytest
import torch
from torch import nn

import relprior as rp

X = torch.randn(3, 6, 8, generator=torch.Generator().manual_seed(0))
CAUSAL = torch.ones(6, 6, dtype=torch.bool).triu(1)


def encoder(copying=True, batch_first=True, **options):
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(8, 2, 8, dropout=0.0, batch_first=batch_first)
    model = nn.TransformerEncoder(layer, 2, enable_nested_tensor=batch_first)
    if copying:
        rp.attach(model.layers[0].self_attn, rp.equality(8), copy=True, **options)
    return model


def test_the_default_returns_what_followed_the_query_among_the_keys():
    symbols = nn.functional.layer_norm(torch.randn(5, 64, generator=torch.manual_seed(0)), [64])
    layer = nn.MultiheadAttention(64, 1)
    rp.attach(layer, rp.equality(64), copy=True, start_at_default=True)
    found, _ = layer(symbols[[2, 0]], key=symbols, value=symbols)
    torch.testing.assert_close(found / 4, symbols[[3, 1]], atol=0.01, rtol=0)
    assert rp.penalty(layer) == 0


def test_the_penalty_reaches_the_values_and_the_output():
    layer = encoder().layers[0].self_attn
    rp.proximal_step(layer, lr=1e7)
    torch.testing.assert_close(layer.in_proj_weight[16:], torch.eye(8))
    torch.testing.assert_close(layer.out_proj.weight, 4 * torch.eye(8))


def test_an_output_does_not_depend_on_later_tokens():
    model = encoder()
    torch.testing.assert_close(model(X, CAUSAL)[:, :4], model(X[:, :4], CAUSAL[:4, :4]))


def test_the_layout_of_a_batch_changes_nothing():
    expected, time_first = encoder()(X, CAUSAL), encoder(batch_first=False)
    torch.testing.assert_close(time_first(X.transpose(0, 1), CAUSAL).transpose(0, 1), expected)
    torch.testing.assert_close(time_first(X[1], CAUSAL), expected[1])


def test_evaluation_does_not_take_the_fused_path_round_the_shift():
    model = encoder()
    expected = model(X, CAUSAL)
    with torch.no_grad():
        torch.testing.assert_close(model.eval()(X, CAUSAL), expected)


@pytest.mark.parametrize("real", [slice(2, 6), slice(0, 4)], ids=["left", "right"])
def test_padding_changes_nothing(real):
    padding = torch.ones(3, 6, dtype=torch.bool)
    padding[:, real] = False
    model = encoder()
    padded = model(X, src_key_padding_mask=padding)
    torch.testing.assert_close(padded[:, real], model(X[:, real]))


@pytest.mark.parametrize("per_head", [False, True])
def test_sequences_packed_into_one_row_stay_apart(per_head):
    mask = ~torch.block_diag(~CAUSAL[:2, :2], ~CAUSAL[:4, :4])
    model = encoder()
    packed = model(X, mask.expand(3 * 2, 6, 6) if per_head else mask, is_causal=False)
    torch.testing.assert_close(packed[:, 2:], model(X[:, 2:], CAUSAL[:4, :4]))


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@torch.no_grad()
def test_a_nested_tensor_is_refused():
    with pytest.raises(rp.InputError, match="enable_nested_tensor=False"):
        encoder().eval()(X, src_key_padding_mask=CAUSAL[3:])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_clone_shifts_its_keys_until_it_is_detached(clone):
    model, plain = encoder(), encoder(copying=False)
    other = clone(model)
    torch.testing.assert_close(other(X, CAUSAL), model(X, CAUSAL))
    assert torch.equal(rp.detach(other)(X, CAUSAL), plain(X, CAUSAL))
    assert not torch.allclose(model(X, CAUSAL), plain(X, CAUSAL), atol=0.01)


def test_a_state_dict_gives_the_same_outputs_in_a_model_that_is_attached_again():
    saved, model = encoder(start_at_default=True), encoder()
    model.load_state_dict(saved.state_dict())
    assert torch.equal(model(X, CAUSAL), saved(X, CAUSAL))
    assert saved.state_dict().keys() == encoder(copying=False).state_dict().keys()


def test_the_shift_compiles_and_exports():
    layer = encoder().layers[0]
    expected = layer(X, CAUSAL)
    compiled = torch.compile(layer, backend="eager", fullgraph=True)
    torch.testing.assert_close(compiled(X, CAUSAL), expected)
    torch.testing.assert_close(
        torch.export.export(layer, (X, CAUSAL)).module()(X, CAUSAL), expected
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_is_refused():
    with pytest.raises(rp.InputError, match=r"Use torch\.export"):
        torch.jit.script(encoder())


def test_attaching_twice_is_refused_and_does_not_shift_twice():
    model = encoder()
    with pytest.raises(rp.InputError, match="already has a prior"):
        rp.attach(model.layers[0].self_attn, rp.equality(8), copy=True)
    assert torch.equal(model(X), encoder()(X))


@pytest.mark.parametrize(
    ("layer", "value", "message"),
    [
        (nn.GRU(4, 12), True, "default of attention, but was given for a GRU"),
        (nn.MultiheadAttention(4, 2), "yes", "True or False, but is 'yes'"),
    ],
)
def test_a_misplaced_copy_is_refused(layer, value, message):
    with pytest.raises(rp.InputError, match=message):
        rp.attach(layer, rp.equality(4), copy=value)
