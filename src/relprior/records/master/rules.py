"""Rules that say which records stand first for a column of the master list."""

from collections.abc import Mapping
from typing import NamedTuple

from relprior.errors import InputError

_FORMS = "source:TABLE, latest:DATE_COLUMN or longest"


class Rule(NamedTuple):
    """`argument` names tables for "source", a column for "latest", and nothing for "longest"."""

    name: str
    argument: str


def checked_rules(rules: object) -> dict[str, Rule]:
    """Return the rules that a user gave, by the name of a column."""
    if rules is None:
        return {}
    if not isinstance(rules, Mapping) or not all(
        isinstance(each, str) for each in (*rules, *rules.values())
    ):
        raise InputError(
            f"rules must map columns to rules, as in {{'name': 'longest'}}, but it is {rules!r}."
        )
    return {column: _parsed(column, rule) for column, rule in rules.items()}


def _parsed(column: str, text: str) -> Rule:
    name, _, argument = (part.strip() for part in text.partition(":"))
    if name.lower() not in (("source", "latest") if argument else ("longest",)):
        raise InputError(f"{column!r} is given the rule {text!r}. Write {_FORMS}.")
    return Rule(name.lower(), argument)
