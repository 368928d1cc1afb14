"""A motif of 3 to 6 symbols is played again and again. What comes next?"""

import torch
from torch import nn
from transformers_in_use import LONGEST, MODELS, WIDTH

import relprior as rp

UNDECIDED = -100  # The label that cross_entropy leaves out.


def motifs(symbols, rows):
    """Return sequences, and the index of each next symbol from where the past decides it."""
    period, steps = torch.randint(3, 7, (rows, 1)), torch.arange(LONGEST + 1)
    tokens = torch.rand(rows, len(symbols)).argsort().gather(1, steps % period)
    return symbols[tokens[:, :-1]], tokens[:, 1:].where(steps[:-1] >= period, UNDECIDED)


def logits(model, X, symbols):
    """Score each symbol by its dot product with the output, as tied embeddings do."""
    return model(X) @ symbols.T * (2 / WIDTH**0.5)


def trial(kind, prior, seed, lr=0.003, steps=500, seen=20):
    """Train a causal model on `seen` symbols, and return its accuracy on those and on 50 others.

    `prior` holds options for rp.attach, or is None.
    """
    torch.manual_seed(seed)
    known, unseen = nn.functional.layer_norm(torch.randn(seen + 50, WIDTH), [WIDTH]).split(
        [seen, 50]
    )
    model = MODELS[kind](causal=True)
    if prior is not None:
        rp.attach(model.attention, rp.equality(WIDTH), **prior)
    optimizer = torch.optim.Adam(model.parameters(), lr)
    for _ in range(steps):
        X, y = motifs(known, 32)
        loss = nn.functional.cross_entropy(logits(model, X, known).mT, y)
        if prior is not None:
            loss = loss + rp.penalty(model)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return {"seen": accuracy(model, known), "unseen": accuracy(model, unseen)}


@torch.no_grad()
def accuracy(model, symbols):
    X, y = motifs(symbols, 500)
    right = logits(model.eval(), X, symbols).argmax(-1) == y
    return right[y != UNDECIDED].float().mean().item()


if __name__ == "__main__":
    contestants = {"standard": None, "copying": {"copy": True, "start_at_default": True}}
    for kind in MODELS:
        for name, prior in contestants.items():
            cells = [f"{test} {score:6.1%}" for test, score in trial(kind, prior, seed=0).items()]
            print(f"{kind:28}{name:10}", *cells, sep="   ")
