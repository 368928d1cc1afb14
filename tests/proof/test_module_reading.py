import numpy as np
import pytest
import torch
from torch import nn

from relprior.proof.module_reading import read_network


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_leading_relu_is_kept_where_inputs_may_be_negative(dtype):
    torch.manual_seed(0)
    model = nn.Sequential(nn.ReLU(), nn.Linear(3, 2)).to(getattr(torch, dtype))
    network, run = read_network(model)
    X = np.random.default_rng(0).normal(size=(20, 3))
    assert network.dtype == run(X).dtype == dtype
    assert network.logits(X) == pytest.approx(run(X), abs=1e-6)
