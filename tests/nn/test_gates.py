import pytest
import torch
from torch import nn

import relprior as rp
from relprior.errors import RelpriorWarning

SYMBOLS = torch.randn(40, 16, generator=torch.Generator().manual_seed(0))
TWICE = SYMBOLS.repeat_interleave(2, dim=0)


def started(layer, relation=None):
    return rp.attach(layer, relation or rp.equality(16), start_at_default=True)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
class TestAtItsDefault:
    def test_the_state_remembers_the_input(self, kind):
        states, _ = started(kind(16, 48))(SYMBOLS)
        expected = (SYMBOLS / 4).tanh()
        expected = expected.tanh() if kind is nn.LSTM else expected
        torch.testing.assert_close(states[:, :16], expected, atol=0.005, rtol=0)

    def test_the_units_tell_a_repeated_input_from_another(self, kind):
        difference = started(kind(16, 48))(TWICE)[0][:, 16:].sum(1)
        assert 1.5 * difference[1::2].max() < difference[2::2].min()

    def test_the_units_compare_with_two_steps_before(self, kind):
        relation = rp.compare(range(16), range(32, 48), 48)
        X = SYMBOLS.reshape(20, 2, 16)[:, [0, 1, 0]].transpose(0, 1)
        layer = started(kind(16, 64), relation)
        same, other = (layer(rows)[0][-1, :, 32:].sum(1) for rows in (X, X[[1, 0, 0]]))
        assert same.max() < other.min()

    def test_the_backward_direction_compares_with_the_next_step(self, kind):
        layer = started(kind(16, 48, bidirectional=True))
        torch.testing.assert_close(layer(TWICE)[0][:, 48:].flip(0), layer(TWICE.flip(0))[0][:, :48])

    @pytest.mark.filterwarnings("error")
    def test_a_layer_that_is_far_from_it_warns_and_one_that_is_near_does_not(self, kind):
        rp.attach(rp.detach(started(kind(16, 48))), rp.equality(16))
        with pytest.warns(RelpriorWarning, match="start_at_default=True"):
            rp.attach(kind(16, 48), rp.equality(16))

    def test_only_the_first_of_several_layers_has_the_prior(self, kind):
        layer = started(kind(3, 9, num_layers=2), rp.equality(3))
        rp.penalty(layer).backward()
        reached = {name for name, p in layer.named_parameters() if p.grad is not None}
        assert reached == {"weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"}


@pytest.mark.parametrize(("kind", "cell"), [(nn.LSTM, nn.LSTMCell), (nn.GRU, nn.GRUCell)])
def test_a_cell_gets_the_default_of_its_layer(kind, cell):
    torch.testing.assert_close(
        list(started(cell(16, 48)).parameters()), list(started(kind(16, 48)).parameters())
    )


@pytest.mark.parametrize(
    ("layer", "relation", "message"),
    [
        (nn.GRU(3, 8), rp.equality(3), "needs 9 hidden units.*has 8. Widen"),
        (nn.GRU(3, 12), rp.equality(4), r"over all 15, or .*equality\(3\)"),
        (nn.LSTMCell(3, 12, bias=False), rp.equality(3), "no bias.*bias=True"),
        (nn.LSTM(3, 12, proj_size=9), rp.equality(3), "proj_size=9.*Linear layer after it"),
        (nn.LSTM(3, 12), rp.order([0], [3], 6), 'nowhere flat.*nonlinearity="relu"'),
    ],
)
def test_a_layer_that_cannot_hold_the_relation_is_refused(layer, relation, message):
    with pytest.raises(rp.InputError, match=message):
        rp.attach(layer, relation)
