"""The paper's equation: how far the weights W are from their default D, and what that costs.

    loss = cross entropy + λ·Σ|W − D|      "l1", a Laplace prior with mean D
    loss = cross entropy + λ·Σ(W − D)²     "l2", a Gaussian prior with mean D

λ is the strength. The sum runs over a layer's weights and biases; the reduction "mean" divides it
by the number of its terms. `nn/norms.py` computes these in PyTorch, and the engine in `descent.py`.
"""

from typing import Literal

Norm = Literal["l1", "l2", "proximal"]
"""How a prior pulls. "proximal" is L1 outside the loss: after each step of the optimiser, a weight
moves by lr·λ toward its default and stops there, so that it can rest exactly on it."""

REDUCTIONS = ("sum", "mean")
