"""Train one model on one task, and score it on glyphs that it never saw."""

from dataclasses import dataclass
from statistics import fmean

import torch
from models import HEADS, ContextNorm, encoder
from problems import Problems, show, split
from torch import Tensor, nn

import relprior as rp
from relprior.tasks.rule_patterns import RULES

VARIANTS = ("trained", "frozen", "noisy")
BATCH = 64
MOST_STEPS = 1000
FITTED, WINDOW = 0.01, 50  # Training stops at this mean loss over this many steps.
SCORED = 2000  # Problems.


@dataclass(frozen=True)
class Run:
    model: str
    task: str
    variant: str
    context: int  # How many slots are normalised together, or 0 for no normalisation.
    lr: float
    encoder_lr: float
    seed: int


@dataclass(frozen=True)
class Score:
    seen: float  # The accuracy in % on training problems.
    unseen: float  # The same on problems made of the withheld glyphs.
    steps: int
    encoder_change: float  # How far the encoder's weights moved, as a share of their norm.


def score(run: Run, glyphs: Tensor) -> Score:
    train, test = split(run.task, glyphs, run.seed, SCORED)
    generator = torch.Generator().manual_seed(run.seed)
    torch.manual_seed(run.seed)
    embed = encoder(train.glyphs).requires_grad_(run.variant != "frozen")
    norm = ContextNorm(run.context) if run.context else nn.Identity()

    def items(problems: Problems) -> Tensor:
        images, indices = show(problems, run.variant == "noisy", generator)
        return norm(nn.functional.embedding(indices, embed(images)))

    def batch() -> Problems:
        return train[torch.randint(len(train), (BATCH,), generator=generator)]

    @torch.no_grad()
    def accuracy(problems: Problems) -> float:
        rows = torch.arange(SCORED) % len(problems)  # So that a few are scored on many showings.
        parts = [problems[part] for part in rows.split(500)]
        right = torch.cat([head(items(part)).argmax(dim=1) == part.labels for part in parts])
        return 100 * right.double().mean().item()

    head = HEADS[run.model](items(batch()).detach(), RULES[run.task].classes)
    start = weights(embed)
    groups = [
        {"params": [*norm.parameters(), *head.parameters()], "lr": run.lr},
        {"params": embed.parameters(), "lr": run.encoder_lr},
    ]
    optimizer = torch.optim.Adam(groups, fused=True)
    losses: list[float] = []
    while len(losses) < MOST_STEPS and (len(losses) < WINDOW or fmean(losses[-WINDOW:]) > FITTED):
        problems = batch()
        loss = nn.functional.cross_entropy(head(items(problems)), problems.labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if run.model == "relprior":
            rp.proximal_step(head, run.lr)
        losses.append(loss.item())
    change = (weights(embed) - start).norm() / start.norm()
    return Score(accuracy(train), accuracy(test), len(losses), change.item())


def weights(module: nn.Module) -> Tensor:
    return torch.cat([parameter.detach().flatten() for parameter in module.parameters()])
