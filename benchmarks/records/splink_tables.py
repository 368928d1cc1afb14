"""Splink on a case, set up as its own examples are, or as its guides advise for such columns."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import splink.comparison_level_library as levels
import splink.comparison_library as comparisons
import splink_people
from collection import NO_PAIRS, Case, Pairs, decision_scores
from numpy.typing import NDArray
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

FLOOR = -10
"""The match weight, a probability of 0.001, under which a pair is not worth a label."""
THRESHOLDS = sorted(range(FLOOR, 21, 2), key=abs)
"""The match weights that labels choose among. Of equally good ones, the nearest to 0 wins."""


@dataclass(frozen=True)
class Setup:
    comparisons: Sequence
    blocking: Sequence
    training: Sequence
    """A blocking rule for each round of EM."""
    certain: Sequence = ()
    """Rules that hold for a share `recall` of the matches and little else. They give the prior."""
    recall: float = 0.7
    derived: Sequence[pl.Expr] = ()


def answer(case: Case, count: int, seed: int = 0) -> tuple[NDArray, Pairs]:
    """Return one table's clusters or two tables' matches, and the `count` pairs it learned from.

    Labels add an estimate of m to those of EM, and choose the threshold. Without them it is a
    probability of a half, or the floor in a one-to-one link.
    """
    logging.getLogger("splink").setLevel(logging.ERROR)
    linker, db = _trained(case, SETS[case.name]())
    if not count:
        predictions = linker.inference.predict(threshold_match_weight=FLOOR)
        return _decided(case, linker, predictions, FLOOR if case.one_to_one else 0), NO_PAIRS
    labelled, match = _drawn(case, linker, count, seed)
    labels = pl.DataFrame(labelled[match], ["id_l", "id_r"], orient="row")
    sources = labels.with_columns(source_dataset_l=pl.lit("a"), source_dataset_r=pl.lit("b"))
    linker.training.estimate_m_from_pairwise_labels(db.register(sources.to_arrow()))
    predictions = linker.inference.predict(threshold_match_weight=FLOOR)

    def agreement(found: NDArray) -> float:
        if len(case.tables) == 1:
            return decision_scores(np.equal(*found[labelled].T), match).f1
        called = set(map(tuple, found))
        return decision_scores(np.array([tuple(pair) in called for pair in labelled]), match).f1

    answers = (_decided(case, linker, predictions, weight) for weight in THRESHOLDS)
    return max(answers, key=agreement), labelled


def _trained(case: Case, setup: Setup) -> tuple[Linker, DuckDBAPI]:
    text = pl.all().str.to_lowercase().str.replace_all(r'[\s"]+', " ").str.strip_chars()
    records = pl.concat(case.tables).drop("id").select(text.replace("", None))
    records = records.with_row_index("id").with_columns(setup.derived)
    db, first = DuckDBAPI(), len(case.tables[0])
    sides = [
        db.register(side.to_arrow(), dataset_display_name=name)
        for name, side in (("a", records[:first]), ("b", records[first:]))[: len(case.tables)]
    ]
    settings = SettingsCreator(
        "dedupe_only" if len(sides) == 1 else "link_only",
        unique_id_column_name="id",
        comparisons=list(setup.comparisons),
        blocking_rules_to_generate_predictions=list(setup.blocking),
        probability_two_random_records_match=1 / first,
    )
    linker = Linker(sides, settings, log_level=None)
    if setup.certain:
        linker.training.estimate_probability_two_random_records_match(
            list(setup.certain), setup.recall
        )
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for rule in setup.training:
        linker.training.estimate_parameters_using_expectation_maximisation(
            rule, estimate_without_term_frequencies=True
        )
    if case.entities is None:
        pairs, _ = case.numbered(pl.concat([case.train, case.test]))
        keys = pl.DataFrame(np.unique(pairs, axis=0), ["left", "right"], orient="row").select(
            match_key=pl.lit("0"),
            join_key_l=pl.format("a-__-{}", "left"),
            join_key_r=pl.format("b-__-{}", "right"),
        )
        linker.table_management.register_blocked_pairs_for_predict(db.register(keys.to_arrow()))
    return linker, db


def _drawn(case: Case, linker: Linker, count: int, seed: int) -> tuple[Pairs, NDArray[np.bool_]]:
    """Label at random among the training pairs, or else among the pairs above the floor."""
    if case.entities is None:
        return case.numbered(case.train.sample(count, seed=seed))
    plausible = _pairs(linker.inference.predict(threshold_match_weight=FLOOR), FLOOR)
    pairs = np.random.default_rng(seed).permutation(plausible)[:count]
    return pairs, np.equal(*case.entities[pairs].T)


def _pairs(predictions, weight: float) -> Pairs:
    kept = predictions.as_duckdbpyrelation().filter(f"match_weight >= {weight}")
    return np.array(sorted(kept.select("id_l, id_r").fetchall()), np.intp).reshape(-1, 2)


def _decided(case: Case, linker: Linker, predictions, weight: float) -> NDArray:
    if case.one_to_one:
        found = linker.clustering.cluster_using_single_best_links(
            predictions, ["a", "b"], threshold_match_weight=weight
        )
        members = found.as_duckdbpyrelation().aggregate("min(id) a, max(id) b", "cluster_id")
        return np.array(members.filter("a < b").fetchall(), np.intp).reshape(-1, 2)
    if len(case.tables) == 2:
        return _pairs(predictions, weight)
    found = linker.clustering.cluster_pairwise_predictions_at_threshold(
        predictions, threshold_match_weight=weight
    )
    return found.as_duckdbpyrelation().order("id").fetchnumpy()["cluster_id"]


def _graded(column: str, *near: object) -> comparisons.CustomComparison:
    return comparisons.CustomComparison(
        [levels.NullLevel(column), *near, levels.ElseLevel()], column
    )


def _exact(column: str) -> comparisons.ExactMatch:
    return comparisons.ExactMatch(column).configure(term_frequency_adjustments=True)


def _sharing(column: str, *shares: float) -> list[levels.CustomLevel]:
    """Return levels for the share of the shorter list that is in the other."""
    a, b = f"{column}_l", f"{column}_r"
    shared = f"len(list_intersect({a}, {b})) / least(len({a}), len({b}))"
    return [levels.CustomLevel(f"{shared} >= {share}") for share in shares]


def _or_null(members: pl.Expr) -> pl.Expr:
    return pl.when(members.list.len() > 0).then(members.list.unique(maintain_order=True))


def _words(text: pl.Expr, pattern: str = r"\w+") -> pl.Expr:
    return _or_null(text.str.extract_all(pattern))


def _fake_people() -> Setup:
    return Setup(
        [
            comparisons.NameComparison("first_name"),
            comparisons.NameComparison("surname"),
            comparisons.DateOfBirthComparison("dob", input_is_string=True),
            _exact("city"),
            comparisons.EmailComparison("email"),
        ],
        blocking=[*map(block_on, ("first_name", "surname", "dob", "email"))],
        training=[block_on("dob"), block_on("email"), block_on("first_name", "surname")],
        certain=[
            block_on("email"),
            "l.first_name = r.first_name and levenshtein(l.surname, r.surname) <= 2",
            "(l.first_name = r.first_name or l.surname = r.surname) "
            "and levenshtein(l.dob, r.dob) <= 1",
        ],
    )


def _febrl() -> Setup:
    keys = "soc_sec_id", "given_name", "surname", "date_of_birth", "postcode"
    return Setup(
        [
            *map(comparisons.NameComparison, ("given_name", "surname")),
            comparisons.DateOfBirthComparison(
                "date_of_birth", input_is_string=True, datetime_format="%Y%m%d"
            ),
            comparisons.DamerauLevenshteinAtThresholds("soc_sec_id", 2),
            comparisons.JaroWinklerAtThresholds("address_1", 0.9),
            *map(_exact, ("street_number", "postcode")),
        ],
        blocking=[*map(block_on, keys)],
        training=[block_on("date_of_birth"), block_on("postcode")],
        certain=[block_on("soc_sec_id"), block_on("given_name", "surname", "date_of_birth")],
        recall=0.9,
    )


def _generated_people() -> Setup:
    settings = splink_people.SETTINGS
    return Setup(
        settings.comparisons,
        settings.blocking_rules_to_generate_predictions,
        training=[block_on("born"), block_on("first_name", "last_name")],
        certain=[block_on("phone"), block_on("first_name", "last_name", "born")],
        recall=0.8,
    )


def _transactions() -> Setup:
    fees = [levels.PercentageDifferenceLevel("amount", share) for share in (0.01, 0.03, 0.1, 0.3)]
    delay = "transaction_date_r - transaction_date_l between 0 and {}"
    soon = "r.transaction_date - l.transaction_date between 0 and 30"
    return Setup(
        [
            _graded("amount", levels.ExactMatchLevel("amount"), *fees),
            comparisons.LevenshteinAtThresholds("memo", [2, 6, 10]),
            _graded(
                "transaction_date", *(levels.CustomLevel(delay.format(n)) for n in (1, 4, 10, 30))
            ),
        ],
        blocking=[
            block_on("substr(memo, 1, 9)"),
            f"substr(l.memo, 1, 3) = substr(r.memo, 1, 3) and {soon}",
            f"round(l.amount / 2) = round(r.amount / 2) and {soon}",
            f"floor(l.amount / 2) = floor(r.amount / 2) and {soon}",
        ],
        training=[block_on("memo"), block_on("amount")],
        derived=[pl.col("amount").cast(pl.Float64), pl.col("transaction_date").str.to_date()],
    )


def _sites() -> Setup:
    name, address = pl.col("Site name"), pl.col("Address").str.replace_all(r"[.,]", "")
    return Setup(
        [
            _graded(
                "name",
                levels.ExactMatchLevel("name", term_frequency_adjustments=True),
                levels.JaroWinklerLevel("name", 0.92),
                *_sharing("words", 0.9, 0.6, 0.3),
            ),
            comparisons.JaroWinklerAtThresholds("street", [0.95, 0.88]),
            _exact("Zip"),
            comparisons.DamerauLevenshteinAtThresholds("Phone", 1),
        ],
        blocking=[*map(block_on, ("name", "Phone", "number"))],
        training=[block_on("Phone"), block_on("street")],
        certain=[block_on("Phone", "number"), block_on("name", "number")],
        derived=[
            name.alias("name"),
            _words(name).alias("words"),
            address.alias("street"),
            address.str.extract(r"(\d+)").alias("number"),
        ],
    )


def _applicants() -> Setup:
    forms = r"\b(b ?v|n ?v|c ?v|inc|ltd|gmbh)\b"
    name = pl.col("Name").str.replace_all(forms, "").str.strip_chars()
    place = pl.col("Lat", "Lng").cast(pl.Float64).replace(0, None)
    lists = pl.col("Class", "Coauthor").replace("none", None).str.split("**")
    return Setup(
        [
            _graded(
                "firm",
                levels.ExactMatchLevel("firm"),
                levels.JaroWinklerLevel("firm", 0.92),
                *_sharing("words", 0.9, 0.5),
            ),
            comparisons.DistanceInKMAtThresholds("Lat", "Lng", [1, 10, 50]),
            comparisons.ArrayIntersectAtSizes("Class", [3, 1]),
            comparisons.ArrayIntersectAtSizes("Coauthor", [2, 1]),
        ],
        blocking=[
            block_on("substr(firm, 1, 4)"),
            block_on("words", arrays_to_explode=["words"]),
        ],
        training=[block_on("firm"), block_on("Lat", "Lng")],
        certain=[block_on("firm")],
        derived=[name.alias("firm"), _words(name, r"\w{3,}").alias("words"), place, lists],
    )


def _offers() -> Setup:
    words = pl.col("title").str.replace_all(r"-|@\w+|\bnull\b", "").str.extract_all(r"[\w.]+")
    word = pl.element()
    numbered = word.str.contains(r"\d")
    codes = words.list.filter(numbered & (word.str.len_chars() >= 7))
    return Setup(
        [
            _graded("words", *_sharing("words", 0.9, 0.7, 0.5, 0.3)),
            _graded("figures", *_sharing("figures", 1, 0.7, 0.4)),
            comparisons.ArrayIntersectAtSizes("codes", 1),
        ],
        blocking=[block_on("code")],
        training=[block_on("code")],
        certain=[block_on("code")],
        recall=0.5,
        derived=[
            _or_null(words.list.filter(~numbered)).alias("words"),
            _or_null(words.list.filter(numbered & (word.str.len_chars() < 7))).alias("figures"),
            _or_null(codes).alias("codes"),
            codes.list.first().alias("code"),
        ],
    )


SETS: dict[str, Callable[[], Setup]] = {
    "chicago-sites": _sites,
    "patent-applicants": _applicants,
    "fake-people": _fake_people,
    "febrl3": _febrl,
    "transactions": _transactions,
    "wdc-computers": _offers,
    "generated-people": _generated_people,
}
"""The other sets of pairs are in `splink_pairs.py`."""
