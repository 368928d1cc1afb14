"""Data for experiments: a function for each task, returning arrays."""

from relprior.tasks.bit_pairs import equality, near_misses, permutation, reversal
from relprior.tasks.controls import (
    conditional_equality,
    digit_sum,
    majority,
    noisy_equality,
    numeric_comparison,
    one_bit,
    partial_equality,
    tolerant_equality,
    xor,
)
from relprior.tasks.rule_vectors import (
    aab_abb,
    aba_abb,
    distribution_of_three,
    hierarchical_equality,
    identity_rules,
    match_to_sample,
    same_different,
)
from relprior.tasks.split import Split

__all__ = [
    "Split",
    "aab_abb",
    "aba_abb",
    "conditional_equality",
    "digit_sum",
    "distribution_of_three",
    "equality",
    "hierarchical_equality",
    "identity_rules",
    "majority",
    "match_to_sample",
    "near_misses",
    "noisy_equality",
    "numeric_comparison",
    "one_bit",
    "partial_equality",
    "permutation",
    "reversal",
    "same_different",
    "tolerant_equality",
    "xor",
]
