"""Take a study's own tasks and estimators out of it, and cross them into fits."""

import inspect
import math
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.base import clone

from relprior.errors import InputError
from relprior.models.relational_classifier import RelationalClassifier
from relprior.prior.methods import METHODS, WITH_PRIOR
from relprior.study.grid import blocks_of, plan
from relprior.study.own.column_relations import relation_among
from relprior.study.own.dataset import Dataset, Rows, returned
from relprior.study.own.files import TASK_KEYS, read_dataset
from relprior.study.own.fingerprints import fingerprint
from relprior.study.own.fit import Candidate, Fit
from relprior.study.own.leaks import warn_of_leaks
from relprior.study.results import CELL
from relprior.study.run import AUTO, STEP_OVERHEAD
from relprior.study.toml_keys import KEYS, checked
from relprior.tasks.catalogue import TASKS
from relprior.tasks.split import MAX_CELLS

MAX_FITS = 100_000
MAX_NAME = 60

_DEFAULTS: dict[str, Collection[Any]] = {
    **{name: KEYS[name].default for name in ("hidden", "depth", "reduction", "optimizer", "lr")},
    **{"batch_size": (32,), "epochs": (None,), "strength": (1.0,)},
}
"""The settings of our methods on own data. But for ERBP's strength, they are the classifier's."""

Grid = Mapping[str, Any]


class OwnTask(NamedTuple):
    """The data for a seed, and the relations to use unless the grid has others."""

    data: Callable[[int], Dataset]
    relations: list[object]


def separate(study: Grid, folder: Path) -> tuple[list[Grid], dict[Fit, float]]:
    """Return the grids of our methods on our tasks, and all else as fits with their costs."""
    top, blocks = blocks_of(study)
    definitions: dict[str, Any] = {}
    estimators: dict[str, Any] = {}
    top, *blocks = (_by_name(block, definitions, estimators) for block in (top, *blocks))
    tasks = {name: _task(name, given, folder) for name, given in definitions.items()}
    candidates = {name: _candidate(name, given) for name, given in estimators.items()}

    ours: list[Grid] = []
    fits: list[Fit] = []
    for block in blocks:
        grid = {"task": ["equality"], "method": list(METHODS)} | top | block
        built_in = [name for name in grid["task"] if not _among(name, tasks)]
        named = [name for name in grid["method"] if not _among(name, candidates)]
        others = {name: candidates[name] for name in grid["method"] if _among(name, candidates)}
        if built_in or not grid["task"]:
            checked({"task": built_in})
        methods = checked({"method": named})["method"] if named or not others else ()
        if built_in and named:
            ours.append(grid | {"task": built_in, "method": named})
        if built_in and others:
            fits += _on_our_tasks(grid | {"task": built_in}, others)
        for name in (name for name in grid["task"] if _among(name, tasks)):
            with _in_task(name):
                fits += _on_own_task(name, tasks[name], grid, methods, others, MAX_FITS - len(fits))
    fits.sort(key=lambda fit: fit.seed)
    return ours, {fit: _cost(fit) for fit in fits}


def _among(name: object, names: Collection[str]) -> bool:
    return isinstance(name, str) and name in names


def _by_name(block: Grid, tasks: dict[str, Any], estimators: dict[str, Any]) -> dict[str, Any]:
    """Return a block with names in place of its own tasks and estimators, which are collected."""
    named = dict(block)
    for key, known, taken in (("task", tasks, TASKS), ("method", estimators, METHODS)):
        if key not in block:
            continue
        named[key] = []
        for entry in _listed(block[key]):
            if isinstance(entry, Mapping):
                defined = entry
            elif callable(entry) or hasattr(entry, "fit"):
                defined = {_default_name(key, entry): entry}
            else:
                defined = {}
                named[key].append(entry)
            for name, value in defined.items():
                if key == "task" and name in TASK_KEYS and not isinstance(value, Mapping):
                    raise InputError(
                        "The task has no name. Begin it with a line such as [task.faces]."
                    )
                if _name(f"a {key}", name) in taken or known.setdefault(name, value) != value:
                    raise InputError(
                        f"Two {key}s are called {name!r}. Give yours another name, from Python "
                        "as {name: value}."
                    )
                named[key].append(name)
    return named


def _listed(given: object) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _default_name(key: str, value: Any) -> str:
    if key == "task" or isinstance(value, type):
        return getattr(value, "__name__", "task").replace("<lambda>", "task")
    text = " ".join(repr(value).split()).removesuffix("()")
    # What stands in <angle brackets> is an address, which differs from run to run.
    return text if len(text) <= MAX_NAME and "<" not in text else type(value).__name__


def _name(whose: str, name: object) -> str:
    """Check a name. It begins with a letter or digit, so no spreadsheet takes it for a formula."""
    if not (isinstance(name, str) and re.match(r"\w", name) and name.isprintable()) or (
        len(name) > MAX_NAME
    ):
        raise InputError(
            f"The name of {whose} must be one line of up to {MAX_NAME} characters that begins with "
            f"a letter or a digit, but it is {name!r:.80}."
        )
    return name


@contextmanager
def _in_task(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the task {name!r}: {error}") from None


def _task(name: str, given: object, folder: Path) -> OwnTask:
    if isinstance(given, Mapping):
        with _in_task(name):
            data = read_dataset(given, folder)
        return OwnTask(lambda _: data, _listed(given.get("relation", "equality")))
    if not callable(given):
        raise InputError(
            f"The task {name!r} must have keys such as train and target, or from Python be a "
            f"function of the seed, but it is {given!r:.80}."
        )
    distinct: dict[str, Dataset] = {}
    arguments = inspect.getfullargspec(given)
    by_keyword = "seed" in arguments.kwonlyargs  # As in `rp.tasks`.
    if not (by_keyword or arguments.args or arguments.varargs):
        raise InputError(f"The task {name!r} must take the seed, as in lambda seed: data.")

    @cache
    def drawn(seed: int) -> Dataset:
        data = returned(given(seed=seed) if by_keyword else given(seed))
        data = distinct.setdefault(fingerprint(data.fingerprints, data.columns), data)
        if sum(each.size for each in distinct.values()) > MAX_CELLS:
            raise InputError(
                f"Its data for {len(distinct):,} seeds are more than the limit of {MAX_CELLS:,} "
                "values. Use fewer seeds, or fewer rows."
            )
        return data

    return OwnTask(drawn, ["equality"])


def _candidate(name: str, given: Any) -> Candidate:
    needs = ("fit", "predict", "get_params")
    if isinstance(given, type) or not all(hasattr(given, method) for method in needs):
        raise InputError(
            f"The method {name!r} must be a scikit-learn classifier such as SVC(), with its "
            f"brackets, but it is {given!r:.80}. Only a study given from Python can have one."
        )
    kind = given.__sklearn_tags__().estimator_type if hasattr(given, "__sklearn_tags__") else None
    if kind not in ("classifier", None):
        raise InputError(
            f"The method {name!r} is of the type {kind!r}, and a study scores classes. "
            "Give a classifier."
        )
    try:
        estimator = clone(given)
    except (TypeError, RuntimeError, AttributeError) as error:
        raise InputError(f"The method {name!r} cannot be cloned for each seed: {error}") from error
    return Candidate(estimator, fingerprint(estimator))


def _cell(**settings: object) -> tuple[object, ...]:
    return tuple(
        None if settings.get(name) == AUTO and name == "strength" else settings.get(name)
        for name in CELL
    )


def _on_our_tasks(grid: Grid, candidates: Mapping[str, Candidate]) -> Iterator[Fit]:
    """Give each estimator the rows that the standard network would have."""
    for run in {run.data_key: run for run in plan({**grid, "method": "standard"})}.values():
        problem, keys = run.problem, ("seed", "task", "n", "near_miss_share", "train_size", "noise")
        tests = {"test": Rows(problem.X_test, problem.y_test)}
        data = Dataset(Rows(problem.X_train, problem.y_train), tests, (), problem.near_misses)
        for method, candidate in candidates.items():
            cell = _cell(**dict(zip(keys, run.data_key, strict=True)), method=method)
            yield Fit(cell, run.seed, candidate, data, 1.0)


def _on_own_task(
    name: str,
    task: OwnTask,
    grid: Grid,
    methods: Collection[str],
    candidates: Mapping[str, Candidate],
    room: int,
) -> Iterator[Fit]:
    values = checked(
        {k: v for k, v in grid.items() if k not in ("task", "method", "relation", "train_size")}
    )
    seeds, sizes = values.get("seeds", KEYS["seeds"].default), _sizes(grid.get("train_size", 1.0))
    relations = _listed(grid.get("relation", task.relations)) or [[]]
    settings = {method: _settings(method, values) for method in methods}
    networks = sum(math.prod(map(len, lists.values())) for lists in settings.values())
    if len(seeds) * len(sizes) * (networks * len(relations) + len(candidates)) > room:
        raise InputError(
            f"The study asks for more than {MAX_FITS:,} fits on data of its own, which is the "
            "limit. Shorten its lists, or use fewer seeds."
        )

    @cache
    def entrants(columns: tuple[str, ...]) -> list[tuple[Grid, Candidate]]:
        found = [({"method": method}, candidate) for method, candidate in candidates.items()]
        return [*_networks(settings, relations, columns), *found]

    for seed, size in product(seeds, sizes):
        data = task.data(seed)
        # This refuses rows that cannot be parted, where the folds only warn of a strength.
        with warnings.catch_warnings(action="ignore"):
            data.positions(seed, size)
        if (seed, size) == (min(seeds), sizes[0]):
            warn_of_leaks(name, data, seed)
        for test_set in data.tests:
            _name("a test set", test_set)
        for setting, candidate in entrants(data.columns):
            yield Fit(_cell(task=name, train_size=size, **setting), seed, candidate, data, size)


def _sizes(given: object) -> list[float]:
    """Return the values of `train_size`, where 1.0 is all the rows."""
    check = partial(KEYS["train_size"].check, "train_size")
    return [1.0 if str(size) in ("1", "1.0") else check(size) for size in _listed(given) or [[]]]


def _settings(method: str, values: Grid) -> dict[str, Collection[Any]]:
    defaults = _DEFAULTS | ({"strength": (AUTO,)} if METHODS[method].on_noisy_pairs else {})
    unused = () if method in WITH_PRIOR else ("strength", "reduction")
    return {k: values.get(k, default) for k, default in defaults.items() if k not in unused}


def _networks(
    settings: Mapping[str, Grid], relations: list[object], columns: tuple[str, ...]
) -> Iterator[tuple[Grid, Candidate]]:
    for given in relations if settings else ():
        text, relation = relation_among(columns, given)
        for method, lists in settings.items():
            for values in product(*lists.values()):
                setting = {"method": method, **dict(zip(lists, values, strict=True))}
                classifier = RelationalClassifier(relation, **{"strength": 0.0, **setting})
                classifier.set_params(random_state=0)._settings(relation, rows=1)  # Checks them.
                candidate = Candidate(classifier, fingerprint(classifier), named=True)
                yield setting | {"relation": text}, candidate


def _cost(fit: Fit) -> float:
    """Guess a fit's work, as that of the paper's network. An estimator counts as 20 epochs."""
    rows, features = fit.data.train.X.shape
    used = fit.train_size if fit.train_size > 1 else fit.train_size * rows
    epochs = fit.cell[CELL.index("epochs")] or 20
    return epochs * used * (STEP_OVERHEAD + 30 * features)
