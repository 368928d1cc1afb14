from functools import cache
from types import ModuleType

import numpy as np
from scipy.stats import loguniform
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from relprior.study.own.fingerprints import fingerprint

NOTEBOOK = """
from sklearn.base import BaseEstimator
LIMIT = {limit}
class Mine(BaseEstimator):
    def predict(self, X):
        return X[:, 0] {sign} LIMIT
"""


def from_notebook(limit=1, sign=">"):
    exec(NOTEBOOK.format(limit=limit, sign=sign), namespace := {"__name__": "__main__"})
    return namespace["Mine"]()


def estimators():
    def scaled(factor):
        return make_pipeline(FunctionTransformer(lambda X: X * factor), SVC())

    def search(most):
        (spread := loguniform(1, most)).random_state = np.random.RandomState()
        return RandomizedSearchCV(SVC(), {"C": spread})

    def calling(body):
        exec(f"def gaps(X): return {body}", vars(features := ModuleType("features")))
        return FunctionTransformer(lambda X: features.gaps(X))

    def cached(factor):
        scale = cache(lambda: factor)
        return FunctionTransformer(lambda X: X * scale())

    fitted = [StandardScaler().fit([[0], [most]]) for most in (1, 2)]
    long = np.zeros(5000)
    return [
        *(SVC(), SVC(C=2), SVC(class_weight={0: 1, 1: 2}), SVC(class_weight={0: 1, 1: 3})),
        *(scaled(1), scaled(2), scaled(long), scaled(np.where(np.arange(5000) == 2500, 1, long))),
        *(FunctionTransformer(np.abs), FunctionTransformer(np.square)),
        *(search(9), search(10)),
        *(calling("X"), calling("-X"), cached(1), cached(2)),
        *map(FrozenEstimator, fitted),
        *(FunctionTransformer(scaler.transform) for scaler in fitted),
        *(from_notebook(), from_notebook(limit=2), from_notebook(sign="<")),
    ]


def test_a_fingerprint_changes_with_parameters_code_and_fitted_parts_and_with_nothing_else():
    first, again = (list(map(fingerprint, estimators())) for _ in range(2))
    assert first == again
    assert len(set(first)) == len(first)
