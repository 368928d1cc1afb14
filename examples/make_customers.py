"""Make up the tutorial's tables: people as a shop, its accounts and its carrier list them.

Every person, street and town is invented. The phone numbers are in a range kept for fiction.
"""

import csv
import subprocess
import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields, replace
from datetime import date, timedelta
from pathlib import Path
from random import Random

HERE = Path(__file__).parent

# Each household has a surname, then its given names. "+" joins twins.
HOUSEHOLDS = """
Null: Rosa, Edwin; Müller: Jürgen, Käthe; García: José, María, Inés; O'Dwyer: Siobhán, Seán
Nguyễn: Thảo; Kowalczyk: Łucja, Paweł; Sørensen: Søren; Lefèvre: Chloé+Zoé, François
Петрова: Ольга; Соколов: Дмитрий, Иван; Παππάς: Νίκος; Yılmaz: Gökhan, Şule; Dvořák: Tomáš
Smith: Robert, Margaret, Robert; Smith: Elizabeth; Smith: James; Jones: William, Katherine
Jones: Daniel+David; Okafor: Chidi, Ngozi; Patel: Priya, Anil; Patel: Priya; Na: Min-jun
Tanaka: Haruki; Haddad: Layla, Omar; van der Berg: Pieter, Anneke; MacAllister: Fiona
Brown: Thomas, Susan; Brown: Michael; Rossi: Niccolò, Giulia; Silva: João, Conceição
Lindqvist: Åsa; Kovács: Zoltán; Mensah: Kofi, Abena; Chen: Wei, Li; Chen: Wei; Singh: Harpreet
Ashby-Cole: Penelope; Taylor: Christopher, Jennifer; Taylor: Samuel; Novak: Petra; Kaya: Elif
Walsh: Patrick, Bridget; Cohen: Rebecca; Abara: Emeka; Moreau: Hélène; Fischer: Günther
Ibáñez: Ramón; Evans: Gareth, Megan; Wright: Alexander; Khan: Imran, Sana; Hale: Victoria
Pereira: André; Young: Benjamin; Ito: Yui; Baker: Nicholas, Deborah; Clarke: Anthony
Popescu: Ștefan; Reyes: Lucía; Green: Edward; Larsen: Mette; Wood: Joseph, Abigail
Орлова: Анна; Diallo: Aminata; Hughes: Matthew; Bianchi: Marco; Ali: Yusuf, Amira
"""
OTHER_SPELLINGS = {
    "Ольга": "Olga", "Петрова": "Petrova", "Дмитрий": "Dmitry", "Иван": "Ivan",
    "Соколов": "Sokolov", "Νίκος": "Nikos", "Παππάς": "Pappas", "Анна": "Anna",
    "Орлова": "Orlova", "Müller": "Mueller", "Sørensen": "Sorensen", "Søren": "Soren",
    "Łucja": "Lucja", "Paweł": "Pawel", "Yılmaz": "Yilmaz",
}  # fmt: skip
NICKNAMES = {
    "Robert": "Bob", "Margaret": "Peggy", "Elizabeth": "Liz", "James": "Jim", "William": "Bill",
    "Katherine": "Kate", "Thomas": "Tom", "Michael": "Mike", "Christopher": "Chris",
    "Penelope": "Penny", "Alexander": "Sandy", "Rebecca": "Becky", "Edward": "Ted",
}  # fmt: skip
STREETS = ["Teapot", "Marmalade", "Thimble", "Gooseberry", "Lantern", "Walrus", "Crumpet", "Kazoo"]
ROADS = {"Street": "St", "Road": "Rd", "Lane": "Ln", "Avenue": "Ave"}
TOWNS = {"Fableton": "004", "Much Pretending": "017", "Nowhere Bay": "062", "Figment": "410"}


@dataclass(frozen=True)
class Record:
    name: str
    born: str
    address: str
    town: str
    postcode: str
    phone: str


def home(rng: Random) -> dict[str, str]:
    town = rng.choice(list(TOWNS))
    return {
        "address": f"{rng.randint(1, 90)} {rng.choice(STREETS)} {rng.choice(list(ROADS))}",
        "town": town,
        "postcode": f"{TOWNS[town]}{rng.randint(10, 19)}",
        "phone": f"01632 960{rng.randrange(1000):03}",
    }


def population(rng: Random) -> list[Record]:
    people = []
    for household in HOUSEHOLDS.strip().replace("\n", "; ").split("; "):
        surname, members = household.split(": ")
        shared = home(rng)
        for twins in members.split(", "):
            born = date(1945, 1, 1) + timedelta(rng.randrange(21_000))
            people += [
                Record(f"{name} {surname}", f"{born}", **shared) for name in twins.split("+")
            ]
    return people


def mistyped(text: str, rng: Random) -> str:
    """Drop a character, or swap two."""
    i = rng.randrange(1, len(text) - 1)
    return text[:i] + rng.choice([text[i + 1], text[i + 1] + text[i]]) + text[i + 2 :]


def with_gaps(record: Record, rng: Random) -> Record:
    gaps = {"born": 0.15, "phone": 0.2, "postcode": 0.08}
    return replace(record, **{name: "" for name, rate in gaps.items() if rng.random() < rate})


def retyped(person: Record, rng: Random) -> Record:
    """Return the person as another clerk took them down, some years later."""
    if rng.random() < 0.15:
        person = replace(person, **home(rng))
    name = " ".join(OTHER_SPELLINGS.get(word, word) for word in person.name.split())
    if rng.random() < 0.6:
        name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    given, surname = name.split(" ", 1)
    given = rng.choices([given, NICKNAMES.get(given, given), f"{given[0]}."], [4, 4, 2])[0]
    surname = mistyped(surname, rng) if rng.random() < 0.2 and len(surname) > 4 else surname
    street, road = person.address.rsplit(" ", 1)
    street = mistyped(street, rng) if rng.random() < 0.15 else street
    phone = mistyped(person.phone, rng) if rng.random() < 0.1 else person.phone
    record = replace(
        person,
        name=rng.choices([f"{given} {surname}", f"{surname}, {given}".upper()], [3, 1])[0],
        born=f"{date.fromisoformat(person.born):%d/%m/%Y}",
        address=f"{street} {rng.choice([road, ROADS[road]])}",
        phone=rng.choice([f"({phone[:5]}) {phone[5:].strip()}", f"+44 {phone[1:]}"]),
    )
    return with_gaps(record, rng)


def write(name: str, header: list[str], rows: Iterable[Iterable[str]]) -> None:
    with (HERE / name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_records(name: str, records: Iterable[tuple[str, Record]]) -> None:
    header = ["id", *(field.name for field in fields(Record))]
    write(name, header, ([id, *astuple(record)] for id, record in records))


def write_labels(name: str, options: list[str], person_of: dict[str, Record], count: int) -> None:
    """Answer the first questions of `relprior label`, from how the tables were made."""
    command = [sys.executable, "-m", "relprior", "label", *options, "--labels", name]
    (HERE / name).unlink(missing_ok=True)
    for _ in range(count):
        subprocess.run(command, input=b"skip", cwd=HERE, capture_output=True, check=True)
        *rows, last = csv.DictReader((HERE / name).read_text().splitlines())
        same = person_of[last["left_id"]] == person_of[last["right_id"]]
        last["match"] = "yes" if same else "no"
        write(name, list(last), (row.values() for row in [*rows, last]))


def write_deliveries(name: str, people: list[Record], days: list[date], rng: Random) -> None:
    """Write the carrier's list, which has no ids, other names for its columns, and placeholders."""
    rows = []
    for person, day in zip(people, sorted(rng.choices(days, k=len(people))), strict=True):
        record = retyped(person, rng)
        phone = record.phone or rng.choice(["n/a", "0000000000"])
        rows.append([f"{day}", record.name, record.address, record.town, record.postcode, phone])
    write(name, ["delivered", "recipient", "address", "town", "postcode", "phone"], rows)


def main() -> None:
    rng = Random(0)
    people = population(rng)
    rng.shuffle(people)
    customers = {person: f"{i:04}" for i, person in enumerate(people[:80], start=1)}
    newcomers = {person: f"{i:04}" for i, person in enumerate(people[80:92], start=81)}
    holders = rng.sample(people, 80)
    accounts = {person: f"A{i}" for i, person in enumerate(holders, start=101)}
    write_records("customers.csv", ((id, with_gaps(p, rng)) for p, id in customers.items()))
    write_records("new-customers.csv", ((id, with_gaps(p, rng)) for p, id in newcomers.items()))
    write_records("accounts.csv", ((id, retyped(p, rng)) for p, id in accounts.items()))

    person_of = {id: person for person, id in [*customers.items(), *accounts.items()]}
    write_labels("labels.csv", ["customers.csv", "accounts.csv"], person_of, 30)
    same = ([id, accounts[person]] for person, id in customers.items() if person in accounts)
    write("true-matches.csv", ["left_id", "right_id"], same)

    members = sorted(people, key=lambda person: person.address)[:40]
    entries = [(person, with_gaps(person, rng)) for person in members]
    entries += [(person, retyped(person, rng)) for person in rng.choices(members, k=16)]
    rng.shuffle(entries)
    ids = [f"M{i:02}" for i in range(1, len(entries) + 1)]
    who, records = zip(*entries, strict=True)
    write_records("members.csv", zip(ids, records, strict=True))
    write_labels("member-labels.csv", ["members.csv"], dict(zip(ids, who, strict=True)), 20)

    days = [date(2024, 1, 1) + timedelta(day) for day in range(98)]
    recipients = rng.choices(people[:92], k=70)
    write_deliveries("deliveries.csv", recipients, days[:-7], rng)
    write_deliveries("new-deliveries.csv", rng.sample(people[80:], 12), days[-7:], rng)
    person_of |= {str(row): person for row, person in enumerate(recipients, start=1)}
    options = "customers.csv accounts.csv deliveries.csv --column name=recipient --ignore delivered"
    options += " --distinct customers --distinct accounts"
    write_labels("master-labels.csv", options.split(), person_of, 25)


if __name__ == "__main__":
    main()
