"""dedupe on a case, with the variables that its documentation advises for such columns."""

from collections.abc import Callable
from datetime import date
from itertools import islice

import dedupe
import numpy as np
import polars as pl
from collection import FAMILIES, Case, Pairs
from dedupe.variables import (
    Custom,
    Exact,
    Interaction,
    LatLong,
    Price,
    Set,
    ShortString,
    String,
    Text,
)
from numpy.typing import NDArray

SETS = (*FAMILIES, "generated-people")
THRESHOLD = 0.5
"""dedupe's default. Its example of a one-to-one link keeps every best pair instead."""
LARGE, SAMPLE = 4000, 2000
"""Training on the whole of a large table takes gigabytes, so it sees only the first rows."""

Record = dict[str, object]


def answer(case: Case, count: int, seed: int = 0) -> tuple[NDArray, Pairs]:
    """Return one table's clusters or two tables' matches, and the `count` pairs it learned from."""
    records = _records(case)
    variables = _variables(case.name, records)
    if case.entities is None:
        return _on_pairs(case, dedupe.RecordLink(variables, num_cores=0), records, count, seed)
    if len(case.tables) == 1:
        matcher, data = dedupe.Dedupe(variables, num_cores=0), dict(enumerate(records))
        labelled = _taught(matcher, [data], case.entities, count)
        clusters = np.empty(len(records), np.intp)
        for number, (members, _) in enumerate(matcher.partition(data, THRESHOLD)):
            clusters[list(members)] = number
        return clusters, labelled
    matcher, first = dedupe.RecordLink(variables, num_cores=0), len(case.tables[0])
    sides = [dict(enumerate(records[:first])), dict(enumerate(records[first:], first))]
    labelled = _taught(matcher, sides, case.entities, count)
    rule = (0.0, "one-to-one") if case.one_to_one else (THRESHOLD, "many-to-many")
    return np.array([tuple(pair) for pair, _ in matcher.join(*sides, *rule)]), labelled


def _taught(
    matcher: dedupe.api.ActiveMatching, sides: list, entities: NDArray, count: int
) -> Pairs:
    """Train on true answers to dedupe's own questions, and return the pairs that it asked about."""
    seen = (dict(islice(side.items(), SAMPLE)) if len(side) > LARGE else side for side in sides)
    matcher.prepare_training(*seen)
    asked = []
    for _ in range(count):
        [pair] = matcher.uncertain_pairs()
        asked.append([record["id"] for record in pair])
        verdict = "match" if np.equal(*entities[asked[-1]]) else "distinct"
        matcher.mark_pairs({"match": [], "distinct": [], verdict: [pair]})
    matcher.train()
    return np.array(asked)


def _on_pairs(
    case: Case, matcher: dedupe.RecordLink, records: list[Record], count: int, seed: int
) -> tuple[Pairs, Pairs]:
    """Fit dedupe's classifier on random training pairs, since its own questions have no answers."""

    def distances(pairs: Pairs) -> NDArray:
        return matcher.data_model.distances([(records[a], records[b]) for a, b in pairs])

    labelled, match = case.numbered(case.train.sample(count, seed=seed))
    matcher.classifier.fit(distances(labelled), match)
    wanted, _ = case.numbered(case.test)
    return wanted[matcher.classifier.predict_proba(distances(wanted))[:, 1] > THRESHOLD], labelled


def _records(case: Case) -> list[Record]:
    """Return the records in lower case, with the values that dedupe's types ask for."""
    text = pl.all().str.to_lowercase().str.replace_all(r'[\s"]+', " ").str.strip_chars()
    table = pl.concat(case.tables).drop("id").select(text.replace("", None)).with_row_index("id")
    records = table.to_dicts()
    for record in records:
        for column, parse in _PARSERS.items():
            if record.get(column):
                record[column] = parse(record[column])
        if "Lat" in record:
            place = float(record["Lat"]), float(record["Lng"])
            record["place"] = place if any(place) else None
    return records


def _members(cell: str) -> tuple[str, ...] | None:
    return tuple(sorted(set(cell.split("**")) - {"none"})) or None


def _positive(cell: str) -> float | None:
    return pl.Series([cell.strip("$% ")]).cast(pl.Float64, strict=False).replace(0, None).item()


def _days_apart(a: str, b: str) -> float:
    return np.log1p(abs((date.fromisoformat(a) - date.fromisoformat(b)).days))


_PARSERS: dict[str, Callable] = {
    "Class": _members,
    "Coauthor": _members,
    "amount": _positive,
    "price": _positive,
    "ABV": _positive,
}


def _variables(name: str, records: list[Record]) -> list:
    def each(kind: type, *columns: str) -> list:
        variables = []
        for column in columns:
            values = [record[column] for record in records if record[column] is not None]
            corpus = {"corpus": values} if kind in (Text, Set) else {}
            missing = len(values) < len(records)
            label = f"{column} {kind.type}"
            variables.append(kind(column, name=label, has_missing=missing, **corpus))
        return variables

    def worded(*columns: str) -> list:
        return each(String, *columns) + each(Text, *columns)

    match name:
        case "chicago-sites":
            return each(String, "Site name", "Address", "Phone") + each(Exact, "Zip")
        case "patent-applicants":
            both = Interaction("Name String", "Name Text")
            return [*worded("Name"), both, *each(LatLong, "place"), *each(Set, "Class", "Coauthor")]
        case "fake-people":
            return each(String, "first_name", "surname", "email") + each(ShortString, "dob", "city")
        case "febrl3":
            codes = "street_number", "postcode", "state", "date_of_birth", "soc_sec_id"
            words = "given_name", "surname", "address_1", "address_2", "suburb"
            return each(String, *words) + each(ShortString, *codes)
        case "generated-people":
            codes = "born", "city", "postcode", "phone"
            return each(String, "first_name", "last_name", "street") + each(ShortString, *codes)
        case "transactions":
            return [
                *worded("memo"),
                *each(Price, "amount"),
                Custom("transaction_date", _days_apart),
            ]
        case "wdc-computers":
            return worded("title")
        case "fodors-zagats":
            return worded("name", "addr") + each(ShortString, "city", "phone", "type")
        case "beer":
            return worded("Beer_Name", "Brew_Factory_Name", "Style") + each(Price, "ABV")
        case "dblp-acm":
            return worded("title", "authors") + each(String, "venue") + each(Exact, "year")
        case "amazon-google":
            return worded("title") + each(String, "manufacturer") + each(Price, "price")
        case "abt-buy":
            return worded("name") + each(Text, "description") + each(Price, "price")
    raise ValueError(f"dedupe has no configuration for {name}.")
