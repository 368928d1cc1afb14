"""Runs examples/layers in a short form: one seed, one learning rate and fewer steps."""

import runpy
from functools import partial
from pathlib import Path

import pytest
from torch import nn

EXAMPLES = Path(__file__).parents[2] / "examples" / "layers"


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return lambda name: runpy.run_path(str(EXAMPLES / f"{name}.py"))


def scores(load, build, task, steps=120, **other_tests):
    """Return the scores without the prior, then with it."""
    trial = partial(load("contest")["trial"], task=task, seed=0, rates=[0.01], steps=steps)
    return [trial(build, prior, **other_tests) for prior in (None, {"start_at_default": True})]


def test_a_convolution_needs_the_prior_for_unseen_symbols_in_longer_sequences(load):
    example = load("convolution")
    longer = partial(example["repetition"], length=30)
    standard, prior = scores(load, example["Detector"], example["repetition"], longer=longer)
    assert standard["train"] > 0.95
    assert max(standard["unseen"], standard["longer"]) < 0.8
    assert min(prior["unseen"], prior["longer"]) > 0.95


def test_attention_needs_the_prior_to_find_an_unseen_symbol(load):
    example = load("attention")
    standard, prior = scores(load, example["Finder"], example["lookup"])
    assert standard["train"] > 0.95
    assert standard["unseen"] < 0.8
    assert prior["unseen"] > 0.95


@pytest.mark.parametrize(
    ("nonlinearity", "steps", "least"), [("relu", 120, 0.95), ("tanh", 300, 0.7)]
)
def test_an_rnn_needs_the_prior_for_a_pattern_of_unseen_symbols(load, nonlinearity, steps, least):
    example = load("recurrence")
    build = partial(example["Listener"], nonlinearity=nonlinearity)
    standard, prior = scores(load, build, example["patterns"], steps)
    assert standard["train"] > 0.95
    assert standard["unseen"] < 0.65
    assert prior["unseen"] > least


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.LSTMCell, nn.GRUCell])
def test_a_gated_layer_needs_the_prior_for_a_pattern_of_unseen_symbols(load, kind):
    example = load("gates")
    build = partial(example["Listener"], kind=kind)
    standard, prior = scores(load, build, example["patterns"], steps=60)
    assert standard["train"] > 0.95
    assert standard["unseen"] < 0.65
    assert prior["unseen"] > 0.8


@pytest.mark.parametrize(
    "kind", ["own, q_proj and k_proj", "own, fused qkv", "GPT-2", "BERT", "Llama"]
)
def test_a_transformer_needs_the_prior_to_find_an_unseen_symbol(load, kind):
    example = load("self_attention")
    standard, prior = scores(load, partial(example["Finder"], kind=kind), example["lookup"], 40)
    assert prior["unseen"] > max(0.85, standard["unseen"] + 0.15)


def test_every_causal_transformer_continues_motifs_of_unseen_symbols_if_it_copies(load):
    example = load("copying")
    trial = partial(example["trial"], seed=0, steps=25)
    for kind in example["MODELS"]:
        assert trial(kind, {"copy": True, "start_at_default": True})["unseen"] > 0.9, kind
        assert trial(kind, None)["unseen"] < 0.5, kind


def test_the_report_has_a_line_for_each_contestant(load, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["attention.py", "2"])
    example = load("attention")
    example["report"](example["Finder"], example["lookup"], steps=1)
    lines = capsys.readouterr().out.splitlines()
    assert [line[:20].strip() for line in lines] == ["standard", "prior", "prior, started at it"]
    assert all("train" in line and "unseen" in line for line in lines)
