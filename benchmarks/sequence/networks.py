"""Stock networks that predict the next token, and a stock loop that trains them."""

import copy
import math
from collections.abc import Callable, Iterator
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import relprior as rp

PADDING = -1
BATCH, RATE = 16, 0.005
CHECK, PATIENCE = 20, 3  # Steps between looks at the held-out bits, and looks without a gain.


class Recurrent(nn.Module):
    def __init__(self, layer: type[nn.RNNBase], hidden: int) -> None:
        super().__init__()
        self.layer = layer(hidden, hidden, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x)[0]


class Transformer(nn.Module):
    """Two causal layers of four heads, with learnt positions."""

    def __init__(self, hidden: int, longest: int = 1024) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.randn(longest, hidden))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(hidden, 4, 4 * hidden, dropout=0.0, batch_first=True)
            for _ in range(2)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.positions[: x.shape[1]]
        mask = nn.Transformer.generate_square_subsequent_mask(x.shape[1])
        for layer in self.layers:
            x = layer(x, mask, is_causal=True)
        return x


BODIES: dict[str, Callable[[int], nn.Module]] = {
    "GRU": lambda hidden: Recurrent(nn.GRU, hidden),
    "LSTM": lambda hidden: Recurrent(nn.LSTM, hidden),
    "Transformer": Transformer,
}


class Network(nn.Module):
    """Its weights depend on the seed alone, so that it starts the same with a head and without."""

    def __init__(self, body: str, items: int, seed: int, hidden: int = 64, dropout: float = 0.0):
        super().__init__()
        torch.manual_seed(seed)
        self.embedding = nn.Embedding(items, hidden)
        self.body = BODIES[body](hidden)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(hidden, items)
        self.head: nn.Module | None = None
        self.penalised = False

    def add_head(self, **options) -> "Network":
        self.head, self.penalised = rp.nn.Repeats(self.output.in_features, **options), True
        return self

    def forward(self, tokens: Tensor) -> Tensor:
        embeddings = self.embedding(tokens.relu())
        states = self.body(self.dropout(embeddings))
        logits = self.output(self.dropout(states))
        if self.head is None:
            return logits
        compared = embeddings if self.head.embedding_dim else None
        return self.head(logits, tokens, states, embeddings=compared)

    def nats(self, tokens: Tensor, reduction: str = "mean") -> Tensor:
        """Return the cross entropy of every token but the first of each row."""
        logits, targets = self(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten()
        return F.cross_entropy(logits, targets, ignore_index=PADDING, reduction=reduction)


def padded(sequences: list[list[int]]) -> Tensor:
    rows = [torch.tensor(sequence) for sequence in sequences]
    return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PADDING)


def trimmed(tokens: Tensor) -> Tensor:
    return tokens[:, (tokens != PADDING).any(0)]


def step(network: Network, optimizer: torch.optim.Optimizer, tokens: Tensor) -> None:
    optimizer.zero_grad()
    loss = network.nats(tokens)
    (loss + rp.penalty(network) if network.penalised else loss).backward()
    optimizer.step()


def batches(tokens: Tensor, seed: int) -> Iterator[Tensor]:
    generator = torch.Generator().manual_seed(seed)
    while True:
        for rows in torch.randperm(len(tokens), generator=generator).split(BATCH):
            yield trimmed(tokens[rows])


def fit(network: Network, tokens: Tensor, steps: int, seed: int) -> Network:
    """Train for at most `steps`, and keep the weights best on a tenth of the rows, or four.

    The rate halves at each look that shows no gain.
    """
    cut = max(4, len(tokens) // 10)
    held_out, train = tokens[:cut], batches(tokens[cut:], seed)
    optimizer = torch.optim.Adam(network.parameters(), RATE)
    best, weights, misses = math.inf, {}, 0
    for _ in range(math.ceil(steps / CHECK)):
        network.train()
        for batch in islice(train, CHECK):
            step(network, optimizer, batch)
        if (now := bits(network, held_out)) < best:
            best, weights, misses = now, copy.deepcopy(network.state_dict()), 0
        elif (misses := misses + 1) == PATIENCE:
            break
        else:
            optimizer.param_groups[0]["lr"] /= 2
    network.load_state_dict(weights)
    return network


@torch.no_grad()
def bits(network: Network, tokens: Tensor) -> float:
    """Return the mean bits of every token but the first of each row."""
    network.eval()
    nats = sum(network.nats(trimmed(batch), "sum").item() for batch in tokens.split(BATCH))
    return nats / math.log(2) / (tokens[:, 1:] != PADDING).sum().item()


@torch.no_grad()
def percent_right(network: Network, tokens: Tensor, where: Tensor) -> float:
    """Return how often the likeliest token is the one that came, at the marked positions."""
    network.eval()
    guesses = torch.cat([network(batch[:, :-1]).argmax(-1) for batch in tokens.split(BATCH)])
    return 100 * (guesses == tokens[:, 1:])[where[:, 1:]].double().mean().item()
