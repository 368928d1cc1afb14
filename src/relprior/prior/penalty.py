"""The paper's equation: how far the weights W are from their default D, and what that costs.

    loss = cross entropy + λ·Σ|W − D|      "l1", a Laplace prior with mean D
    loss = cross entropy + λ·Σ(W − D)²     "l2", a Gaussian prior with mean D

λ is the strength. The sum runs over a layer's weights and biases; the reduction "mean" divides it
by the number of its terms. `nn/norms.py` computes these in PyTorch, and the engine in `descent.py`.
"""

from typing import Literal

Norm = Literal["l1", "l2", "proximal", "decay", "group"]
"""How a prior pulls. The last three are outside the loss: they follow each step of the optimiser.

    "proximal"   a weight moves by lr·λ toward its default and stops there, so it can rest on it
    "decay"      W ← D + (W − D) / (1 + lr·λ)
    "group"      W_g ← W_g·max(0, 1 − lr·λ_g·√(size of W_g) / ‖W_g‖)

W_g holds all the weights that leave one group of the first layer's inputs. "decay" and "group"
leave the biases free.
"""

REDUCTIONS = ("sum", "mean")
