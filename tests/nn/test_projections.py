"""The prior on attention that is not PyTorch's own: written by hand, or from Transformers."""

import copy
import pickle
import warnings

import pytest
import torch
from torch import nn
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM

import relprior as rp
from relprior.errors import RelpriorWarning

X = torch.randn(2, 6, 8, generator=torch.Generator().manual_seed(0))
TOKENS = torch.randint(3, 50, (2, 9), generator=torch.Generator().manual_seed(0))
ATTENTION = {
    "gpt2": "h.0.attn",
    "bert": "encoder.layer.0.attention",
    "llama": "layers.0.self_attn",
    "mistral": "layers.0.self_attn",
}


class Attention(nn.Module):
    def __init__(self, fused=False, key_heads=2, batch_first=True):
        super().__init__()
        self.num_heads, self.batch_first, self.fused = 2, batch_first, fused
        self.sizes = [8, 4 * key_heads, 4 * key_heads]
        if fused:
            self.qkv, self.head_dim = nn.Linear(8, sum(self.sizes)), 4
        else:
            self.q_proj, self.k_proj, self.v_proj = (nn.Linear(8, size) for size in self.sizes)
        self.proj = nn.Linear(8, 8)

    def forward(self, X):
        if self.fused:
            parts = self.qkv(X).split(self.sizes, dim=-1)
        else:
            parts = self.q_proj(X), self.k_proj(X), self.v_proj(X)
        parts = [part if self.batch_first else part.transpose(0, 1) for part in parts]
        q, k, v = (part.unflatten(-1, (-1, 4)).transpose(1, 2) for part in parts)
        return self.proj(((q @ k.mT / 2).softmax(-1) @ v).transpose(1, 2).flatten(2))


def configuration(kind, width=64, **options):
    sizes = {"num_attention_heads": 2, "num_hidden_layers": 1, "intermediate_size": 8}
    if kind in ("llama", "mistral"):
        sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": width // 2}
    tokens = {"vocab_size": 50, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": None}
    return AutoConfig.for_model(kind, hidden_size=width, **sizes, **tokens, **options)


def copying(kind, start=False, **options):
    """Return a language model. Its weights are large, so that a wrong key shows in its logits."""
    torch.manual_seed(0)
    options = {"is_decoder": True, "initializer_range": 0.2} | options
    model = AutoModelForCausalLM.from_config(configuration(kind, **options)).eval()
    attention = model.base_model.get_submodule(ATTENTION[kind])
    rp.attach(attention, rp.equality(64), copy=True, start_at_default=start)
    return model


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("fused", [False, True])
def test_a_module_of_ones_own_copies_as_pytorchs_does(fused, batch_first):
    own, stock = Attention(fused, batch_first=batch_first), nn.MultiheadAttention(8, 2)
    for layer in (own, stock):
        rp.attach(layer, rp.equality(8), copy=True, start_at_default=True)
    steps = X.transpose(0, 1)
    found = pickle.loads(pickle.dumps(own))(X if batch_first else steps)
    torch.testing.assert_close(found, stock(steps, steps, steps)[0].transpose(0, 1))


@pytest.mark.parametrize("fused", [False, True])
def test_heads_that_share_keys_copy_the_features_that_their_values_hold(fused):
    layer = rp.attach(Attention(fused, key_heads=1), rp.equality(8), copy=True)
    rp.proximal_step(layer, lr=1e8)
    first = X[..., :4]
    keys = nn.functional.pad(first, (0, 0, 1, -1))
    expected = 4 * (2 * first @ keys.mT / 2).softmax(-1) @ first
    torch.testing.assert_close(layer(X), nn.functional.pad(expected, (0, 4)))


@pytest.mark.parametrize("fused", [False, True])
def test_detaching_gives_back_the_module_as_it_was(fused):
    layer = Attention(fused)
    before = layer(X)
    assert not torch.allclose(rp.attach(layer, rp.equality(8), copy=True)(X), before)
    assert torch.equal(rp.detach(layer)(X), before)


def test_the_mean_is_over_the_terms_of_all_the_projections():
    layer = Attention()
    total = rp.penalty(rp.attach(copy.deepcopy(layer), rp.equality(8)))
    mean = rp.penalty(rp.attach(layer, rp.equality(8), reduction="mean"))
    torch.testing.assert_close(mean, total / (2 * (8 * 8 + 8)))
    assert len(rp.parameter_groups(layer)[1]["params"]) == 4


class Cached(Attention):
    def forward(self, X, kv_cache=None):
        return super().forward(X)


@pytest.mark.parametrize(
    ("kind", "missing", "message"),
    [
        (Attention, "num_heads", "Give it an attribute head_dim, or num_heads"),
        (Attention, "proj", "Pass the module that holds all four"),
        (Cached, "fused", "has kv_cache"),
    ],
)
def test_a_module_that_cannot_copy_is_refused_and_left_without_a_prior(kind, missing, message):
    layer = kind()
    delattr(layer, missing)
    with pytest.raises(rp.InputError, match=message):
        rp.attach(layer, rp.equality(8), copy=True)
    with pytest.raises(rp.InputError, match="No layer"):
        rp.penalty(layer)


@pytest.mark.parametrize("kind", ["gpt2", "bert"])
def test_each_head_scores_by_the_dot_product_of_its_share_of_the_features(kind):
    model = AutoModel.from_config(configuration(kind, 8, attn_implementation="eager")).eval()
    layer = rp.attach(model.get_submodule(ATTENTION[kind]), rp.equality(8), copy=False)
    rp.penalty(model).backward()
    rp.proximal_step(model, lr=1e8)
    scores = torch.stack([share @ share.mT / 2 for share in X.chunk(2, dim=-1)], dim=1)
    torch.testing.assert_close(layer(X)[1], scores.softmax(-1))


def test_rotary_positions_hardly_change_a_match_fifty_steps_back():
    model = AutoModel.from_config(configuration("llama", attn_implementation="eager"))
    layer = model.layers[0].self_attn
    rp.proximal_step(rp.attach(layer, rp.equality(64), copy=False), lr=1e8)
    same = torch.ones(1, 2, 64)
    _, weights = layer(same, model.rotary_emb(same, torch.tensor([[0, 50]])))
    torch.testing.assert_close(weights, torch.full_like(weights, 0.5), atol=0.03, rtol=0)


def test_a_module_that_says_it_is_causal_warns_and_another_does_not(recwarn):
    warnings.simplefilter("always")
    for kind in ("bert", "gpt2", "llama"):
        layer = AutoModel.from_config(configuration(kind)).get_submodule(ATTENTION[kind])
        rp.attach(layer, rp.equality(64))
        warned = [w.filename for w in recwarn if w.category is RelpriorWarning]
        assert warned == ([] if kind == "bert" else [__file__])
        recwarn.clear()


@pytest.mark.parametrize("implementation", ["eager", "sdpa"])
@pytest.mark.parametrize("kind", ["gpt2", "bert", "llama"])
class TestCopying:
    @torch.no_grad()
    def test_steps_with_a_cache_equal_the_full_pass(self, kind, implementation):
        model = copying(kind, attn_implementation=implementation)
        full = model(TOKENS, use_cache=False).logits
        found = model.generate(
            TOKENS[:, :4], max_new_tokens=5, output_logits=True, return_dict_in_generate=True
        )
        expected = model(found.sequences, use_cache=False).logits[:, 3:-1]
        torch.testing.assert_close(torch.stack(found.logits, 1), expected, atol=1e-4, rtol=0)
        assert not torch.allclose(rp.detach(model)(TOKENS).logits, full, atol=0.01)

    def test_beam_search_is_the_same_without_a_cache(self, kind, implementation):
        model = copying(kind, attn_implementation=implementation)
        cached, full = (
            model.generate(TOKENS, max_new_tokens=4, num_beams=3, use_cache=use_cache)
            for use_cache in (True, False)
        )
        assert torch.equal(cached, full)

    def test_padding_on_the_left_changes_nothing(self, kind, implementation):
        model = copying(kind, attn_implementation=implementation)
        mask = (torch.arange(9) >= 2).long().expand(2, 9)
        positions = (torch.arange(9) - 2).clamp(min=0)[None]
        padded = model(TOKENS, attention_mask=mask, position_ids=positions).logits[:, 2:]
        torch.testing.assert_close(padded, model(TOKENS[:, 2:]).logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_a_static_cache_gives_the_logits_of_a_growing_one(kind):
    model, mask = copying(kind), (torch.arange(9) >= torch.tensor([[0], [3]])).long()
    options = {"max_new_tokens": 4, "output_logits": True, "return_dict_in_generate": True}
    static, growing = (
        model.generate(TOKENS, attention_mask=mask, cache_implementation=cache, **options).logits
        for cache in ("static", "dynamic")
    )
    torch.testing.assert_close(static, growing, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_a_model_that_never_trained_continues_a_motif(kind):
    model = copying(kind, start=True, initializer_range=0.02, tie_word_embeddings=True)
    motif = [7, 31, 12, 45]
    found = model.generate(torch.tensor([motif + motif[:1]]), max_new_tokens=7)
    assert found.tolist() == [3 * motif]


def test_a_saved_model_is_the_same_once_it_is_attached_again(tmp_path):
    model = copying("gpt2", start=True)
    model.save_pretrained(tmp_path)
    loaded = AutoModelForCausalLM.from_pretrained(tmp_path)
    rp.attach(loaded.transformer.h[0].attn, rp.equality(64), copy=True)
    torch.testing.assert_close(loaded(TOKENS).logits, copy.deepcopy(model)(TOKENS).logits)


def test_the_cache_of_a_sliding_window_is_refused():
    with pytest.raises(rp.InputError, match=r"sliding window.*use_cache=False"):
        copying("mistral", sliding_window=4)(TOKENS)


def test_cross_attention_takes_the_matching_default_and_refuses_to_copy():
    config = configuration("gpt2", 8, add_cross_attention=True, attn_implementation="eager")
    layer = AutoModel.from_config(config).eval().h[0].crossattention
    with pytest.raises(rp.InputError, match="is cross-attention"):
        rp.attach(layer, rp.equality(8), copy=True)
    rp.attach(layer, rp.equality(8), start_at_default=True)
    _, weights = layer(X[:, :2].clone(), encoder_hidden_states=X)
    torch.testing.assert_close(weights[:, 0], (X[:, :2, :4] @ X[..., :4].mT / 2).softmax(-1))
