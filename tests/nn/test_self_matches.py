import copy
import pickle

import pytest
import torch
from torch import nn

import relprior as rp
from relprior.errors import RelpriorWarning

pytestmark = pytest.mark.filterwarnings("error::relprior.errors.RelpriorWarning")

X = torch.randn(2, 5, 8, generator=torch.Generator().manual_seed(0))
LATER = torch.ones(5, 5, dtype=torch.bool).triu(1)


def encoder(**options):
    layer = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True).eval()
    rp.attach(layer.self_attn, rp.equality(8), **options)
    return layer


@pytest.mark.parametrize("mask", [LATER, nn.Transformer.generate_square_subsequent_mask(5)])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
@torch.no_grad()
def test_causal_self_attention_warns_once(mask, clone):
    layer = clone(encoder())
    with pytest.warns(RelpriorWarning, match="attend to itself.*copy=True"):
        layer(X, mask)
    layer(X, mask)


@pytest.mark.parametrize(
    ("keys", "mask", "options"),
    [
        (X, None, {}),
        (X + 1, LATER, {}),
        (X, torch.eye(5, dtype=torch.bool), {}),
        (X, LATER, {"copy": False}),
    ],
    ids=["both ways", "cross-attention", "itself hidden", "as asked"],
)
def test_other_uses_get_no_warning_and_keep_no_hook(keys, mask, options):
    attention = encoder(**options).self_attn
    attention(X, keys, keys, attn_mask=mask)
    assert not attention._forward_pre_hooks


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_layer_can_be_scripted_or_compiled_before_its_first_call():
    layer = encoder()
    compiled = torch.compile(layer, backend="eager", fullgraph=True)(X)
    torch.testing.assert_close(torch.jit.script(layer)(X), compiled)
