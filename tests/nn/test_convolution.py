import pytest
import torch
from torch import nn

import relprior as rp


@pytest.mark.parametrize("dilation", [1, 3])
@pytest.mark.parametrize("relation", [rp.equality(3), rp.reversal(3), rp.slots(3, 3)], ids=str)
def test_a_convolution_at_its_default_applies_the_default_matrix_to_each_window(relation, dilation):
    size, D = relation.in_features // 3, torch.from_numpy(relation.default_matrix())
    layer = nn.Conv1d(3, len(D), size, dilation=dilation)
    rp.attach(layer, relation, start_at_default=True)
    X = torch.randn(12, 3, generator=torch.Generator().manual_seed(0))
    windows = [X[t::dilation][:size].ravel() for t in range(12 - dilation * (size - 1))]
    torch.testing.assert_close(layer(X.T).T, torch.stack(windows) @ D.T)


@pytest.mark.parametrize("groups", [2, 4])
def test_a_grouped_convolution_compares_each_channel_within_its_group(groups):
    layer = rp.attach(nn.Conv1d(4, 16, 2, groups=groups), rp.equality(4), norm="l1")
    rp.proximal_step(layer, lr=100)
    X = torch.randn(4, 9, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(
        layer(X).relu().reshape(groups, -1, 8).sum(1), X.diff().abs().reshape(groups, -1, 8).sum(1)
    )


@pytest.mark.parametrize(
    ("layer", "relation", "message"),
    [
        (nn.Conv1d(4, 24, 3), rp.equality(4), r"window has 12: 3 items.*slots\(3, 4\)"),
        (nn.Conv1d(4, 8, 1), rp.equality(4), "window has 4.*a longer kernel"),
        (nn.Conv1d(4, 4, 2), rp.equality(4), "needs 8 output channels.*has 4. Widen"),
        (nn.Conv1d(4, 4, 2, groups=4), rp.equality(4), "needs 8 output.*4 groups.*has 4. Widen"),
        (nn.Conv1d(4, 8, 2, groups=2), rp.reversal(4), "channel 0 with channel 3.*Use groups=1"),
    ],
)
def test_a_convolution_that_cannot_hold_the_relation_is_refused(layer, relation, message):
    with pytest.raises(rp.InputError, match=message):
        rp.attach(layer, relation)
