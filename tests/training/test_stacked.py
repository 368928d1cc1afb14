"""Stacked networks against the reference trainer, which trains them one at a time."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import relprior as rp
from relprior.prior.methods import METHODS
from relprior.training import stacked
from relprior.training.settings import OPTIMIZERS, Settings
from relprior.training.trainers import Job, _prepare, train, train_many

USUAL = {"relation": rp.equality(3), "method": "erbp-l2", "hidden": 8, "epochs": 2, "batch_size": 4}


def job(seed=0, rows=9, classes=2, checkpoints=None, **changes):
    """Each seed has its own data, strength and learning rate."""
    own = {"seed": seed, "strength": 0.2 + seed / 10, "lr": 0.01 * (1 + seed)}
    settings, rng = Settings(**USUAL | own | changes), np.random.default_rng(seed)
    X = rng.normal(size=(rows, settings.relation.in_features))
    return Job(settings, X, rng.integers(classes, size=rows), classes, checkpoints)


def runs(jobs):
    return [stacked.Descent(*run) for each in jobs for run in _prepare(each, np.float32)[1]]


def flat(networks):
    return np.concatenate([a.ravel() for each in networks for layer in each.layers for a in layer])


def assert_agree(jobs, dtype=np.float64, tolerance=1e-9):
    together = train_many(jobs, backend="torch", dtype=dtype)
    for (settings, X, y, classes, checkpoints, _), ours in zip(jobs, together, strict=True):
        theirs = train(
            settings, X, y, classes=classes, checkpoints=checkpoints, backend="torch", dtype=dtype
        )
        assert [(n.fusion, n.relation, n.dtype) for n in ours] == [
            (n.fusion, n.relation, n.dtype) for n in theirs
        ]
        np.testing.assert_allclose(flat(ours), flat(theirs), atol=tolerance, rtol=0)
        assert np.isfinite(flat(ours)).all()


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(("depth", "batch_size", "classes"), [(1, 1, 2), (3, 4, 5), (2, 100, 2)])
def test_every_method_agrees_with_the_reference(optimizer, depth, batch_size, classes):
    shape = {"optimizer": optimizer, "depth": depth, "batch_size": batch_size, "classes": classes}
    assert_agree([job(seed, method=name, **shape) for seed, name in product([0, 1], METHODS)])


def test_a_few_steps_agree_in_float32():
    assert_agree([job(method=name, optimizer="sgd") for name in METHODS], np.float32, 1e-6)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_the_two_level_prior_agrees_free_held_or_absent(optimizer):
    items = {"relation": rp.slots(3, 2), "method": "tied", "hidden": 15, "optimizer": optimizer}
    assert_agree([job(s, strength=x, **items) for s, x in enumerate([0.3, 30, 0, 1, 40])])


def test_each_job_keeps_its_own_checkpoints_relation_and_prior():
    assert_agree(
        [
            job(0, checkpoints=[1, 3]),
            job(1, checkpoints=[2, 3], relation=rp.reversal(3), reduction="mean"),
            job(2, checkpoints=[1, 3], method="tied"),
            job(3, rows=5, method="tied", hidden=4, truncate=True),
            job(4, method="mid-fusion"),
            job(5, method="mid-fusion", relation=rp.reversal(3)),
        ]
    )


def test_jobs_are_stacked_unless_their_shapes_or_steps_differ():
    alike = [job(0), job(1, method="standard"), job(2, method="erbp-l1")]
    others = [job(hidden=9), job(rows=8), job(batch_size=3), job(optimizer="sgd"), job(epochs=3)]
    assert list(stacked.stacks(runs(alike + others))) == [[0, 1, 2], [3], [4], [5], [6], [7]]


def test_a_limit_on_memory_splits_a_stack_and_changes_no_result(monkeypatch):
    jobs = [job(seed) for seed in range(5)]
    whole = train_many(jobs, backend="torch", dtype=np.float64)
    monkeypatch.setattr(stacked, "STACK_BYTES", 12_000)
    assert [len(stack) for stack in stacked.stacks(runs(jobs))] == [2, 2, 1]
    for ours, theirs in zip(
        train_many(jobs, backend="torch", dtype=np.float64), whole, strict=True
    ):
        np.testing.assert_allclose(flat(ours), flat(theirs), atol=1e-12, rtol=0)


def test_a_network_that_diverges_leaves_its_neighbours_as_they_were():
    calm = [job(seed, optimizer="sgd", batch_size=1) for seed in range(3)]
    wild = calm[1]._replace(settings=replace(calm[1].settings, lr=1e3, strength=1e3))
    before = train_many(calm, backend="torch")
    after = train_many([calm[0], wild, calm[2]], backend="torch")
    assert [network.finite for (network,) in after] == [True, False, True]
    assert np.array_equal(flat(before[0] + before[2]), flat(after[0] + after[2]))


@pytest.mark.parametrize("method", METHODS)
def test_no_step_reads_a_value_or_touches_a_tensor_of_the_host(method):
    """The meta device holds no values, so whatever would wait for a GPU raises an error."""
    on_host = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            if any(isinstance(a, torch.Tensor) and not a.is_meta for a in args):
                on_host.append(function)
            return function(*args, **kwargs or {})

    def crossings(batch_size):
        on_host.clear()
        with Watch():
            stack = runs([job(seed, method=method, batch_size=batch_size) for seed in range(2)])
            assert all(weights.is_meta for weights in stacked.descend(stack, "meta"))
        return len(on_host)

    assert crossings(batch_size=5) == crossings(batch_size=9) > 0


def test_the_engine_takes_the_same_jobs():
    jobs = [job(0, checkpoints=[1, 2]), job(1, method="tied", checkpoints=[1, 2])]
    for (settings, X, y, *_), found in zip(jobs, train_many(jobs), strict=True):
        assert np.array_equal(flat(found), flat(train(settings, X, y, checkpoints=[1, 2])))


def test_a_device_that_is_not_there_is_refused():
    with pytest.raises(rp.InputError, match="cannot use the device 'abacus'"):
        train_many([job()], device="abacus")
