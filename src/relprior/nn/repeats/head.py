"""`Repeats`, the head for a sequence model of your own."""

import torch
from torch import Tensor, nn

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.nn.repeats.ballots import join
from relprior.nn.repeats.matches import NOTHING
from relprior.nn.repeats.poll import Poll
from relprior.nn.repeats.voter import CONTEXT, LONGEST_LAG


class Repeats(nn.Module):
    """Adds to a causal model's logits a vote for each item that followed a similar context.

        logits = head(logits, tokens, states)
        loss = cross_entropy(...) + relprior.penalty(model)

    The votes depend on where items repeat, and not on what they are, so they carry over to items
    that training never showed. Time and memory grow with steps × window.

    Parameters
    ----------
    hidden_size : the width of the network's states, which gate the votes.
    window : how many earlier items can get a vote, up to 16,384.
    steps : whether tokens are heights, such as pitches. The steps between them are then compared
        too, which finds a motif that returns higher or lower.
    embedding_dim : compares embeddings of this width in place of tokens, under a map whose prior
        is the identity, so that a context can match its synonyms.
    strength : of the L2 prior that holds the head near its default, for a loss that is a mean.
    """

    def __init__(
        self,
        hidden_size: int,
        window: int = 256,
        *,
        steps: bool = False,
        embedding_dim: int | None = None,
        strength: float = 1e-4,
    ) -> None:
        super().__init__()
        self.hidden_size = whole_number("hidden_size", hidden_size)
        self.window = whole_number("window", window, most=LONGEST_LAG)
        if embedding_dim is not None:
            embedding_dim = whole_number("embedding_dim", embedding_dim)
        self.embedding_dim = embedding_dim
        self.poll = Poll(self.hidden_size, self.window, bool(steps), embedding_dim, strength)

    def forward(
        self,
        logits: Tensor,
        tokens: Tensor,
        states: Tensor,
        *,
        mask: Tensor | None = None,
        embeddings: Tensor | None = None,
    ) -> Tensor:
        """Return the logits (batch, steps, vocabulary) with the votes in them.

        The logits and states (batch, steps, hidden_size) of a step predict the token after it.
        `tokens` (batch, length) may reach further back: the steps are then its last ones. So to
        generate, pass all tokens so far with the newest step's logits and state. Padding is a
        negative token, or 0 in a `mask` of the tokens' shape. `embeddings` has a vector for each
        token.
        """
        self._check(logits, tokens, states, mask, embeddings)
        if not logits.numel():
            return logits
        needed = slice(-(logits.shape[1] + self.window + CONTEXT), None)
        tokens = tokens[:, needed].long()
        padding = tokens < 0 if mask is None else (tokens < 0) | (mask[:, needed] == 0)
        width = logits.shape[2]
        with torch.autocast(logits.device.type, enabled=False):
            ballots = self.poll(
                tokens.masked_fill(padding, NOTHING),
                states,
                None if embeddings is None else embeddings[:, needed],
            )
            return join(logits, ballots, lambda items: items.masked_fill(items >= width, -1))[0]

    def extra_repr(self) -> str:
        return f"{self.hidden_size}, window={self.window}"

    def _check(
        self,
        logits: Tensor,
        tokens: Tensor,
        states: Tensor,
        mask: Tensor | None,
        embeddings: Tensor | None,
    ) -> None:
        if logits.ndim != 3 or tokens.ndim != 2 or tokens.is_floating_point():
            raise InputError(
                "Repeats takes logits (batch, steps, vocabulary), then whole-number tokens (batch, "
                f"length), then states, but got {tuple(logits.shape)} and {tokens.dtype} "
                f"{tuple(tokens.shape)}. For a single step, pass logits[:, -1:]."
            )
        if len(tokens) != len(logits) or tokens.shape[1] < logits.shape[1]:
            raise InputError(
                f"The logits {tuple(logits.shape)} need a token for each step, but the tokens "
                f"have the shape {tuple(tokens.shape)}. Put the batch first in both."
            )
        if states.shape != (wanted := (*logits.shape[:2], self.hidden_size)):
            raise InputError(
                f"The states must have the shape {wanted}, but have {tuple(states.shape)}. Pass "
                "the network's output at every step, and give Repeats its width as hidden_size."
            )
        if mask is not None and mask.shape != tokens.shape:
            raise InputError(
                f"The mask must have the tokens' shape {tuple(tokens.shape)}, but has "
                f"{tuple(mask.shape)}. Give 1 for each real token and 0 for padding."
            )
        given = None if embeddings is None else tuple(embeddings.shape)
        if given != (self.embedding_dim and (*tokens.shape, self.embedding_dim)):
            raise InputError(
                f"Repeats has embedding_dim={self.embedding_dim} and tokens {tuple(tokens.shape)}, "
                f"but the embeddings are {given}. Give a vector of that width for each token, or "
                "leave out both embedding_dim and embeddings."
            )
