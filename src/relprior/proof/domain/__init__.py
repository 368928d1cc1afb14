"""The rows that a proof covers: those like the training rows, or those that the user gives."""

from relprior.proof.domain.domain import Domain, numeric_encoder
from relprior.proof.domain.span import Span

__all__ = ["Domain", "Span", "numeric_encoder"]
