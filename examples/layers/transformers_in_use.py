"""Small Transformers as people build them. None knows of the prior.

Each maps (rows, steps, WIDTH) to the same shape, and names its first `attention`. GPT-2, BERT and
Llama need `pip install transformers`, and download nothing.
"""

from functools import partial

import torch
from torch import nn

WIDTH, HEADS, LAYERS, LONGEST = 32, 2, 2, 16


class Stock(nn.Module):
    """PyTorch's own layers, with learned or sinusoidal positions."""

    def __init__(self, causal, learned=True):
        super().__init__()
        layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, dropout=0.0, batch_first=True)
        self.encoder, self.causal = nn.TransformerEncoder(layer, LAYERS), causal
        self.attention = self.encoder.layers[0].self_attn
        self.positions = learned_positions() if learned else sinusoidal_positions()

    def forward(self, X):
        mask = nn.Transformer.generate_square_subsequent_mask(X.shape[1]) if self.causal else None
        return self.encoder(X + self.positions[: X.shape[1]], mask)


def learned_positions():
    return nn.Parameter(0.02 * torch.randn(LONGEST, WIDTH))


def sinusoidal_positions():
    angles = torch.arange(LONGEST)[:, None] / 10_000 ** torch.arange(0, 1, 2 / WIDTH)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


class Attention(nn.Module):
    """Attention as one writes it by hand, with three projections or with one for all three."""

    def __init__(self, causal, fused):
        super().__init__()
        self.num_heads, self.causal, self.fused = HEADS, causal, fused
        if fused:
            self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        else:
            self.q_proj, self.k_proj, self.v_proj = (nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.out_proj = nn.Linear(WIDTH, WIDTH)

    def forward(self, X):
        if self.fused:
            parts = self.qkv(X).chunk(3, dim=-1)
        else:
            parts = self.q_proj(X), self.k_proj(X), self.v_proj(X)
        q, k, v = (part.unflatten(-1, (self.num_heads, -1)).transpose(1, 2) for part in parts)
        found = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=self.causal)
        return self.out_proj(found.transpose(1, 2).flatten(2))


class Own(nn.Module):
    def __init__(self, causal, fused):
        super().__init__()
        self.layers = nn.ModuleList(Attention(causal, fused) for _ in range(LAYERS))
        self.attention, self.positions = self.layers[0], learned_positions()

    def forward(self, X):
        X = X + self.positions[: X.shape[1]]
        for layer in self.layers:
            X = nn.functional.layer_norm(X + layer(X), [WIDTH])
        return X


class HuggingFace(nn.Module):
    """GPT-2 and Llama are always causal."""

    def __init__(self, causal, kind, attention, **options):
        from transformers import AutoConfig, AutoModel

        super().__init__()
        config = AutoConfig.for_model(
            kind,
            hidden_size=WIDTH,
            num_attention_heads=HEADS,
            num_hidden_layers=LAYERS,
            max_position_embeddings=LONGEST,
            vocab_size=3,  # Unused, since the symbols come as vectors.
            bos_token_id=1,
            eos_token_id=2,
            is_decoder=causal,
            use_cache=False,
            initializer_range=0.1,  # The usual 0.02 suits a width of 768, and stalls this one.
            **options,
        )
        self.model = AutoModel.from_config(config)
        self.attention = self.model.get_submodule(attention)
        for dropout in self.model.modules():
            if isinstance(dropout, nn.Dropout):
                dropout.p = 0.0

    def forward(self, X):
        return self.model(inputs_embeds=X).last_hidden_state


# Each is called with `causal`.
MODELS = {
    "PyTorch, learned positions": Stock,
    "PyTorch, sinusoidal": partial(Stock, learned=False),
    "own, q_proj and k_proj": partial(Own, fused=False),
    "own, fused qkv": partial(Own, fused=True),
    "GPT-2": partial(HuggingFace, kind="gpt2", attention="h.0.attn", n_inner=2 * WIDTH),
    "BERT": partial(
        HuggingFace, kind="bert", attention="encoder.layer.0.attention", intermediate_size=2 * WIDTH
    ),
    "Llama": partial(
        HuggingFace,
        kind="llama",
        attention="layers.0.self_attn",
        intermediate_size=2 * WIDTH,
        num_key_value_heads=1,
        head_dim=WIDTH,
    ),
}
