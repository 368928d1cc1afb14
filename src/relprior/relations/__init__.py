"""Relations: which inputs correspond, and the default matrix D that compares them."""

from relprior.relations.builders import compare, equality, permutation, reversal, slots
from relprior.relations.relation import (
    MAX_COMPARISONS,
    Relation,
    distances,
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
    "permutation",
    "require_relation",
    "require_width",
    "reversal",
    "sizes",
    "slots",
]
