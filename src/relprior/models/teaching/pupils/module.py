"""A PyTorch module as a pupil. Each round fine-tunes a copy of the last, in evaluation mode."""

from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.utils import check_array
from torch import Tensor, nn

from relprior.errors import InputError
from relprior.models.subjects import Asked
from relprior.models.teaching.pupils.pupil import Rows, Trainer, labelled
from relprior.models.verification import subject_of
from relprior.nn.penalty import penalty
from relprior.nn.prior import has_priors
from relprior.proof.claim import Claim
from relprior.proof.domain import Domain
from relprior.proof.domain.description import describe_domain
from relprior.proof.modules.reading import noted, read_network
from relprior.proof.modules.vetting import vetted_chain
from relprior.proof.rows.prover import Subject
from relprior.proof.rule.tree import Values
from relprior.tables.inputs import as_inputs

STEPS, BATCH = 300, 256
"""Each step takes a batch of the user's rows, and one of the added ones."""
RATE = 0.03
"""Adam's, as a share of the size of each layer's weights, which follows that of its inputs."""
SMALLEST_SIZE = 0.01
"""So that a bias of zeros can move."""


class ModulePupil:
    """See `Pupil`."""

    seed = 0
    caveat = " They were held out of the teaching, but your own training may have seen them."

    def __init__(self, given: nn.Module, asked: Asked, X: Any, y: Any) -> None:
        self.first, self.asked = deepcopy(given).eval(), asked._replace(domain=None)
        network, _ = read_network(self.first)
        X, y = (each.numpy(force=True) if isinstance(each, Tensor) else each for each in (X, y))
        inputs, features = as_inputs(X), check_array(X, dtype=np.float64, input_name="X")
        if features.shape[1] != network.relation.in_features:
            raise InputError(
                f"X has {features.shape[1]} columns, but the module reads "
                f"{network.relation.in_features}. Give the rows that it was trained on."
            )
        self.classes = np.arange(max(2, len(network.layers[-1].bias)))
        self.rows = labelled(features.T, np.ravel(y), self.classes)
        earlier = not inputs.named and noted(self.first, "relprior_domain")
        names = list(earlier["columns"] if earlier else inputs.names)
        domain = Domain.of_features(names, features).narrowed(asked.domain)
        for holder in (self.first, vetted_chain(self.first).steps[-1].layer):
            vars(holder)["relprior_domain"] = describe_domain(domain) | {"columns": names}

    def untaught(self, own: Rows) -> nn.Module:
        return self.first

    def trainers(self, own: Rows, claim: Claim) -> list[Trainer]:
        rng = np.random.default_rng(self.seed)
        return [lambda module, added: _fine_tuned(module, [own, added], rng)]

    def subject(self, model: nn.Module) -> tuple[Subject, Claim]:
        return subject_of(model, self.asked)

    def logits(self, model: nn.Module, V: Values) -> NDArray:
        logits = read_network(model)[1](V.T)
        return np.pad(logits, [(0, 0), (len(self.classes) - logits.shape[1], 0)])

    def values(self, row: dict[str, Any]) -> Values:
        return np.array([list(row.values())], np.float64).T

    def shown(self, V: Values) -> NDArray:
        return V.T


@torch.enable_grad()
def _fine_tuned(module: nn.Module, parts: list[Rows], rng: np.random.Generator) -> nn.Module:
    """Return a copy, trained on the sum of each part's cross entropy, and its priors' penalty."""
    module = deepcopy(module)
    body = nn.Sequential(*(step.layer for step in vetted_chain(module).steps))
    if not (free := [weight for weight in module.parameters() if weight.requires_grad]):
        raise InputError("All the module's weights are frozen. Call requires_grad_() on some.")
    sizes = (max(weight.detach().square().mean().sqrt().item(), SMALLEST_SIZE) for weight in free)
    groups = [{"params": [w], "lr": RATE * size} for w, size in zip(free, sizes, strict=True)]
    optimizer = torch.optim.Adam(groups)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)

    def loss(rows: Rows, chosen: NDArray) -> Tensor:
        logits = body(free[0].new_tensor(rows.V[:, chosen].T))
        logits = nn.functional.pad(logits, (int(logits.shape[1] == 1), 0))
        y = torch.as_tensor(rows.y[chosen], device=logits.device)
        return nn.functional.cross_entropy(logits, y)

    parts = [rows for rows in parts if len(rows.y)]
    draws = [rng.choice(len(r.y), (STEPS, BATCH), p=r.weights / r.weights.sum()) for r in parts]
    for batches in zip(*draws, strict=True):
        total = torch.stack(list(map(loss, parts, batches))).sum()
        (total + penalty(module) if has_priors(module) else total).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return module
