"""Invented firms, as they appear on the contracts that several registers list."""

from dataclasses import dataclass
from random import Random

from people import mistyped
from vocabulary import Vocabulary, digits, sometimes, word

TRADES = {
    "Engineering": "Eng", "Services": "Svcs", "International": "Intl", "Technologies": "Tech",
    "Construction": "Constr", "Systems": "Sys", "Logistics": "Log", "Medical": "Med",
    "Foods": "Food", "Chemicals": "Chem", "Electronics": "Elec", "Manufacturing": "Mfg",
    "Consulting": "Consult", "Energy": "Energy", "Marine": "Marine", "Research": "Res",
}  # fmt: skip
FORMS = (
    ("Ltd", "Limited", "Ltd."),
    ("Inc", "Incorporated", "Inc."),
    ("B.V.", "BV", "B V"),
    ("Co", "Company", "& Co."),
)


@dataclass(frozen=True)
class Firm:
    stem: str
    trades: list[str]
    forms: tuple[str, ...]
    sites: Vocabulary
    staff: Vocabulary
    codes: Vocabulary


def zipf_sizes(count: int, largest: int) -> list[int]:
    return [max(1, round(largest / rank)) for rank in range(1, count + 1)]


def firms(sizes: list[int], rng: Random) -> list[Firm]:
    """Return firms with more sites and staff the larger they are. A fifth share another's stem."""
    cities, names = Vocabulary.invented(80, rng, 1), Vocabulary.invented(4000, rng, 20)
    codes = Vocabulary.of([rng.choice("ABCDEFGH") + digits(3, rng) for _ in range(300)])
    trades = Vocabulary.of(list(TRADES))
    found: dict[tuple[str, ...], Firm] = {}
    while len(found) < len(sizes):
        spread = round(sizes[len(found)] ** 0.5)
        stem = f"{word(rng)} {sometimes(0.3, names.one(rng), rng)}".strip()
        sites = [
            f"{rng.randint(1, 300)} {names.one(rng)} Road|{cities.one(rng)}"
            for _ in range(1 + spread // 3)
        ]
        if found and rng.random() < 0.2:
            sibling = rng.choice(list(found.values()))
            stem, sites = sibling.stem, rng.choice([sites, sites, sibling.sites.words[:1]])
        own = list(dict.fromkeys(trades.some(rng.choice([1, 1, 2]), rng)))
        staff = [" ".join(names.some(2, rng)) for _ in range(5 * spread**2)]
        lists = (Vocabulary.of(sites, 1), Vocabulary.of(staff))
        firm = Firm(
            stem, own, rng.choice(FORMS), *lists, Vocabulary.of(codes.some(5 * spread, rng))
        )
        found.setdefault((stem, *own), firm)
    return list(found.values())


def contract(firm: Firm, rng: Random) -> dict[str, str]:
    """Return a record whose lists mostly differ within a firm, and whose source says nothing."""
    source = rng.choice(["national register", "tenders", "tenders", "grants"])
    trades = [sometimes(0.2, TRADES[trade], rng, trade) for trade in firm.trades]
    street, city = firm.sites.one(rng).split("|")
    parts = [
        sometimes(0.04, "The", rng),
        firm.stem,
        *trades[: rng.choices([0, 1, 2], [1, 2, 17])[0]],
        sometimes(0.08, rng.choice(["Group", "Holding", "Europe", city]), rng),
        sometimes(0.75, rng.choice(firm.forms), rng),
    ]
    name = mistyped(" ".join(filter(None, parts)), rng, 0.1)
    return {
        "name": name.upper() if source == "tenders" else name,
        "street": "" if source == "grants" else sometimes(0.7, mistyped(street, rng), rng),
        "city": sometimes(0.8, city, rng),
        "contacts": sometimes(0.8, "; ".join(_several(firm.staff, 3, rng)), rng),
        "categories": "|".join(_several(firm.codes, 4, rng)),
        "source": source,
    }


def _several(vocabulary: Vocabulary, most: int, rng: Random) -> list[str]:
    return list(dict.fromkeys(vocabulary.some(rng.randint(1, most), rng)))
