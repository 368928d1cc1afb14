"""A prior acts once, or says that it cannot: under quantisation, TorchScript and peft."""

import copy

import pytest
import torch
from torch import nn
from torch.ao import quantization

import relprior as rp

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

EQUALITY = rp.equality(2)
each_use = pytest.mark.parametrize("use", [rp.penalty, lambda model: rp.proximal_step(model, 0.1)])


class Adapter(nn.Module):
    """The attributes of peft's LoRA layer."""

    adapter_layer_names = ("lora_A",)

    def __init__(self, layer):
        super().__init__()
        self.base_layer, self.lora_A = layer.requires_grad_(False), nn.Linear(4, 1)


class ModulesToSave(nn.Module):
    """The attributes of peft's wrapper for a module that is trained in full."""

    adapter_layer_names = ("modules_to_save",)

    def __init__(self, module):
        super().__init__()
        self.modules_to_save = nn.ModuleDict({name: copy.deepcopy(module) for name in "ab"})
        self.original_module = module.requires_grad_(False)
        self.active_adapters, self.disable_adapters = ["b"], False


@pytest.fixture
def model():
    torch.manual_seed(0)
    first, last = (rp.attach(nn.Linear(4, 4), EQUALITY) for _ in range(2))
    return nn.Sequential(first, nn.ReLU(), last)


def prepared(model):
    model[0].qconfig = quantization.get_default_qat_qconfig()
    return quantization.prepare_qat(model)


def fused(model):
    return quantization.fuse_modules_qat(model, ["0", "1"])


REPLACEMENTS = {
    "prepare_qat": prepared,
    "fused, then prepare_qat": lambda model: prepared(fused(model)),
    "script": lambda model: nn.Sequential(torch.jit.script(model[0]), *model[1:]),
    "LoRA": lambda model: nn.Sequential(Adapter(model[0]), *model[1:]),
}


@each_use
@pytest.mark.parametrize("replace", REPLACEMENTS.values(), ids=REPLACEMENTS)
def test_a_prior_that_cannot_act_is_refused_by_name_until_it_is_detached(model, replace, use):
    model = replace(model)
    before = model[2].weight.clone()
    with pytest.raises(rp.InputError, match=r"model\.0 .*prior.*relprior\.detach"):
        use(model)
    assert torch.equal(model[2].weight, before)
    rp.detach(model[0])
    assert rp.penalty(model) == rp.penalty(model[2])


def test_a_prior_can_be_attached_again_after_prepare_qat(model):
    quantised = prepared(model)
    rp.attach(quantised[0], EQUALITY)
    assert rp.penalty(quantised) == rp.penalty(model)


def test_a_layer_that_is_used_twice_counts_once(model):
    assert rp.penalty(nn.Sequential(model, model[0])) == rp.penalty(model)


def test_fusing_keeps_the_prior(model):
    assert rp.penalty(fused(model)) == rp.penalty(model)


def test_detach_removes_the_mark(model):
    assert not rp.detach(model)[0]._forward_pre_hooks


def test_an_adapter_on_a_layer_without_a_prior_is_accepted(model):
    expected = rp.penalty(model)
    assert rp.penalty(model.append(Adapter(nn.Linear(4, 4)))) == expected


@pytest.mark.parametrize("disabled", [False, True])
def test_of_the_copies_in_modules_to_save_only_the_one_in_use_counts(model, disabled):
    wrapper = ModulesToSave(model)
    wrapper.disable_adapters = disabled
    used = model if disabled else wrapper.modules_to_save["b"]
    nn.init.ones_(used[0].bias)
    assert rp.penalty(wrapper) == rp.penalty(used)


def test_a_proximal_step_moves_only_the_copy_in_use(model):
    wrapper = ModulesToSave(model)
    rp.proximal_step(wrapper, 1.0)
    copies = wrapper.modules_to_save
    assert rp.penalty(copies["b"]) < rp.penalty(copies["a"]) == rp.penalty(model)


def test_a_loaded_reach_moves_the_default_of_a_wrapped_layer():
    units = rp.nn.MatchUnits(EQUALITY, reach=1, spare=0)
    units.matches = ModulesToSave(units.matches)
    units.matches.weight = units.matches.original_module.weight
    units.set_extra_state(torch.tensor([2.0]))
    assert rp.penalty(units).item() == 30 * 4 * (1 - 1 / 2)
