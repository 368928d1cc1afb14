"""What the matcher believes before it has seen a table. `benchmarks/records/fit.py` fits it."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

SETTINGS = ("across two tables", "within one table")
"""A second partner is the exception in the one and the rule in the other."""


@dataclass(frozen=True)
class Constants:
    matches: dict[str, list[float]]
    """For each role, the usual share of each level among pairs of one entity."""
    lookalikes: dict[str, list[float]]
    """The same among pairs that are too alike for strangers, and yet two things."""
    stages: list[dict[str, dict[str, float]]]
    """The readout's tied weights, for each stage of learning and each of the `SETTINGS`."""

    def tied(self, stage: int, within: bool) -> dict[str, float]:
        return self.stages[stage][SETTINGS[within]]


@cache
def shipped() -> Constants:
    return Constants(**json.loads(files(__package__).joinpath("constants.json").read_bytes()))
