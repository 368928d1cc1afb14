"""Our modules in a stand-in that initialises and loads a model as Transformers does."""

import copy

import pytest
import torch
from torch import nn

import relprior as rp

SLOTS = rp.slots(3, 2)


def head():
    return nn.ModuleList([rp.nn.MatchUnits(SLOTS, 2, spare=0), rp.nn.TiedReadout(14, 2, SLOTS)])


def initialised(thing):
    return getattr(thing, "_is_hf_initialized", False)


def post_init(model):
    def initialise(module):
        if initialised(module):
            return
        if isinstance(module, nn.Linear):
            for parameter in module.parameters():
                if not initialised(parameter):
                    nn.init.normal_(parameter, std=0.02)
        module._is_hf_initialized = True

    return model.apply(initialise)


def from_pretrained(state):
    with torch.device("meta"):
        model = head()
    for path, empty in list(model.named_parameters()):
        parameter = nn.Parameter(state.get(path, torch.full(empty.shape, torch.nan)).clone())
        parameter._is_hf_initialized = path in state
        owner, _, name = path.rpartition(".")
        setattr(model.get_submodule(owner), name, parameter)
    return post_init(model)


def random_state():
    torch.manual_seed(0)
    return {name: torch.randn_like(p) for name, p in head().named_parameters()}


def test_post_init_keeps_our_starting_weights_and_draws_the_others():
    model = head().append(rp.attach(nn.Linear(6, 12), SLOTS, start_at_default=True))
    other = model.append(nn.Linear(2, 2))[-1]
    before = other.weight.clone()
    assert rp.penalty(post_init(model)) == 0
    assert not torch.equal(other.weight, before)


def test_from_pretrained_starts_a_new_head_at_its_default():
    model = from_pretrained({})
    assert rp.penalty(model) == 0
    assert all(parameter.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize("missing", [None, "0.matches.bias", "1.shared"])
def test_from_pretrained_keeps_every_weight_that_it_loads(missing):
    state = {name: weights for name, weights in random_state().items() if name != missing}
    expected = dict(head().named_parameters()) | state
    torch.testing.assert_close(dict(from_pretrained(state).named_parameters()), expected)


def test_post_init_keeps_weights_that_were_loaded_into_an_empty_module():
    saved = head()
    saved.load_state_dict(random_state(), strict=False)
    with torch.device("meta"):
        model = head()
    model.load_state_dict(copy.deepcopy(saved.state_dict()), assign=True)
    torch.testing.assert_close(post_init(model).state_dict(), saved.state_dict())
