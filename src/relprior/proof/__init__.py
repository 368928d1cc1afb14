"""Whether a plain network is right on every binary input: bounds, search, then an exact stage."""

from relprior.proof.verdict import Verdict
from relprior.proof.verifier import prove

__all__ = ["Verdict", "prove"]
