"""The keys of a study file: their defaults, and the values that each takes."""

import difflib
import sys
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

from relprior.checks import one_of, real_number, whole_number
from relprior.errors import InputError
from relprior.prior.layer_prior import SPARE_UNITS
from relprior.prior.methods import METHODS
from relprior.prior.penalty import REDUCTIONS
from relprior.study.relation_notation import relation_on, spelling
from relprior.study.run import AUTO
from relprior.tasks.catalogue import TASKS
from relprior.tasks.rule_patterns import RULES
from relprior.training.settings import MAX_DEPTH, OPTIMIZERS

MAX_WHOLE = 1_000_000_000
MAX_NOISE = 1000
MAX_LESSON_BITS = 1000
VERIFY_TIMEOUT, MAX_TIMEOUT = 1.0, 3600

STUDY_KEYS = ("verify", "teach")
"""These belong to a study as a whole, and are not crossed."""

_whole = partial(whole_number, most=MAX_WHOLE)


class Key(NamedTuple):
    """One key. `check(name, value)` returns the value in canonical form, or raises InputError."""

    check: Callable[[str, Any], Any]
    default: tuple[Any, ...]


def _choice(choices: Collection[str], name: str, value: object) -> str:
    if isinstance(value, str):
        value = value.strip().lower().replace("_", "-").replace(" ", "-")
    return one_of(name, value, choices)


def _strength(name: str, value: object) -> float | str:
    if not isinstance(value, str):
        return real_number(name, value)
    if value.strip().lower() != AUTO:
        raise InputError(f'{name} must be a number or "auto", but it is {value!r}.')
    return AUTO


def _train_size(name: str, value: object) -> int | float:
    if isinstance(value, float) and 0 < value < 1:
        return value
    if type(value) is int and 1 < value <= MAX_WHOLE:
        return value
    raise InputError(
        f"{name} must be a count of rows such as 100, or a share between 0 and 1 such as 0.1, "
        f"but it is {value!r}."
    )


KEYS = {
    "task": Key(partial(_choice, TASKS), ("equality",)),
    "n": Key(_whole, ()),
    "relation": Key(spelling, ("equality",)),
    "method": Key(partial(_choice, METHODS), tuple(METHODS)),
    "hidden": Key(_whole, (None,)),  # None follows the relation: see `default_width`.
    "depth": Key(partial(whole_number, most=MAX_DEPTH), (1,)),
    "strength": Key(_strength, (1.0,)),
    "reduction": Key(partial(_choice, REDUCTIONS), ("sum",)),
    "optimizer": Key(partial(_choice, OPTIMIZERS), ("adam",)),
    "lr": Key(partial(real_number, positive=True), (0.01,)),
    "batch_size": Key(_whole, (1,)),
    "near_miss_share": Key(partial(real_number, most=1), (0.0,)),
    "train_size": Key(_train_size, (0.75,)),
    "noise": Key(partial(real_number, most=MAX_NOISE), (0.0,)),
    "epochs": Key(_whole, (20,)),
    "seeds": Key(partial(_whole, least=0), tuple(range(10))),
}
"""The defaults are the paper's headline setting."""

_ON_ITEMS = {"n": (32,), "batch_size": (32,), "epochs": (300,)}
"""The rule tasks' own defaults: they train as the classifier does on so few rows."""

_OTHER_NAMES = {
    "lambda": "strength",
    "learning_rate": "lr",
    "width": "hidden",
    "layers": "depth",
    "examples": "train_size",
    "prior": "relation",
}


def defaults(task: str, method: str) -> dict[str, tuple[Any, ...]]:
    """Return the values of the keys that a study leaves out: the headline setting of a task."""
    values = {name: key.default for name, key in KEYS.items()}
    values["relation"] = (TASKS[task].relation_name,)
    if task in RULES:
        values |= _ON_ITEMS | {"train_size": (RULES[task].examples,)}
        if METHODS[method].on_items:
            values["strength"] = (AUTO,)
    return values


@lru_cache(maxsize=4096)
def default_width(task: str, n: int, relation: str) -> int:
    """Return the default of `hidden`: the paper's 30, or the rows of the default matrix if more.

    On a rule task it is the classifier's width, which has spare units.
    """
    rows = 2 * relation_on(task, n, relation).comparisons
    return rows + SPARE_UNITS if task in RULES else max(30, rows)


def checked(block: Mapping[str, object]) -> dict[str, Collection[Any]]:
    """Return each key of `block` with its distinct values, in the order given."""
    return {name: _values(name, given) for name, given in block.items()}


def verify_timeout(given: object) -> float | None:
    """Return the seconds that `verify` allows for each network, or None if it is off."""
    if isinstance(given, bool):
        return VERIFY_TIMEOUT if given else None
    name = "verify is true, false, or the seconds for each network, so it"
    return real_number(name, given, positive=True, most=MAX_TIMEOUT)


def lesson_sizes(given: object) -> tuple[int, ...]:
    """Return the distinct values of n that `teach` lists."""
    name = "teach lists values of n, as in teach = [3, 10], so each"
    sizes = given if isinstance(given, list) else [given]
    return tuple(dict.fromkeys(whole_number(name, n, most=MAX_LESSON_BITS) for n in sizes))


def _values(name: str, given: object) -> Collection[Any]:
    if name in STUDY_KEYS:
        raise InputError(f"{name} is for the whole study. Move it above the first [[grid]].")
    if name not in KEYS:
        raise InputError(f"{name!r} is not a key of a study. {_advice(name)}")
    if name == "seeds" and not isinstance(given, list):
        return range(whole_number(name, given, most=sys.maxsize))  # `grid.py` limits the count.
    if given == []:
        raise InputError(f"{name} is an empty list, so nothing would run. Give it a value.")
    values = given if isinstance(given, list) else [given]
    return tuple(dict.fromkeys(KEYS[name].check(name, value) for value in values))


def _advice(unknown: str) -> str:
    if unknown in ("data", "train", "test", "target", "left", "right", "columns", "groups"):
        return "Name your own data under a line such as [task.faces], with train and target."
    keys = [*KEYS, *STUDY_KEYS]
    close = difflib.get_close_matches(str(unknown).lower(), [*keys, *_OTHER_NAMES, "grid"], n=1)
    if close:
        return f"Did you mean {_OTHER_NAMES.get(close[0], close[0])!r}?"
    return f"The keys are {', '.join(keys)}."
