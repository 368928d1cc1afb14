"""Tables in which nearly nothing matches, and much seems to.

Every record has a nearest neighbour. A matcher that has only met tables full of duplicates takes it
for one.
"""

from dataclasses import replace
from random import Random

import numpy as np
import polars as pl
from collection import Case, shuffled
from households import Office, Person, households
from vocabulary import word

SIZES = ("S", "M", "L", "XL")


def hazards(seed: int = 0) -> list[Case]:
    rng = Random(seed)

    def listed(count: int, *columns: str, given: int = 60) -> list[Person]:
        """Return people of whom no two are written alike, with few given names among them."""
        people, office = households(count, rng), Office(columns, 0)
        names = [person["first_name"] for person in people[:given]]
        rows = [office(_renamed(person, rng.choice(names)), rng) for person in people]
        return list({tuple(row.values()): row for row in rows}.values())

    def case(name: str, rows: list[Person], copies: int = 0) -> Case:
        table = pl.DataFrame(rows + rows[:copies]).with_row_index("id")
        return shuffled(Case(name, "hazards", (table,), np.arange(len(table)) % len(rows)))

    def halves(name: str, rows: list[Person], common: int) -> Case:
        table, middle = case(name, rows), len(rows) // 2
        parts = slice(middle + common), slice(middle, None)
        entities = np.concatenate([table.entities[part] for part in parts])
        return replace(table, tables=tuple(table.tables[0][p] for p in parts), entities=entities)

    full = ("first_name", "last_name", "born", "street", "phone")
    thin = [
        row if place % 3 else dict.fromkeys(row, "") | {rng.choice(full[:2]): row["first_name"]}
        for place, row in enumerate(listed(500, *full))
    ]
    buildings = [(f"{n} {word(rng)} Road", word(rng)) for n in range(1, 50)]
    flats = [
        {"address": form.format(letter, *street.split(" ", 1)), "town": town}
        for street, town in buildings
        for form in [rng.choice(["Flat {}, {} {}", "{1}{0} {2}"])]
        for letter in "ABC"
    ]
    shirts = [
        {"article": f"{name} shirt, size {size}", "price": price}
        for name, price in [(f"{word(rng)} {word(rng)}", f"{n}.90") for n in range(15, 50)]
        for size in SIZES
    ]
    return [
        case("names", listed(1000, "first_name", "last_name")),
        case("names-and-emails", listed(600, "first_name", "last_name", "email"), 20),
        case("names-and-towns", listed(1500, "name", "city", given=300), 100),
        case("birthdays-copied", listed(400, "first_name", "born"), 300),
        case("streets-copied", listed(400, "street"), 200),
        case("thin-records", thin),
        case("lettered-flats", flats, 30),
        case("shirts", shirts),
        halves("names-in-two-tables", listed(1000, "first_name", "last_name"), 100),
        halves("thin-records-in-two-tables", thin, 0),
    ]


def _renamed(person: Person, first: str) -> Person:
    return person | {"first_name": first, "email": f"{first}.{person['last_name']}@mail.example"}
