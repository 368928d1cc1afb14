"""The classifiers that ours is set beside. Each is fitted by a function of (X, y, seed)."""

import warnings

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.metrics import accuracy_score, log_loss
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from .split import random_split

# The budget: all three peers, on every set and five seeds, in about eight minutes of one core.
GRID = [
    {"num_leaves": 4, "min_child_samples": 10},
    {"num_leaves": 16, "min_child_samples": 2},
    {"num_leaves": 64, "min_child_samples": 20},
]
PATIENCE = 20
# From `LARGE` rows, fewer and longer steps go as far for less time.
LARGE = 20_000
PACE = {"learning_rate": 0.1, "n_estimators": 500}
LARGE_PACE = {"learning_rate": 0.25, "n_estimators": 200}
MLP_STEPS, MLP_BATCH = 6_000, 200


def numbers_and_categories(X: pd.DataFrame) -> pd.DataFrame:
    """Dates as days, and text as categories, which LightGBM aligns with those it was fitted on."""

    def converted(column: pd.Series) -> pd.Series:
        if pd.api.types.is_datetime64_any_dtype(column):
            return (column - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)
        return column.astype(float if pd.api.types.is_numeric_dtype(column) else "category")

    return pd.DataFrame({name: converted(column) for name, column in X.items()})


def boosting(seed: int, threads: int = 1, **settings) -> lightgbm.LGBMClassifier:
    # Without an L2 penalty, a class of a few rows, such as poker's rarest, makes boosting diverge.
    return lightgbm.LGBMClassifier(
        reg_lambda=1, random_state=seed, n_jobs=threads, verbose=-1, **settings
    )


def default_lightgbm(X: pd.DataFrame, y: pd.Series, seed: int, **settings) -> Pipeline:
    encoder = FunctionTransformer(numbers_and_categories)
    return make_pipeline(encoder, boosting(seed, **settings)).fit(X, y)


def tuned_lightgbm(X: pd.DataFrame, y: pd.Series, seed: int) -> Pipeline:
    """The best of `GRID`, stopped early, by log loss on a quarter of the rows; then on them all."""
    inner = random_split(numbers_and_categories(X).assign(**{y.name: y}), y.name, seed)
    classes = pd.Index(inner.y_train.unique())
    known = inner.y_test.isin(classes)
    grid = [shape | (LARGE_PACE if len(X) >= LARGE else PACE) for shape in GRID]
    trials = [
        boosting(seed, **settings).fit(
            inner.X_train,
            classes.get_indexer(inner.y_train),
            eval_X=inner.X_test[known],
            eval_y=classes.get_indexer(inner.y_test[known]),
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        )
        for settings in grid
    ]
    best = np.argmin([min(trial.best_score_["valid_0"].values()) for trial in trials])
    return default_lightgbm(
        X, y, seed, **grid[best] | {"n_estimators": trials[best].best_iteration_}
    )


def mlp(X: pd.DataFrame, y: pd.Series, seed: int) -> Pipeline:
    """scikit-learn's default network, on standardised numbers and one-hot categories."""
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    network = MLPClassifier(max_iter=min(200, MLP_STEPS * MLP_BATCH // len(X)), random_state=seed)
    encoders = FunctionTransformer(numbers_and_categories), columns, FunctionTransformer(np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return make_pipeline(*encoders, network).fit(X, y)


def scores(model, X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    """Accuracy in %, and the log loss on the rows whose class occurred in training."""
    known = y.isin(model.classes_)
    return {
        "accuracy": 100 * accuracy_score(y, model.predict(X)),
        "log_loss": log_loss(y[known], model.predict_proba(X[known]), labels=model.classes_),
    }
