"""What users saved with torch.save or pickle under the first release still loads."""

import pickle
from pathlib import Path

import pytest
import torch
from torch import nn

import relprior as rp

FOLDER = Path(__file__).parent / "fixtures/pickled-1"
OUTPUTS = torch.load(FOLDER / "outputs.pt")
EQUALITY, SLOTS = rp.equality(3), rp.slots(3, 2)


def attached(*arguments, **options):
    return rp.attach(nn.Linear(6, 8), EQUALITY, *arguments, **options)


BUILDERS = {
    "attached": lambda: [
        attached(0.5, "l1", reduction="mean", spare_share=0.3),
        nn.ReLU(),
        nn.Linear(8, 2),
    ],
    "tied": lambda: [attached(), nn.ReLU(), rp.nn.TiedReadout(8, 2, EQUALITY)],
    "early": lambda: [rp.nn.EarlyFusion(EQUALITY), nn.Linear(9, 2)],
    "mid": lambda: [rp.nn.MidFusion(EQUALITY, nn.Linear(6, 4)), nn.Linear(7, 2)],
    "matches": lambda: [rp.nn.MatchUnits(SLOTS, reach=9, spare=2), nn.Linear(5, 2)],
    "exported": lambda: estimators()["classifier"].to_torch(),
}


def estimators():
    return pickle.loads((FOLDER / "estimators.pickle").read_bytes())


def assert_as_saved(name, model):
    torch.testing.assert_close(model(OUTPUTS["x"]), OUTPUTS[name])
    if f"{name} penalty" in OUTPUTS:
        torch.testing.assert_close(rp.penalty(model), OUTPUTS[f"{name} penalty"])


@pytest.mark.parametrize("name", BUILDERS)
def test_a_whole_module_gives_the_same_outputs_and_penalty(name):
    assert_as_saved(name, torch.load(FOLDER / "modules.pt", weights_only=False)[name])


@pytest.mark.parametrize("name", BUILDERS)
def test_a_state_dict_loads_strictly(name):
    model = nn.Sequential(*BUILDERS[name]())
    model.load_state_dict(torch.load(FOLDER / "state_dicts.pt")[name], strict=True)
    assert_as_saved(name, model)


def test_pickled_estimators_and_results_still_work():
    found = estimators()
    probabilities = found["classifier"].predict_proba(OUTPUTS["x"].numpy())
    torch.testing.assert_close(torch.tensor(probabilities), OUTPUTS["classifier"])
    assert found["relation"] == SLOTS
    assert found["verdict"].status in str(found["verdict"]).lower()
    assert rp.verify(found["lesson"].classifier).status == "proved"
