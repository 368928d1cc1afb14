import pickle

import numpy as np
import pytest
import torch
from torch import nn

import relprior as rp

# Over two items of two features. The first and the last comparison read only the second feature.
MIXED = rp.order([1], [3], 4) + rp.linear([2, 0, -1, 0], 1) + rp.compare([1], [3], 4, tolerance=2)
ITEMS = torch.from_numpy(np.random.default_rng(0).integers(-4, 5, (30, 2))).float()
ROWS = torch.cat([ITEMS[:-1], ITEMS[1:]], dim=1)


def differences(rows):
    a, b, c, d = rows.T
    late = torch.where(b < d, 0, 2 * (b - d) + 1)
    return torch.stack([late, (2 * a - c + 1).abs(), ((b - d).abs() - 2).relu()], dim=1)


def paired(units):
    return units.relu().unflatten(1, (-1, 2)).sum(2)


def at_default(layer):
    return rp.attach(layer, MIXED, spare_share=0, start_at_default=True)


def test_a_linear_layer_at_its_default_makes_the_comparisons_and_pays_for_a_moved_bias():
    layer = at_default(nn.Linear(4, 8))
    assert torch.equal(paired(layer(ROWS))[:, :3], differences(ROWS))
    assert rp.penalty(layer) == 0
    nn.init.zeros_(layer.bias)
    assert rp.penalty(layer) == 0 + 1 + 1 + 1 + 4 + 4


@pytest.mark.parametrize(("groups", "places"), [(1, [0, 1, 2]), (2, [2, 0, 3])])
def test_a_convolution_makes_them_in_each_window(groups, places):
    layer = at_default(nn.Conv1d(2, 8, 2, groups=groups))
    assert torch.equal(paired(layer(ITEMS.T).T)[:, places], differences(ROWS))


def test_an_rnn_makes_them_between_a_step_and_the_one_before():
    states, _ = at_default(nn.RNN(2, 10, nonlinearity="relu"))(ITEMS)
    assert torch.equal(paired(states[1:, 4:]), differences(ROWS[:, [2, 3, 0, 1]]))


def test_dr_units_give_the_differences_also_as_a_pickle_and_in_other_types():
    units = pickle.loads(pickle.dumps(rp.nn.DRUnits(MIXED)))
    for rows in (ROWS, ROWS.double(), ROWS.long()):
        assert torch.equal(units(rows).float(), differences(ROWS))


def test_a_match_unit_is_on_just_where_the_relation_holds():
    relation = rp.order([1], [3], 4) + rp.compare([0], [2], 4, tolerance=3)
    on = rp.nn.MatchUnits(relation, reach=1, spare=0)(ROWS)[:, 0]
    a, b, c, d = ROWS.T
    assert torch.equal(on, ((b < d) & ((a - c).abs() <= 3)).float())
    assert on.any()


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (nn.Linear(4, 8, bias=False), "bias=True"),
        (nn.Conv1d(2, 8, 2, bias=False), "bias=True"),
        (nn.RNN(2, 10, nonlinearity="relu", bias=False), "bias=True"),
        (nn.RNN(2, 10), "tanh is nowhere flat"),
        (nn.MultiheadAttention(2, 1), "covers only exact equality"),
    ],
)
def test_a_layer_that_cannot_make_them_is_refused(layer, message):
    with pytest.raises(rp.InputError, match=message):
        rp.attach(layer, MIXED)
