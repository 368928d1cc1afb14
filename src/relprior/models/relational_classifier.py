"""The scikit-learn estimator."""

from __future__ import annotations

import os
import warnings
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from relprior.checks import whole_number
from relprior.errors import DivergedError, InputError, RelpriorWarning
from relprior.models import classifier_file
from relprior.models.inspection import (
    describe,
    describe_distance,
    describe_matches,
    deviation,
    reliance,
)
from relprior.models.table.row_facts import sides_of
from relprior.network import Network
from relprior.prior.layer_prior import SPARE_UNITS
from relprior.prior.match_units import warn_unless_repeated
from relprior.prior.methods import WITH_PRIOR, Method, distance_methods, method_on
from relprior.prior.noisy_distance import distance_weights, like_class, merely_noisy
from relprior.proof.domain import Domain
from relprior.proof.domain.description import describe_domain
from relprior.relations import Relation, compare, equality, is_equality, require_relation
from relprior.relations.scaling import (
    Scaling,
    comparison_steps,
    dwarfing_cell,
    fit_scaling,
    scaled_relation,
)
from relprior.storage.model_file import write_model
from relprior.tables.inputs import array_names
from relprior.training.boundary import with_boundary
from relprior.training.settings import Settings
from relprior.training.strength import train_with_chosen_strength
from relprior.training.trainers import train

if TYPE_CHECKING:
    from torch import nn

STEPS, FEWEST_EPOCHS, MOST_EPOCHS = 4000, 10, 300

_ACTIVITY_AT_ONCE = 4_000_000


class RelationalClassifier(ClassifierMixin, BaseEstimator):
    """A ReLU network that starts out knowing which of its inputs to compare.

    Parameters
    ----------
    relation : Relation or None
        Which features correspond. None compares the first half with the second.
    method : str
        "tied", or one of the paper's: "standard", "early-fusion", "mid-fusion", "erbp-l1"
        or "erbp-l2".
    strength : float or "auto"
        λ, the weight of the prior. "auto" takes the strongest that the training rows support.
    hidden : int or None
        The width of the hidden layers. None gives two units a comparison, and 32 spare.
    depth : int
        The number of hidden layers. On `slots`, "tied" puts them after its two levels.
    optimizer, lr, epochs, batch_size
        "adam" or "sgd", its learning rate, the passes over the data and the rows in each step.
        epochs=None takes about 4,000 steps, within 10 to 300 epochs.
    reduction : str
        "sum" or "mean" of the prior's terms.
    backend : str
        "engine", "torch", or "auto" for the engine wherever it can run.
    device : str
        Where PyTorch trains.
    random_state : int, RandomState or None
        Seeds the starting weights and the order of the rows.

    Attributes
    ----------
    classes_ : the labels, in the order of the outputs.
    positive_ : the label that most goes with the relation holding, on the training rows.
    relation_ : the relation that was used.
    strength_ : the strength that was used; 0 if there was no prior.
    reliance_ : the share of training rows whose prediction changes when the comparison units are
        held at their means; None without a prior. Near 0, the relation did not matter.
    """

    _domain: Domain | None = None  # That of the training rows. A file or pickle may lack it.

    def __init__(
        self,
        relation: Relation | None = None,
        *,
        method: str = "tied",
        strength: float | str = "auto",
        hidden: int | None = None,
        depth: int = 1,
        optimizer: str = "adam",
        lr: float = 0.01,
        epochs: int | None = None,
        batch_size: int = 32,
        reduction: str = "sum",
        backend: str = "auto",
        device: str = "cpu",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.relation = relation
        self.method = method
        self.strength = strength
        self.hidden = hidden
        self.depth = depth
        self.optimizer = optimizer
        self.lr = lr
        self.epochs = epochs
        self.batch_size = batch_size
        self.reduction = reduction
        self.backend = backend
        self.device = device
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train on rows X with labels y of any kind.

        `groups` has a label for each row, or two: one for what each side shows, such as a person.
        The strength is then chosen for groups that training has not seen.
        """
        if self.__sklearn_is_fitted__():  # If this fit fails, an earlier one must not answer.
            del self._network
        # The relation is judged on the rows as given, since their type says how they are rounded.
        given, y = validate_data(self, X, y, dtype=(np.float64, np.float32), ensure_min_features=2)
        rows = given.astype(np.float64, copy=False)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError(
                f"y has only one class, {classes.tolist()[0]!r}. Give rows of at least two classes."
            )
        numbered = None if groups is None else sides_of(groups, len(rows))
        relation = _resolve_relation(self.relation, given, labels)
        settings = self._settings(relation, len(rows))
        scaling = fit_scaling(rows, relation)
        inputs = self._scaled(rows, scaling) if scaling else rows
        scaled = scaled_relation(relation, given, scaling, settings.definition.largest_weight)
        settings = replace(settings, relation=scaled)
        steps = comparison_steps(relation, given, scaling) if settings.definition.tightens else None

        def trained(settings: Settings, X: NDArray, y: NDArray) -> Network:
            count, backend, device = len(classes), self.backend, self.device
            (network,) = train(settings, X, y, classes=count, backend=backend, device=device)
            return with_boundary(settings, network, X, y, steps)

        if settings.definition.priors and self.strength == "auto":
            distances = self._distances(settings, inputs, labels, scaling)
            settings, network = train_with_chosen_strength(
                settings, inputs, labels, trained, numbered, distances
            )
        else:
            network = trained(settings, inputs, labels)
        if not network.finite:
            raise DivergedError(
                f"Training diverged with optimizer={settings.optimizer!r}, lr={settings.lr:g} and "
                f"strength={settings.strength:g}. Lower lr or strength."
            )
        self._network: Network = replace(network, scaling=scaling)
        self._domain = Domain.of_features(self._names, rows)
        self.classes_ = classes
        self.positive_ = classes[_positive_class(relation, given, labels)]
        self.relation_ = relation
        self.strength_ = float(settings.strength) if self.method in WITH_PRIOR else 0.0
        self.reliance_ = reliance(self._network, rows) if self.strength_ else None
        return self

    @property
    def deviation_(self) -> NDArray | None:
        """W − D in the scaled inputs, of shape (hidden, features); None without a prior."""
        check_is_fitted(self)
        return deviation(self._network) if self.strength_ else None

    def summary(self) -> str:
        """Say which strength was used, which weights left D, and whether the relation mattered."""
        check_is_fitted(self)
        if self.reliance_ is None:
            if self.method not in WITH_PRIOR or self.strength != "auto":
                return "No prior was used."
            return (
                "No prior was used: the training rows did better without. The label may still "
                "depend on some of the comparisons, but not on all of them alike."
            )
        if distance_weights(self._network) is not None:
            return "\n".join(describe_distance(self._network, self._names))
        how = ", chosen from the training rows" if self.strength == "auto" else ""
        facts = describe(self._network, self._names, self.reliance_)
        if method_on(self.method, self.relation_).levels:
            facts.append(describe_matches(self._network))
        return "\n".join([f"Strength {self.strength_:g}{how}.", *facts])

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the likeliest label of each row."""
        logits = self._logits(X)
        return self.classes_[logits.argmax(axis=1)]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each class's probability, in the order of `classes_`."""
        return softmax(self._logits(X), axis=1)

    def to_torch(self) -> nn.Sequential:
        """Return a PyTorch copy that maps raw rows to logits, in the order of `classes_`."""
        from relprior.nn.conversion import to_module

        check_is_fitted(self)
        module = to_module(self._network)
        # Tells `verify` the relation, and which output says that it holds. A note on the readout
        # survives slicing and nesting, as one on the Sequential would not.
        vars(module[-1]).update(
            relprior_relation=self.relation_, relprior_positive=self._positive_index
        )
        if self._domain:
            note = describe_domain(self._domain) | {"columns": self._names}
            vars(module[-1])["relprior_domain"] = note
        return module

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `relprior.load` and the commands read."""
        write_model(path, classifier_file.encode(self._state()))

    def save_onnx(self, path: str | os.PathLike[str]) -> None:
        """Write an ONNX model, as `relprior export` does, once ONNX Runtime agrees with it."""
        from relprior.models.onnx import write_onnx

        write_onnx(path, self._state())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_network")

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", array_names(self.n_features_in_)))

    @property
    def _positive_index(self) -> int:
        return self.classes_.tolist().index(self.positive_)

    def _state(self) -> classifier_file.ClassifierState:
        check_is_fitted(self)
        columns = getattr(self, "feature_names_in_", None)
        return classifier_file.ClassifierState(
            parameters=self.get_params(deep=False),
            relation=self.relation_,
            network=self._network,
            classes=self.classes_,
            positive=self._positive_index,
            columns=None if columns is None else columns.tolist(),
            strength=self.strength_,
            reliance=self.reliance_,
            domain=self._domain,
        )

    @classmethod
    def _from_state(cls, state: classifier_file.ClassifierState) -> Self:
        self = cls(**state.parameters)
        self._network, self._domain = state.network, state.domain
        self.classes_ = state.classes
        self.positive_ = state.classes[state.positive]
        self.relation_ = state.relation
        self.strength_, self.reliance_ = state.strength, state.reliance
        self.n_features_in_ = self.relation_.in_features
        if state.columns is not None:
            self.feature_names_in_ = np.array(state.columns, dtype=object)
        return self

    def _scaled(self, rows: NDArray, scaling: Scaling) -> NDArray:
        """Return the scaled rows, and name any value that is too large for that to work."""
        with np.errstate(over="ignore", invalid="ignore"):
            inputs = scaling.apply(rows)
        if cell := dwarfing_cell(rows, scaling):
            message = (
                f"Column {self._names[cell[1]]!r} holds {rows[cell]:g}. Beside that, its other "
                "values cannot be told apart. Mend the value, or leave out its row."
            )
            if not np.isfinite(inputs).all():
                raise InputError(message)
            _warn(message)
        return inputs

    def _settings(self, relation: Relation, rows: int) -> Settings:
        batches = -(-rows // whole_number("batch_size", self.batch_size))
        usual_epochs = min(max(STEPS // batches, FEWEST_EPOCHS), MOST_EPOCHS)
        shared = ("method", "depth", "reduction", "optimizer", "lr", "batch_size")
        return Settings(
            relation=relation,
            hidden=2 * relation.comparisons + SPARE_UNITS if self.hidden is None else self.hidden,
            strength=_fixed_strength(self.strength),
            epochs=usual_epochs if self.epochs is None else self.epochs,
            seed=seed_of(self.random_state),
            **{name: getattr(self, name) for name in shared},
        )

    def _distances(
        self, settings: Settings, X: NDArray, y: NDArray, scaling: Scaling | None
    ) -> list[Method]:
        """Return the distances to try, if the pairs are noisy and the network's shape is free."""
        relation, free = settings.relation, self.hidden is None and self.depth == 1
        like = like_class(relation, X, y) if free and settings.definition.on_noisy_pairs else None
        if like is None:
            return []
        units = scaling.scale if scaling else np.ones(relation.in_features)
        return distance_methods(units[list(relation.left)], like)

    def _logits(self, X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        size = max(1, _ACTIVITY_AT_ONCE // len(self._network.layers[0].bias))
        # In float64, a row's answer does not depend on the rows that it is batched with.
        chunks = np.split(rows, range(size, len(rows), size))
        with np.errstate(over="ignore", invalid="ignore"):
            logits = np.concatenate([self._network.logits(chunk, np.float64) for chunk in chunks])
        if len(lost := np.flatnonzero(~np.isfinite(logits).all(axis=1))):
            column = np.abs(rows[lost[0]]).argmax()
            raise InputError(
                f"Row {lost[0]} of X is so far from the training rows that the model's outputs "
                f"overflow. Check the value {rows[lost[0], column]:g} in column "
                f"{self._names[column]!r}, and its unit."
            )
        return logits


def _resolve_relation(given: Relation | None, X: NDArray, y: NDArray) -> Relation:
    features, n = X.shape[1], X.shape[1] // 2
    if given is not None:
        relation = require_relation(given)
    elif features % 2 == 0:
        relation = equality(n)
    else:
        relation = compare(range(n), range(n, 2 * n), features)
        _warn(
            f"X has an odd number of features, {features}, so the last one is left uncompared. "
            "Pass a relation to choose the pairs yourself."
        )
    if relation.matches:
        warn_unless_repeated(relation, X, stacklevel=3)
    elif not relation.holds(X).any() and not merely_noisy(relation, X, y):
        broken = "equality" if is_equality(relation) else "a relation"
        _warn(
            f"{relation} holds on no training row. Check that it pairs the right columns, and that "
            "they are in the same units: scaling each column by itself, as StandardScaler does, "
            f"breaks {broken}. The classifier scales its own inputs."
        )
    return relation


def _warn(message: str) -> None:
    warnings.warn(message, RelpriorWarning, stacklevel=4)


def _positive_class(relation: Relation, X: NDArray, labels: NDArray) -> int:
    """Return the class that is most over-represented where the relation holds.

    If it holds on no row or on all, return the class whose compared values lie closest.
    """
    holds, counts = relation.holds(X), np.bincount(labels)
    if holds.any() and not holds.all():
        return int(np.argmax(np.bincount(labels, holds) - counts * holds.mean()))
    distance = np.bincount(labels, relation.differences(X.astype(float)).sum(axis=1)) / counts
    return int(np.lexsort((-counts, distance))[0])


def _fixed_strength(strength: float | str) -> float:
    """Return the strength, or under "auto" a placeholder until one is chosen."""
    if not isinstance(strength, str):
        return strength
    if strength != "auto":
        raise InputError(f"strength must be a number or 'auto', but it is {strength!r}.")
    return 0.0


def seed_of(random_state: Any) -> int:
    """Return the seed that a `random_state` of any of the usual kinds stands for.

    None draws from NumPy's global generator, which `np.random.seed` sets.
    """
    if isinstance(random_state, Integral):
        return whole_number("random_state", random_state, least=0)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))
