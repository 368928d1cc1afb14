"""The group lasso, mixed norms, row weights, progress and rows on demand, in every trainer."""

from dataclasses import replace

import numpy as np
import pytest

import relprior as rp
from relprior.network import Layer
from relprior.prior.group_lasso import group_lasso, no_comparisons
from relprior.training import engine
from relprior.training.settings import OPTIMIZERS, Settings
from relprior.training.trainers import Job, train, train_many

GROUPS, SHARES = [0, 0, 0, 1, 2, 2, 3], [0.1, 30, 0.5, 0]
LASSO = group_lasso(GROUPS, SHARES, decay=0.3)
USUAL = {"relation": no_comparisons(7), "method": LASSO, "hidden": 20, "depth": 2, "epochs": 3}


def job(rows=45, classes=3, **changes):
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(rows, 7)) / 2, rng.integers(classes, size=rows)
    settings = Settings(**USUAL | {"batch_size": 8} | changes)
    return Job(settings, X, y, classes, weights=rng.integers(4, size=rows) / 2)


def trained(job, **options):
    settings, X, y, classes, checkpoints, weights = job
    options = {"classes": classes, "checkpoints": checkpoints, "dtype": np.float64} | options
    return train(settings, X, y, weights=weights, **options)[-1]


def flat(network):
    return np.concatenate([array.ravel() for layer in network.layers for array in layer])


def assert_all_agree(*jobs):
    for each, (stacked,) in zip(
        jobs, train_many(jobs, backend="torch", dtype=np.float64), strict=True
    ):
        reference = flat(trained(each, backend="torch"))
        assert np.isfinite(reference).all()
        np.testing.assert_allclose(flat(stacked), reference, atol=1e-9, rtol=0)
        np.testing.assert_allclose(flat(trained(each)), reference, atol=1e-9, rtol=0)


class Halves:
    """Rows kept as bytes, which notes how many it is asked for."""

    def __init__(self, X):
        self.codes, self.asked = (2 * X).astype(np.uint8), []
        self.shape, self.dtype = X.shape, np.dtype(np.float32)

    def __len__(self):
        return len(self.codes)

    def __getitem__(self, rows):
        self.asked.append(len(rows))
        return self.codes[rows] / np.float32(2)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(
    ("batch_size", "classes", "depth"), [(1, 2, 2), (8, 3, 1), (19, 18, 3), (44, 2, 2)]
)
def test_the_trainers_agree_on_the_group_lasso(optimizer, batch_size, classes, depth):
    shape = {"optimizer": optimizer, "batch_size": batch_size, "classes": classes, "depth": depth}
    regrouped = group_lasso([0, 1, 1, 1, 1, 2, 2], [2, 0.2, 1], decay=0)
    assert_all_agree(*(job(method=each, **shape) for each in (LASSO, regrouped, "standard")))


@pytest.mark.parametrize("batch_size", [1, 8])
@pytest.mark.parametrize("norms", [("l2", "proximal"), ("proximal", "l2"), ("decay", "l1")])
def test_the_trainers_agree_when_each_layer_has_its_own_norm(norms, batch_size):
    def priors(*arguments):
        first, *later = LASSO.priors(*arguments)
        return first, *(
            prior._replace(
                default=Layer(*(part + 0.1 for part in prior.default)),
                strength=np.linspace(0.01, 0.2, len(prior.strength)),
                norm=norm,
            )
            for prior, norm in zip(later, norms, strict=True)
        )

    assert_all_agree(job(method=replace(LASSO, priors=priors), batch_size=batch_size))


def test_a_step_without_a_gradient_is_the_formula():
    one = job(epochs=1, batch_size=45, strength=2)._replace(weights=np.zeros(45))
    before, after = one.settings.initial_network(3, np.float64).layers, trained(one).layers
    for group, share in enumerate(SHARES):
        W = before[0].weight[:, np.equal(GROUPS, group)]
        kept = max(0, 1 - 0.01 * 2 * share * np.sqrt(W.size) / np.linalg.norm(W))
        assert (kept == 0) == (group == 1)
        np.testing.assert_allclose(after[0].weight[:, np.equal(GROUPS, group)], kept * W)
    for old, new in zip(before[1:], after[1:], strict=True):
        np.testing.assert_allclose(new.weight, old.weight / (1 + 0.01 * 0.3))
    assert all(np.array_equal(old.bias, new.bias) for old, new in zip(before, after, strict=True))


def test_groups_that_the_label_does_not_need_rest_at_exactly_zero():
    method = group_lasso(GROUPS, np.ones(4), decay=0.01)
    settings, X, *_ = job(rows=600, method=method, strength=0.4, epochs=30, batch_size=64)
    y = X[:, 4] > X[:, 5]
    (network,) = train(settings, X, y)
    assert np.flatnonzero(network.layers[0].weight.any(axis=0)).tolist() == [4, 5]
    assert np.array_equal(network.predict(X), y)


def test_a_group_at_rest_can_wake_in_every_trainer():
    method = replace(group_lasso(GROUPS, np.ones(4), decay=0.01), cools=False)
    settings, X, *_ = job(method=method, strength=0.3, lr=0.05, epochs=30)
    y = X[:, 4] > X[:, 5]
    networks = train(settings, X, y, checkpoints=range(1, 31), dtype=np.float64)
    awake = np.array([network.layers[0].weight.any(axis=0) for network in networks])
    assert (awake[1:] > awake[:-1]).any()
    assert_all_agree(Job(settings, X, y))


def test_a_weight_multiplies_its_rows_gradient():
    plain = job(method="standard", optimizer="sgd")
    doubled = plain._replace(weights=2 * plain.weights, settings=replace(plain.settings, lr=0.005))
    np.testing.assert_allclose(flat(trained(doubled)), flat(trained(plain)), atol=1e-12)
    assert not np.allclose(flat(trained(plain._replace(weights=None))), flat(trained(plain)))


@pytest.mark.parametrize(("backend", "most"), [("engine", 16), ("torch", 45)])
def test_rows_on_demand_give_what_their_array_gives(monkeypatch, backend, most):
    monkeypatch.setattr(engine, "_CHUNK", 7 * 20)
    whole, rows = job(), Halves(job().X)
    found = trained(whole._replace(X=rows), backend=backend, dtype=np.float32)
    assert np.array_equal(flat(found), flat(trained(whole, backend=backend, dtype=np.float32)))
    assert max(rows.asked) == most


@pytest.mark.parametrize("backend", ["engine", "torch"])
@pytest.mark.parametrize("kind", [np.asarray, Halves])
def test_progress_rises_to_one_over_all_the_checkpoints(backend, kind):
    shares = []
    two = job()._replace(X=kind(job().X), checkpoints=[1, 3])
    trained(two, backend=backend, progress=shares.append)
    assert shares == sorted(set(shares))
    assert (shares[0], shares[-1]) == (0.25, 1)


@pytest.mark.parametrize(
    ("weights", "message"), [([1, 2], "each of the 45 rows"), ([-1] * 45, "at least 0, not -1")]
)
def test_wrong_weights_are_refused(weights, message):
    with pytest.raises(rp.InputError, match=message):
        trained(job()._replace(weights=weights))


def test_rows_narrower_than_they_claim_are_refused():
    rows = Halves(job().X)
    rows.codes = rows.codes[:, :5]
    with pytest.raises(rp.InputError, match=r"shape \(45, 7\), not \(45, 5\)"):
        trained(job()._replace(X=rows))


@pytest.mark.parametrize("groups", [[0, 1, 0], [0, 2, 2], [0, 0, 0]])
def test_groups_out_of_order_or_without_a_share_are_refused(groups):
    with pytest.raises(rp.InputError, match="must rise from 0 to 1"):
        group_lasso(groups, [1, 1], decay=0)


def test_groups_for_another_number_of_inputs_are_refused():
    with pytest.raises(rp.InputError, match="reads 7 inputs, but groups has 2"):
        trained(job(method=group_lasso([0, 1], [1, 1], decay=0)))
