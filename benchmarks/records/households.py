"""Invented people with English given names, who live in families, and how offices write them."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from random import Random

from nicknames import NickNamer
from people import STREETS, mistyped
from vocabulary import Vocabulary, digits, sometimes

FEW = ("first_name", "last_name", "born", "city")
NAMED = ("first_name", "last_name", "city", "postcode")
CONTACT = ("name", "address", "email", "phone")
USUAL = ("first_name", "last_name", "born", "street", "city", "postcode", "phone")
MANY = (*USUAL, "middle_name", "sex", "email", "member_number", "joined", "office")

Person = dict[str, str]


@cache
def _nicknames() -> dict[str, list[str]]:
    """Return given names and their short forms. Those with most, the common ones, come first."""
    forms = NickNamer().nickname_lookup
    names = sorted(forms, key=lambda name: (-len(forms[name]), name))
    return {name.title(): sorted(map(str.title, forms[name])) for name in names}


def households(count: int, rng: Random) -> list[Person]:
    """Return people in homes of one to five, with a few twins and sons named for fathers."""
    given = Vocabulary.of(list(_nicknames()), 15)
    surnames, streets, cities, hosts = (
        Vocabulary.invented(size, rng, flatness)
        for size, flatness in ((5000, 10), (800, 10), (60, 1), (12, 1))
    )
    people: list[Person] = []
    while len(people) < count:
        city, surname, landline = cities.one(rng), surnames.one(rng), "0" + digits(9, rng)
        home = {
            "street": f"{rng.randint(1, 150)} {streets.one(rng)} {rng.choice(list(STREETS))}",
            "city": city,
            "postcode": digits(3, Random(city)) + f"{rng.randrange(30):02}",
        }
        eldest, family = date(1935, 1, 1) + timedelta(rng.randrange(16_000)), []
        for place in range(rng.choices([1, 2, 3, 4, 5], [70, 18, 6, 4, 2])[0]):
            first, last = given.one(rng), sometimes(0.85, surname, rng, surnames.one(rng))
            born = str(eldest + timedelta(rng.randrange(3000) + 8500 * (place > 1)))
            if place > 2 and rng.random() < 0.15:
                born = family[-1]["born"]
            elif place == 2 and rng.random() < 0.08:
                first = family[0]["first_name"]
            user = rng.choice([f"{first}.{last}", first[0] + last, first + digits(3, rng)])
            own = {
                "first_name": first,
                "middle_name": sometimes(0.6, given.one(rng), rng),
                "last_name": last,
                "sex": Random(first).choice("FM"),
                "born": born,
                "phone": sometimes(0.4, landline, rng, "07" + digits(8, rng)),
                "email": f"{user}@{hosts.one(rng)}.example".lower(),
                "member_number": digits(7, rng),
            }
            family.append(home | own)
        people += family
    return people[:count]


@dataclass(frozen=True)
class Office:
    """Keeps some columns, and makes each kind of mistake at about the rate `noise`."""

    columns: tuple[str, ...]
    noise: float

    def __call__(self, person: Person, rng: Random) -> Person:
        row = self._changed(person, rng)
        for column in ("first_name", "last_name", "street", "city", "email"):
            row[column] = mistyped(row[column], rng, self.noise)
        for column in ("born", "postcode", "phone", "member_number"):
            if rng.random() < self.noise / 2:
                row[column] = row[column][:-1] + str(rng.randint(1, 8))
        if rng.random() < self.noise / 5:
            row["first_name"], row["last_name"] = row["last_name"], row["first_name"]
        first, last = row["first_name"], row["last_name"]
        row |= {
            "name": sometimes(0.2, f"{last}, {first}", rng, f"{first} {last}"),
            "address": f"{row['street']}, {row['city']} {sometimes(0.7, row['postcode'], rng)}",
            "joined": str(date(2015, 1, 1) + timedelta(rng.randrange(3000))),
            "office": rng.choice(["north", "south", "web", "post"]),
        }
        return {name: sometimes(1 - self.noise / 2, row[name], rng) for name in self.columns}

    def _changed(self, person: Person, rng: Random) -> Person:
        """Return a person who may have moved, married, or given another form of their name."""
        first, (number, street, kind) = person["first_name"], person["street"].split()
        elsewhere = rng.choice(["Mill", "Park", "Church", "Station", "High", "Green", "Bridge"])
        changes = [
            (1, {"first_name": rng.choice(_nicknames()[first])}),
            (0.3, {"first_name": first[0]}),
            (2, {"middle_name": person["middle_name"][:1]}),
            (0.15, {"last_name": rng.choice(list(_nicknames())) + "son"}),
            (2, {"street": f"{number} {street} {STREETS[kind]}"}),
            (0.5, {"street": f"{digits(2, rng)} {elsewhere} Road", "postcode": digits(5, rng)}),
            (1, {"phone": "07" + digits(8, rng)}),
            (1, {"email": f"{first}{digits(2, rng)}@mail.example".lower()}),
            (0.2, {"born": person["born"][:4] + "-01-01"}),
        ]
        row = dict(person)
        for rate, change in changes:
            if rng.random() < rate * self.noise:
                row |= change
        return row
