"""What holds for each of our modules under PyTorch's ways to build, load, average and compile."""

import io

import numpy as np
import pytest
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_avg_fn

import relprior as rp
from relprior.nn.conversion import Rescale
from relprior.relations.scaling import Scaling

EQUALITY = rp.equality(4)
X = torch.randn(5, 8, generator=torch.Generator().manual_seed(0))
MODULES = {
    "DRUnits": lambda: rp.nn.DRUnits(EQUALITY),
    "EarlyFusion": lambda: rp.nn.EarlyFusion(EQUALITY),
    "MidFusion": lambda: rp.nn.MidFusion(EQUALITY, nn.Linear(8, 3)),
    "MatchUnits": lambda: rp.nn.MatchUnits(EQUALITY, reach=20, spare=2),
    "TiedReadout": lambda: rp.nn.TiedReadout(8, 2, EQUALITY),
    "Rescale": lambda: Rescale(Scaling(np.arange(8.0), np.full(8, 3.0))),
    "attached": lambda: rp.attach(nn.Linear(8, 9), EQUALITY, spare_share=0.5),
}


@pytest.fixture(params=MODULES)
def build(request):
    torch.manual_seed(0)
    return lambda: nn.Sequential(rp.attach(nn.Linear(8, 8), EQUALITY), MODULES[request.param]())


def trained(model):
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return model


@pytest.mark.parametrize("assign", [False, True])
@pytest.mark.parametrize("moved", [False, True])
def test_a_model_loaded_on_the_meta_device_has_the_same_outputs_and_penalty(build, assign, moved):
    saved = trained(build())
    with torch.device("cpu" if moved else "meta"):
        model = build().to("meta")
    if not assign:
        for tensor in (*model.to_empty(device="cpu").parameters(), *model.buffers()):
            tensor.data.zero_()
    model.load_state_dict(saved.state_dict(), assign=assign)
    assert torch.equal(model(X), saved(X))
    assert rp.penalty(model) == rp.penalty(saved) > 0
    assert torch.equal(model.cpu()(X), saved(X))


@pytest.mark.parametrize(
    "layer",
    [lambda: nn.Conv1d(4, 9, 2), lambda: nn.RNN(4, 14), lambda: nn.MultiheadAttention(4, 2)],
)
def test_every_kind_of_layer_takes_a_prior_on_the_meta_device(layer):
    saved = rp.attach(layer(), EQUALITY)
    with torch.device("meta"):
        empty = rp.attach(layer(), EQUALITY)
    empty.load_state_dict(saved.state_dict(), assign=True)
    assert rp.penalty(empty) == rp.penalty(saved) > 0


def test_a_layer_on_the_meta_device_cannot_start_at_the_default():
    with pytest.raises(rp.InputError, match="start_at_default cannot set them"):
        rp.attach(nn.Linear(8, 8, device="meta"), EQUALITY, start_at_default=True)


@pytest.mark.parametrize("name", ["MatchUnits", "TiedReadout"])
def test_reset_parameters_starts_an_empty_module_at_its_default(name):
    with torch.device("meta"):
        module = MODULES[name]()
    for parameter in module.to_empty(device="cpu").parameters():
        parameter.data.fill_(torch.nan)
    module.reset_parameters()
    assert all((parameter.abs() <= 1).all() for parameter in module.parameters())
    if name == "MatchUnits":
        torch.testing.assert_close(module(X)[:, 0], MODULES[name]()(X)[:, 0])
    else:
        assert not module.weight.any()


def test_averaging_a_model_with_itself_changes_nothing(build):
    model = trained(build())
    average = AveragedModel(model, avg_fn=get_ema_avg_fn(0.97), use_buffers=True)
    for _ in range(3):
        average.update_parameters(model)
    torch.testing.assert_close(average(X), model(X))
    assert all(buffer.is_floating_point() for buffer in model.buffers())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_scripted_model_can_be_saved_and_gives_the_same_outputs(build):
    model, file = trained(build()), io.BytesIO()
    torch.jit.save(torch.jit.script(model), file)
    torch.testing.assert_close(torch.jit.load(io.BytesIO(file.getvalue()))(X), model(X))


def test_a_model_and_its_penalty_compile_into_one_graph(build):
    model = trained(build())
    torch.compiler.reset()
    both = torch.compile(lambda: (model(X), rp.penalty(model)), fullgraph=True, backend="eager")
    torch.testing.assert_close(both(), (model(X), rp.penalty(model)))
