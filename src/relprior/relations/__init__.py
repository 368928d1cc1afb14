"""Relations: which inputs correspond, and the default matrix D that compares them."""

from relprior.relations.builders import (
    compare,
    equality,
    linear,
    order,
    permutation,
    reversal,
    slots,
)
from relprior.relations.relation import (
    MAX_COMPARISONS,
    Relation,
    distances,
    forms_of,
    from_forms,
    is_equality,
    require_equality,
    require_relation,
    require_width,
    sizes,
)

__all__ = [
    "MAX_COMPARISONS",
    "Relation",
    "compare",
    "distances",
    "equality",
    "forms_of",
    "from_forms",
    "is_equality",
    "linear",
    "order",
    "permutation",
    "require_equality",
    "require_relation",
    "require_width",
    "reversal",
    "sizes",
    "slots",
]
