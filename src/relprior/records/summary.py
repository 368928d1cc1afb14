"""A matcher, in words."""

from relprior.plurals import counted
from relprior.records.fields import Field
from relprior.records.model import Model


def describe(model: Model) -> list[str]:
    """Return a sentence each on the fields, the labels and the threshold."""
    fields = ", ".join(f"{title(field)} ({field.kind})" for field in model.fields)
    return [f"Compares {fields}.", basis(model), f"The threshold is {model.threshold:g}."]


def title(field: Field) -> str:
    """Name a field by its columns in both tables."""
    left, right = "+".join(field.left), "+".join(field.right)
    return left if left.casefold() == right.casefold() else f"{left} = {right}"


def basis(model: Model) -> str:
    """Say what the model learned from."""
    if count := model.yes + model.no:
        return f"Learned from {counted(count, 'label')}: {model.yes:,} yes and {model.no:,} no."
    return "No labels were given, so it works from the prior and the unlabelled pairs alone."
