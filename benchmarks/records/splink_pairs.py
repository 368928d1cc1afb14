"""Test F1 of Splink on the sets of pairs, with one configuration for each kind of field.

    python benchmarks/records/splink_pairs.py DATA

It gets the values as we clean them, so that it does not lose by spelling, and the labels that
accuracy.py draws. It needs splink and pyarrow.
"""

import argparse
import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
import splink.comparison_level_library as levels
import splink.comparison_library as comparisons
from collection import decision_scores, public
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_curve
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from trials import answerable, first, grader_of

from relprior.records.features.fields import Field
from relprior.records.features.values import canonical
from relprior.records.labels import Labels
from relprior.records.tables import Pairs, Tables

SETS = ("fodors-zagats", "beer", "dblp-acm", "amazon-google", "abt-buy")
DRAWS = 3
WORD_SHARES = (0.9, 0.7, 0.5, 0.3, 0.1)
MATCHED_SHARE = 0.5
"""The share of the smaller table that is taken to have a match."""

_CODE = re.compile(r"(?=.*\d)(?=.*[a-z]).{5,}")


def splink(
    tables: Tables, fields: Sequence[Field], pairs: Pairs
) -> Callable[[Labels], NDArray[np.bool_]]:
    """Return a function from labels to a decision on each pair.

    u comes from random pairs, and m from EM or the labels, which also choose the threshold.
    """
    logging.getLogger("splink").setLevel(logging.ERROR)
    records = _records(tables, fields)
    sizes = [len(side.table) for side in tables.sides]
    settings = SettingsCreator(
        "link_only",
        comparisons=[*map(_comparison, fields), comparisons.ArrayIntersectAtSizes("codes", 1)],
        probability_two_random_records_match=MATCHED_SHARE / max(sizes),
    )
    linker, _ = _linker(records, settings)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    linker.training.estimate_parameters_using_expectation_maximisation(block_on("rarest_word"))
    unsupervised = linker.misc.save_model_to_json()

    def decided(labels: Labels) -> NDArray[np.bool_]:
        if not labels.match.any():
            probability = 1 / (1 + 2 ** -_weights(records, unsupervised, pairs))
            return probability >= _expected_best(probability)
        model = _taught(records, unsupervised, labels.pairs[labels.match])
        weights = _weights(records, model, np.vstack([labels.pairs, pairs]))
        seen, wanted = np.split(weights, [len(labels.pairs)])
        return wanted >= _best_threshold(seen, labels.match)

    return decided


def _comparison(field: Field) -> comparisons.CustomComparison:
    name = field.name
    if field.kind == "number":
        near = [levels.PercentageDifferenceLevel(name, share) for share in (0.05, 0.2, 0.5)]
    elif field.kind in ("text", "name"):
        a, b = f"{name}_words_l", f"{name}_words_r"
        shared = f"len(list_intersect({a}, {b})) / least(len({a}), len({b}))"
        near = [levels.CustomLevel(f"{shared} >= {share}") for share in WORD_SHARES]
        near.insert(2, levels.JaroWinklerLevel(name, 0.92))
    else:
        near = [levels.DamerauLevenshteinLevel(name, edits) for edits in (1, 2)]
    exact = levels.ExactMatchLevel(name, term_frequency_adjustments=True)
    return comparisons.CustomComparison(
        [levels.NullLevel(name), exact, *near, levels.ElseLevel()], name
    )


def _records(tables: Tables, fields: Sequence[Field]) -> pl.DataFrame:
    """Both tables, with words, codes such as a model's number, and a rare word to block on."""
    columns = {}
    for field in fields:
        values = canonical(field.kind, field.columns(tables)).replace("", None)
        columns[field.name] = values.cast(pl.Float64) if field.kind == "number" else values
        if field.kind in ("text", "name"):
            words = values.str.replace_all("-", "").str.split(" ")
            columns[f"{field.name}_words"] = words.list.unique(maintain_order=True)
    records, split = pl.DataFrame(columns), tables.right.first
    bags = [
        {word for words in row for word in words or ()}
        for row in records.select("^.*_words$").iter_rows()
    ]
    left, right = (Counter(w for bag in side for w in bag) for side in (bags[:split], bags[split:]))
    pairs_with = {word: left[word] * right[word] for word in left & right}
    rarest = [
        min(sorted(bag & pairs_with.keys()), key=pairs_with.get, default=None) for bag in bags
    ]
    codes = [sorted(filter(_CODE.fullmatch, bag)) or None for bag in bags]
    return records.with_row_index("unique_id").with_columns(
        codes=pl.Series(codes, dtype=pl.List(pl.String)),
        rarest_word=pl.Series(rarest),
        source_dataset=pl.Series(["a"] * split + ["b"] * (len(records) - split)),
    )


def _linker(records: pl.DataFrame, settings: SettingsCreator | dict) -> tuple[Linker, DuckDBAPI]:
    db = DuckDBAPI()
    sides = [db.register(side.to_arrow()) for side in records.partition_by("source_dataset")]
    return Linker(sides, settings, log_level=None, validate_settings=False), db


def _taught(records: pl.DataFrame, unsupervised: dict, matches: Pairs) -> dict:
    linker, db = _linker(records, unsupervised)
    table = pl.DataFrame(matches, ["unique_id_l", "unique_id_r"], orient="row").with_columns(
        source_dataset_l=pl.lit("a"), source_dataset_r=pl.lit("b")
    )
    linker.training.estimate_m_from_pairwise_labels(db.register(table.to_arrow()))
    return linker.misc.save_model_to_json()


def _weights(records: pl.DataFrame, model: dict, pairs: Pairs) -> NDArray[np.float64]:
    """Return the match weight of each pair, in order."""
    linker, db = _linker(records, model)
    wanted = pl.DataFrame(pairs, ["unique_id_l", "unique_id_r"], orient="row")
    blocked = wanted.unique().select(
        match_key=pl.lit("0"),
        join_key_l=pl.format("a-__-{}", "unique_id_l"),
        join_key_r=pl.format("b-__-{}", "unique_id_r"),
    )
    linker.table_management.register_blocked_pairs_for_predict(db.register(blocked.to_arrow()))
    scored = linker.inference.predict().as_duckdbpyrelation()
    rows = scored.select("unique_id_l, unique_id_r, match_weight").fetchall()
    weight = {(left, right): value for left, right, value in rows}
    return np.array([weight[pair] for pair in wanted.iter_rows()])


def _best_threshold(weights: NDArray, match: NDArray[np.bool_]) -> float:
    """Return the middle of the gap between weights that has the highest F1 on the labels."""
    precision, recall, cuts = precision_recall_curve(match, weights)
    best = np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])
    return (cuts[best] + cuts[max(best - 1, 0)]) / 2


def _expected_best(probability: NDArray) -> float:
    """Return the threshold with the highest expected F1: our own rule, without its floor."""
    ordered = np.sort(probability)[::-1]
    return ordered[np.argmax(ordered.cumsum() / (np.arange(len(ordered)) + 1 + ordered.sum()))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    print("| set | no labels | 200 random |\n|---|---|---|")
    for case in (each for each in public(parser.parse_args().data) if each.name in SETS):
        grader, (pairs, match) = grader_of(case), case.numbered(case.test)
        decided = splink(grader.encoded.tables, grader.fields, pairs)
        draws = [first(answerable(case, grader, seed), 200) for seed in range(DRAWS)]
        none, *f1 = (decision_scores(decided(each), match).f1 for each in [Labels.none(), *draws])
        print(f"| {case.name} | {none:.1f} | {np.mean(f1):.1f} ± {np.std(f1):.1f} |", flush=True)


if __name__ == "__main__":
    main()
