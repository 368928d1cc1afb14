import numpy as np

import relprior as rp
from relprior.network import Layer
from relprior.prior.layer_prior import LayerPrior
from relprior.prior.methods import METHODS, Method
from relprior.training.settings import Settings
from relprior.training.trainers import Job, train, train_many


def test_a_new_prior_is_one_record_that_all_three_trainers_and_the_classifier_follow(monkeypatch):
    def toward_a_half(network, strength, X):
        first = network.layers[0]
        default = Layer(*(np.full_like(array, 0.5) for array in first))
        return (LayerPrior(default, np.full(len(first.bias), strength), "l2"),)

    monkeypatch.setitem(METHODS, "halves", Method("Halves", toward_a_half, strengths=(5.0, 0.0)))
    X, y, *_ = rp.tasks.equality(3)
    settings = Settings(relation=rp.equality(3), method="halves", hidden=6, strength=5, lr=0.05)
    (engine,), (reference,), ((stacked,),) = (
        train(settings, X, y, backend="engine", dtype=np.float64),
        train(settings, X, y, backend="torch", dtype=np.float64),
        train_many([Job(settings, X, y)], backend="torch", dtype=np.float64),
    )
    np.testing.assert_allclose(reference.layers[0].weight, 0.5, atol=0.05)
    for other in (engine, stacked):
        np.testing.assert_allclose(other.layers[0].weight, reference.layers[0].weight, atol=1e-8)
    assert rp.RelationalClassifier(method="halves", epochs=2).fit(X, y).strength_ in (5, 0)
