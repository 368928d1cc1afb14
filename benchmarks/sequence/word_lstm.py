"""A stock LSTM language model, with or without the head, and its training."""

import copy
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

import relprior as rp
from sequence.articles import Corpus

PADDING = -1
# Small batches and a high rate, with which the plain LSTM stops gaining within four epochs.
HIDDEN, DROPOUT, RATE, LANES, SPAN = 128, 0.3, 0.01, 16, 16
READING_SPAN = 256


class WordLSTM(nn.Module):
    """With a `window`, it has the head. Its output starts at the words' frequencies."""

    def __init__(self, counts: Tensor, window: int = 0) -> None:
        super().__init__()
        self.window = window
        self.embedding = nn.Embedding(len(counts), HIDDEN)
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        self.lstm = nn.LSTM(HIDDEN, HIDDEN, batch_first=True)
        self.dropout = nn.Dropout(DROPOUT)
        self.bias = nn.Parameter((counts / counts.sum()).log())
        self.head = rp.nn.Repeats(HIDDEN, window=window) if window else None

    def forward(self, tokens: Tensor, steps: int, state: tuple | None) -> tuple[Tensor, tuple]:
        """Return the logits of the last `steps` tokens. Only the head reads the earlier ones."""
        states, state = self.lstm(self.dropout(self.embedding(tokens[:, -steps:].relu())), state)
        logits = F.linear(self.dropout(states), self.embedding.weight, self.bias)
        return self.head(logits, tokens, states) if self.head else logits, state


def lanes(articles: list[Tensor], history: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield an epoch's batches, (LANES, history + SPAN + 1), and which lanes start an article.

    Each article is padded to whole spans, and has padding for the history before its start.
    """
    pieces = []
    for number in torch.randperm(len(articles)):
        article = articles[number]
        padded = F.pad(article, (history, -(len(article) - 1) % SPAN), value=PADDING)
        spans = padded.unfold(0, history + SPAN + 1, SPAN)
        pieces += [(span, place == 0) for place, span in enumerate(spans)]
    batches = len(pieces) // LANES
    for batch in range(batches):
        spans, starts = zip(*pieces[batch::batches][:LANES], strict=True)
        yield torch.stack(spans), torch.tensor(starts)


def fit(corpus: Corpus, window: int, epochs: int, seed: int) -> WordLSTM:
    """Train at a rate that falls to zero, and return the epoch best on the held-out articles."""
    torch.manual_seed(seed)
    words = torch.cat(corpus.train)
    network = WordLSTM(torch.bincount(words, minlength=corpus.words).clamp(min=1), window)
    optimizer = torch.optim.Adam(network.parameters(), RATE, fused=True)
    steps = epochs * len(words) // (LANES * SPAN)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
    best, start = (np.inf, {}), time.process_time()
    for epoch in range(1, epochs + 1):
        network.train()
        state = (torch.zeros(1, LANES, HIDDEN),) * 2
        for tokens, starts in lanes(corpus.train, window):
            state = tuple(part.detach() * ~starts[:, None] for part in state)
            logits, state = network(tokens[:, :-1], SPAN, state)
            targets = tokens[:, -SPAN:].flatten()
            loss = F.cross_entropy(logits.flatten(0, 1), targets, ignore_index=PADDING)
            optimizer.zero_grad()
            (loss + rp.penalty(network) if window else loss).backward()
            optimizer.step()
            schedule.step()
        held_out = perplexity([probabilities(network, article) for article in corpus.held_out])
        seconds = time.process_time() - start
        print(f"  epoch {epoch}: {held_out:.1f} held out, {seconds:.0f} s", flush=True)
        if held_out < best[0]:
            best = held_out, copy.deepcopy(network.state_dict())
    network.load_state_dict(best[1])
    return network


@torch.no_grad()
def probabilities(network: WordLSTM, article: Tensor) -> np.ndarray:
    """Return the probability of each word of an article but the first."""
    network.eval()
    state, nats = None, []
    for start in range(0, len(article) - 1, READING_SPAN):
        targets = article[start + 1 : start + 1 + READING_SPAN]
        tokens = article[None, max(0, start - network.window) : start + len(targets)]
        logits, state = network(tokens, len(targets), state)
        nats.append(F.cross_entropy(logits[0], targets, reduction="none"))
    return np.exp(-torch.cat(nats).double().numpy())


def perplexity(articles: list[np.ndarray]) -> float:
    return float(np.exp(-np.log(np.concatenate(articles)).mean()))
