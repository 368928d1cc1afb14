"""A relation as plain values, for the JSON of a model file, and back."""

import math
from dataclasses import replace
from typing import Any, get_args

from relprior.checks import one_of, real_number, whole_number
from relprior.relations.builders import compare
from relprior.relations.forms import Form, Kind
from relprior.relations.relation import Relation, forms_of, from_forms, is_equality


def describe_relation(relation: Relation) -> dict[str, Any]:
    """Return the relation's fields. Beyond equality, "forms" stands for "left" and "right"."""
    comparisons: dict[str, Any]
    if is_equality(relation):
        comparisons = {"left": list(relation.left), "right": list(relation.right)}
    else:
        comparisons = {"forms": [form._asdict() for form in forms_of(relation)]}
    return comparisons | {
        "in_features": relation.in_features,
        "name": relation.name,
        "matches": list(relation.matches),
    }


def read_relation(fields: dict[str, Any]) -> Relation:
    """Return the relation that `fields` describe, and trust none of them."""
    in_features, name = whole_number("in_features", fields["in_features"]), str(fields["name"])
    if "forms" in fields:
        forms = [_form(in_features, **form) for form in fields["forms"]]
        relation = from_forms(forms, in_features, name)
    else:
        relation = compare(fields["left"], fields["right"], in_features)
    matches = tuple(whole_number("a match's size", size) for size in fields.get("matches", ()))
    if matches and sum(matches) != relation.comparisons:
        raise ValueError("its match units do not fit its relation")
    return replace(relation, name=name, matches=matches)


def _form(
    in_features: int, positions: Any, kind: Any, margin: Any, weights: Any, offset: Any
) -> Form:
    one_of("a comparison's kind", kind, get_args(Kind))
    form = Form(
        tuple(whole_number("a position", i, least=0, most=in_features - 1) for i in positions),
        kind,
        real_number("a margin", margin),
        tuple(map(float, weights)),
        float(offset),
    )
    finite = all(map(math.isfinite, (*form.weights, form.offset)))
    weighted = 0 < len(set(form.positions)) == len(form.positions) == len(form.weights)
    if not (finite and weighted) or (kind == "equal" and form != Form(form.positions)):
        raise ValueError("a comparison's weights do not fit its kind and positions")
    return form
