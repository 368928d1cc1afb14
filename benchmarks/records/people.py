"""Tables of invented people, with the mistakes that real tables have."""

from datetime import date, timedelta
from random import Random

import polars as pl

COLUMNS = ("id", "first_name", "last_name", "born", "street", "city", "postcode", "phone")
SYLLABLES = [
    onset + vowel + coda
    for onset in ("b", "br", "ch", "d", "f", "g", "h", "j", "k", "l", "m", "n", "p", "r", "s", "t")
    for vowel in "aeiou"
    for coda in ("", "l", "n", "r", "s")
]
STREETS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln"}

Person = list[str]


def population(count: int, rng: Random) -> list[Person]:
    """Return people whose names are as unevenly common as real ones. A fifth share a home."""

    def drawn(distinct: int, syllables: int) -> list[str]:
        names = ["".join(rng.choices(SYLLABLES, k=syllables)).title() for _ in range(distinct)]
        return rng.choices(names, [1 / (rank + 10) for rank in range(distinct)], k=count)

    people: list[Person] = []
    for first, last, street, city in zip(
        drawn(3000, 2), drawn(30_000, 3), drawn(5000, 2), drawn(500, 3), strict=True
    ):
        born = str(date(1940, 1, 1) + timedelta(rng.randrange(24_000)))
        address = f"{rng.randint(1, 200)} {street} {rng.choice(list(STREETS))}"
        home = [last, address, city, f"{Random(city).randrange(1000):03}{rng.randrange(100):02}"]
        if people and rng.random() < 0.2:
            relative = rng.choice(people)
            home = [relative[1], *relative[3:6]]
        people.append([first, home[0], born, *home[1:], f"0{rng.randrange(10**9):09}"])
    return people


def miscopied(person: Person, rng: Random) -> Person:
    """Return a person as another office wrote them down."""
    first, last, born, street, city, postcode, phone = person
    if rng.random() < 0.3:
        *start, kind = street.split()
        street = " ".join([*start, STREETS[kind]])
    if rng.random() < 0.1:
        street, postcode = f"{rng.randint(1, 200)} {rng.choice(SYLLABLES).title()} Road", ""
    if rng.random() < 0.2:
        phone = f"0{rng.randrange(10**9):09}"
    cells = [mistyped(cell, rng) for cell in (first, last, street, city, postcode, phone)]
    cells.insert(2, born)
    return ["" if rng.random() < 0.08 else cell for cell in cells]


def mistyped(cell: str, rng: Random, rate: float = 0.15) -> str:
    """Return a cell that, at this rate, has one character dropped, moved or replaced."""
    if len(cell) < 3 or rng.random() > rate:
        return cell
    i = rng.randrange(len(cell) - 1)
    slips = [cell[i + 1], cell[i + 1] + cell[i], rng.choice(cell) + cell[i + 1]]
    return cell[:i] + rng.choice(slips) + cell[i + 2 :]


def two_tables(size: int, overlap: float = 0.5, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return two tables of `size` records. Records with the same id are the same person."""
    rng = Random(seed)
    others = size - round(overlap * size)
    people = list(enumerate(population(size + others, rng)))
    rng.shuffle(people)
    right = [(number, miscopied(person, rng)) for number, person in people[others:]]
    rng.shuffle(right)
    left, right = (
        pl.DataFrame([[str(number), *person] for number, person in rows], COLUMNS, orient="row")
        for rows in (people[:size], right)
    )
    return left, right


def one_table(count: int, rng: Random) -> tuple[pl.DataFrame, list[int]]:
    """Return a table with 1 to 7 records for each of `count` people, and each record's person."""
    records = [
        (number, miscopied(person, rng))
        for number, person in enumerate(population(count, rng))
        for _ in range(rng.randint(1, 7))
    ]
    rng.shuffle(records)
    rows = [[str(row), *person] for row, (_, person) in enumerate(records)]
    return pl.DataFrame(rows, COLUMNS, orient="row"), [number for number, _ in records]
