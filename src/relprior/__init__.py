"""A soft, built-in notion of "the same" for ordinary neural networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from relprior import old_pickles as _old_pickles  # noqa: F401
from relprior.errors import DivergedError, InputError, RelpriorError, RelpriorWarning

if TYPE_CHECKING:
    from relprior import nn, tasks
    from relprior.loading import load
    from relprior.models.relational_classifier import RelationalClassifier
    from relprior.models.sequences.model import SequenceModel
    from relprior.models.table.classifier import TableClassifier
    from relprior.models.teaching import Lesson, teach
    from relprior.models.verification import verify
    from relprior.models.words.fitting import fit_words
    from relprior.nn.attaching import attach
    from relprior.nn.decay import parameter_groups
    from relprior.nn.penalty import penalty, proximal_step
    from relprior.nn.prior import detach, set_strength
    from relprior.proof import Verdict
    from relprior.records.evaluation.evaluation import Evaluation, evaluate
    from relprior.records.matcher import RecordMatcher
    from relprior.records.review.live.serving import review
    from relprior.relations import (
        Relation,
        compare,
        equality,
        linear,
        order,
        permutation,
        reversal,
        slots,
    )
    from relprior.study import sweep
    from relprior.tables.pairing import compared_columns

__version__ = "0.1.0"

__all__ = [
    "DivergedError",
    "Evaluation",
    "InputError",
    "Lesson",
    "RecordMatcher",
    "Relation",
    "RelationalClassifier",
    "RelpriorError",
    "RelpriorWarning",
    "SequenceModel",
    "TableClassifier",
    "Verdict",
    "attach",
    "compare",
    "compared_columns",
    "detach",
    "equality",
    "evaluate",
    "fit_words",
    "linear",
    "load",
    "nn",
    "order",
    "parameter_groups",
    "penalty",
    "permutation",
    "proximal_step",
    "reversal",
    "review",
    "set_strength",
    "slots",
    "sweep",
    "tasks",
    "teach",
    "verify",
]

# A name is imported when it is first used, since PyTorch, Numba and scikit-learn take seconds.
_SUBPACKAGES = ("nn", "tasks")
_HOMES = {
    "loading": ("load",),
    "models.relational_classifier": ("RelationalClassifier",),
    "models.sequences.model": ("SequenceModel",),
    "models.table.classifier": ("TableClassifier",),
    "models.teaching": ("Lesson", "teach"),
    "models.verification": ("verify",),
    "models.words.fitting": ("fit_words",),
    "nn.attaching": ("attach",),
    "nn.decay": ("parameter_groups",),
    "nn.penalty": ("penalty", "proximal_step"),
    "nn.prior": ("detach", "set_strength"),
    "proof": ("Verdict",),
    "records.evaluation.evaluation": ("Evaluation", "evaluate"),
    "records.matcher": ("RecordMatcher",),
    "records.review.live.serving": ("review",),
    "relations": (
        "Relation",
        "compare",
        "equality",
        "linear",
        "order",
        "permutation",
        "reversal",
        "slots",
    ),
    "study": ("sweep",),
    "tables.pairing": ("compared_columns",),
}


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    for home, names in _HOMES.items():
        if name in names:
            module = import_module(f"{__name__}.{home}")
            globals().update({neighbour: getattr(module, neighbour) for neighbour in names})
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
