"""The public and the generated cases of the benchmark, and how an answer to one is scored.

Records are numbered through a case's tables, left then right. Every cell is text or null, and
every table has an `id`, which is never to be compared.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from citations import cited, listed, papers
from firms import contract, firms, zipf_sizes
from households import CONTACT, FEW, MANY, NAMED, USUAL, Office, households
from numpy.typing import NDArray
from people import two_tables
from products import Product, Shop, products
from songs import catalogued, resold, songs
from vocabulary import word

FAMILIES = {
    "fodors-zagats": "places",
    "beer": "products",
    "dblp-acm": "citations",
    "amazon-google": "products",
    "abt-buy": "products",
    "wdc-computers": "products",
    "chicago-sites": "places",
    "patent-applicants": "firms",
    "fake-people": "people",
    "febrl3": "people",
    "transactions": "payments",
}

Pairs = NDArray[np.intp]
"""Two records' numbers in each row."""
Writer = Callable[[Any, Random], dict[str, str]]
_FIXTURES = Path(__file__).parents[2] / "tests" / "fixtures" / "records"
NO_PAIRS: Pairs = np.empty((0, 2), np.intp)


@dataclass(frozen=True, eq=False)
class Case:
    """One or two tables, with the entity of every record or else with labelled pairs."""

    name: str
    family: str
    tables: tuple[pl.DataFrame, ...]
    entities: NDArray[np.intp] | None = None
    train: pl.DataFrame | None = None
    """`left_id`, `right_id` and `match`: training and validation pairs that are not in `test`."""
    test: pl.DataFrame | None = None
    one_to_one: bool = False
    """Whether the matcher is told that a record has at most one match."""

    def numbered(self, labelled: pl.DataFrame) -> tuple[Pairs, NDArray[np.bool_]]:
        """Return the pairs of `train` or `test` as records' numbers, and which are matches."""
        left, right = (
            labelled[f"{side}_id"].replace_strict(table["id"], range(len(table))).to_numpy()
            for side, table in zip(("left", "right"), self.tables, strict=True)
        )
        pairs = np.column_stack([left, right + len(self.tables[0])]).astype(np.intp)
        return pairs, (labelled["match"] == "1").to_numpy()


def public(data_folder: Path) -> list[Case]:
    return [_read_case(Path(data_folder) / name) for name in FAMILIES]


def _read_case(folder: Path) -> Case:
    files = {path.stem: pl.read_csv(path, infer_schema=False) for path in folder.glob("*.csv")}
    if not files:
        raise FileNotFoundError(f"{folder} has no CSV files.")
    name, family = folder.name, FAMILIES[folder.name]
    tables = tuple(files[side] for side in ("table", "left", "right") if side in files)
    if "truth" in files:
        ids = pl.concat([table["id"] for table in tables])
        entities = ids.replace_strict(files["truth"]["id"], files["truth"]["entity"]).to_numpy()
        numbers = np.unique(entities, return_inverse=True)[1]
        return Case(name, family, tables, numbers, one_to_one=name == "transactions")
    known = pl.concat([files[split] for split in ("train", "valid") if split in files])
    train = known.join(files["test"], ["left_id", "right_id"], "anti", maintain_order="left")
    return Case(name, family, tables, train=train, test=files["test"])


def shuffled(case: Case, seed: int = 0) -> Case:
    """Return whole tables in a random order, with new ids. A set of pairs is returned as it is.

    In transactions, row i matches row i, so breaking ties by row or by id would favour the truth.
    """
    if case.entities is None:
        return case
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(len(table)) for table in case.tables]
    sides = zip(case.tables, np.split(case.entities, [len(orders[0])]), orders, strict=False)
    tables, entities = zip(*((table[order], of[order]) for table, of, order in sides), strict=True)
    renumbered = tuple(table.with_columns(id=pl.row_index().cast(pl.String)) for table in tables)
    return replace(case, tables=renumbered, entities=np.concatenate(entities))


def faults() -> list[Case]:
    """Return the small cases of the tests. L7 and R7 are one thing, as are 7-0 and 7-1."""
    cases = []
    for folder in sorted(filter(Path.is_dir, _FIXTURES.iterdir())):
        tables = tuple(pl.read_csv(path, infer_schema=False) for path in sorted(folder.iterdir()))
        numbers = (
            pl.concat([table["id"] for table in tables])
            .str.extract(r"^[LR]?([^-]+)")
            .rank("dense")
            .cast(int)
        )
        cases.append(Case(folder.name, "faults", tables, numbers.to_numpy()))
    pooled = [
        replace(case, name=f"{case.name}-in-one-table", tables=(pl.concat(case.tables),))
        for case in cases
        if case.name in ("twins", "flats")
    ]
    return cases + pooled


def generated_people(size: int = 5000, seed: int = 0) -> Case:
    """Return the two tables of people on which speed is measured."""
    tables = two_tables(size, seed=seed)
    entities = pl.concat([table["id"] for table in tables]).cast(int).to_numpy()
    return shuffled(Case("generated-people", "people", tables, entities))


def generated(seed: int = 0) -> list[Case]:
    """Return eighteen cases of 1,000 to 3,000 records, and a large one with namesakes."""
    rng = Random(seed)

    def case(name: str, things: Sequence, *sides: tuple[Writer, list[int]], **told: bool) -> Case:
        tables, entities = zip(*(_table(things, *side, rng) for side in sides), strict=True)
        return Case(name, name.split("-")[0], tables, np.concatenate(entities), **told)

    def sizes(count: int, weights: Sequence[float]) -> list[int]:
        """Return how many records each thing has: k of them with weight `weights[k]`."""
        return rng.choices(range(len(weights)), weights, k=count)

    def people(name: str, count: int, *sides: tuple[Office, list[int]], **told: bool) -> Case:
        return case(f"people-{name}", rng.sample(households(count, rng), count), *sides, **told)

    def offered(product: Product, rng: Random) -> dict[str, str]:
        return rng.choice(market)(product, rng)

    def titled(product: Product, rng: Random) -> dict[str, str]:
        return {"title": offered(product, rng)["title"]}

    def shop(*columns: str) -> Shop:
        return Shop(word(rng), columns)

    light, heavy, wide = Office(USUAL, 0.06), Office(USUAL, 0.3), Office(MANY, 0.2)
    few, contact = Office(FEW, 0.1), Office(CONTACT, 0.15)
    market = [shop("title", "brand", "price", "shop") for _ in range(15)]
    brief, long = ("title", "brand", "price"), ("title", "description", "price")
    zipf, tail = zipf_sizes(500, 300), (0, 30, 22, 15, 10, 7, 5, 4, 3, 2, 1, 1)
    return [
        people("no-duplicates", 1500, (light, [1] * 1500)),
        people("few-duplicates", 2000, (contact, sizes(2000, (0, 95, 5)))),
        people("few-fields", 1200, (few, sizes(1200, (0, 60, 32, 8)))),
        people("many-records", 400, (wide, sizes(400, (0, *[1] * 7)))),
        people("small-overlap", 1950, *_overlapping(1000, 0.05, light, light)),
        people("half-overlap", 1500, *_overlapping(1000, 0.5, light, heavy)),
        people("full-overlap", 800, *_overlapping(800, 1, few, Office(FEW, 0.3)), one_to_one=True),
        people(
            "repeats-on-one-side",
            900,
            (Office(CONTACT, 0.02), sizes(900, (1, 5))),
            (contact, sizes(900, (35, 30, 15, 10, 5, 3, 2))),
        ),
        people("repeats-on-both-sides", 600, *[(heavy, sizes(600, (2, 4, 2, 1, 1))) for _ in "lr"]),
        case("firms-zipf", firms(zipf, rng), (contract, zipf)),
        case(
            "products-two-shops",
            rng.sample(products(1400, rng), 1400),
            *_overlapping(1000, 0.6, shop(*brief), shop(*brief)),
        ),
        case(
            "products-described",
            products(1500, rng),
            (shop(*long), sizes(1500, (6, 4))),
            (shop(*long), sizes(1500, (10, 85, 5))),
        ),
        case("products-many-offers", products(500, rng), (offered, sizes(500, tail))),
        case(
            "citations-clean-and-dirty",
            papers(1000, rng),
            (listed, sizes(1000, (3, 7))),
            (cited, sizes(1000, (30, *tail[1:7]))),
        ),
        case("citations-one-table", papers(300, rng), (cited, zipf_sizes(300, 200))),
        case(
            "songs-two-stores",
            songs(1300, rng),
            (catalogued, sizes(1300, (3, 7))),
            (resold, sizes(1300, (3, 7))),
        ),
        people("namesakes", 11_100, *_overlapping(6000, 0.15, *[Office(NAMED, 0.1)] * 2)),
        case(
            "products-offers-on-both-sides",
            products(350, rng),
            *[(titled, sizes(350, (0, *[1] * 7))) for _ in "lr"],
        ),
        case(
            "citations-repeats-on-both-sides",
            papers(400, rng),
            *[(cited, sizes(400, (1, *[1] * 5))) for _ in "lr"],
        ),
    ]


def _overlapping(
    size: int, overlap: float, left: Writer, right: Writer
) -> list[tuple[Writer, list[int]]]:
    """Return two sides with one record for each of `size` things, a share of them in common."""
    counts = [1] * size + [0] * (size - round(overlap * size))
    return [(left, counts), (right, counts[::-1])]


def _table(
    things: Sequence, written: Writer, counts: list[int], rng: Random
) -> tuple[pl.DataFrame, NDArray[np.intp]]:
    """Return a shuffled table with `counts[i]` records of thing i, and each record's thing."""
    entities = np.repeat(range(len(things)), counts).tolist()
    rng.shuffle(entities)
    table = pl.DataFrame([written(things[entity], rng) for entity in entities])
    cells = pl.all().str.strip_chars().replace("", None)
    ids = pl.int_range(pl.len()).cast(pl.String)
    return table.select(ids.alias("id"), cells), np.array(entities, np.intp)


class Scores(NamedTuple):
    """In percent. A ratio of nothing to nothing is 100: no mistake was made."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, right: int, called: int, true: int) -> "Scores":
        wholes = called, true, (called + true) / 2
        return cls(*(float(100 * right / whole) if whole else 100.0 for whole in wholes))


def cluster_scores(case: Case, clusters: NDArray, labelled: Pairs = NO_PAIRS) -> Scores:
    """Score the pairs that share a cluster. With two tables, only pairs across them count."""
    both = np.unique(np.column_stack([clusters, case.entities]), axis=0, return_inverse=True)[1]
    return Scores.of(*(_together(case, of, labelled) for of in (both, clusters, case.entities)))


def match_scores(case: Case, matches: Pairs, labelled: Pairs = NO_PAIRS) -> Scores:
    """Score a list of matches against all true ones or, in a set of pairs, on its test pairs."""
    called = np.setdiff1d(_keys(case, matches), _keys(case, labelled))
    if case.entities is None:
        pairs, match = case.numbered(case.test)
        return decision_scores(np.isin(_keys(case, pairs, distinct=False), called), match)
    right = np.equal(*case.entities[np.stack(np.divmod(called, len(case.entities)))]).sum()
    return Scores.of(right, len(called), _together(case, case.entities, labelled))


def decision_scores(called: NDArray[np.bool_], match: NDArray[np.bool_]) -> Scores:
    return Scores.of((called & match).sum(), called.sum(), match.sum())


def calibration_error(probability: NDArray, match: NDArray[np.bool_], bins: int = 10) -> float:
    """Return the mean gap, in points, between probability and share of matches, in even bins."""
    place = np.minimum((probability * bins).astype(np.intp), bins - 1)
    return float(100 * np.abs(np.bincount(place, probability - match)).sum() / max(len(match), 1))


def _keys(case: Case, pairs: Pairs, distinct: bool = True) -> NDArray[np.intp]:
    """Return a number for each pair that counts, whichever way round it is given."""
    low, high = np.sort(pairs, axis=1).astype(np.intp).T
    first, count = len(case.tables[0]), sum(map(len, case.tables))
    counted = low < high if len(case.tables) == 1 else (low < first) & (high >= first)
    keys = (low * count + high)[counted]
    return np.unique(keys) if distinct else keys


def _together(case: Case, groups: NDArray, labelled: Pairs) -> int:
    """Return how many pairs that count, and are not labelled, lie within a group."""
    groups, first = np.unique(groups, return_inverse=True)[1], len(case.tables[0])
    left, right = (np.bincount(part, minlength=len(groups)) for part in np.split(groups, [first]))
    pairs = left @ (left - 1) // 2 if len(case.tables) == 1 else left @ right
    low, high = np.divmod(_keys(case, labelled), len(groups))
    return int(pairs - (groups[low] == groups[high]).sum())
