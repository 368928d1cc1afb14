"""Invented papers, as a library lists them and as other papers cite them."""

from dataclasses import dataclass, replace
from random import Random

from people import mistyped
from vocabulary import Vocabulary, sometimes

LINKS = ("for", "of", "in", "with", "and", "on the", "using")
COLUMNS = ("Editorial", "Book Reviews", "Letter from the Chair")


@dataclass(frozen=True)
class Paper:
    title: str
    authors: list[str]
    venue: str
    year: int


def papers(count: int, rng: Random) -> list[Paper]:
    """Return groups' papers. Some appear again in a journal, and a column's title recurs."""
    words, names = Vocabulary.invented(3000, rng, 3), Vocabulary.invented(3000, rng, 20)
    conferences, journals = (
        [f"{start} {' '.join(words.some(2, rng))}" for _ in range(5)]
        for start in ("International Conference on", "Journal of")
    )
    found: list[Paper] = []
    while len(found) < count:
        group, topic = [" ".join(names.some(2, rng)) for _ in range(6)], words.some(4, rng)
        for year in rng.sample(range(1995, 2015), rng.randint(1, 5)):
            terms = rng.sample(topic, 2) + words.some(rng.randint(1, 6), rng)
            rng.shuffle(terms)
            terms.insert(rng.randrange(1, len(terms)), rng.choice(LINKS))
            title, authors = " ".join(terms), rng.sample(group, rng.randint(1, 5))
            paper = Paper(title, authors, rng.choice(conferences + journals[:2]), year)
            if rng.random() < 0.03:
                paper = Paper(rng.choice(COLUMNS), group[:1], journals[0], year)
            elif paper.venue in conferences and rng.random() < 0.1:
                longer = f"{title} {sometimes(0.5, words.one(rng), rng)}".strip()
                later = year + rng.randint(1, 3)
                found.append(replace(paper, title=longer, venue=rng.choice(journals), year=later))
            found.append(paper)
    return found[:count]


def listed(paper: Paper, rng: Random) -> dict[str, str]:
    return {
        "title": paper.title,
        "authors": ", ".join(paper.authors),
        "venue": _acronym(paper.venue),
        "year": str(paper.year),
    }


def cited(paper: Paper, rng: Random) -> dict[str, str]:
    """Return a reference as a program read it from a page: cut short, with parts astray."""
    form = rng.choice(["{0} {1}", "{0[0]} {1}", "{0[0]} {1}", "{1}, {0[0]}."])
    authors = [form.format(*author.split()) for author in paper.authors]
    if len(authors) > 2 and rng.random() < 0.25:
        authors = [*authors[: rng.randint(1, 2)], "et al."]
    short = " ".join(word[:4] + "." for word in paper.venue.split() if word.istitle())
    title = sometimes(0.1, " ".join(paper.title.split()[:-2]), rng, paper.title) or paper.title
    row = {
        "title": mistyped(title.capitalize(), rng, 0.25),
        "authors": sometimes(0.93, mistyped(", ".join(authors), rng), rng),
        "venue": rng.choice([paper.venue, short, f"Proc. {_acronym(paper.venue)}", ""]),
        "year": sometimes(0.6, str(paper.year + rng.choices([0, 1, -1], [18, 1, 1])[0]), rng),
    }
    if rng.random() < 0.12:
        strayed = rng.choice(["authors", "venue", "year"])
        row |= {"title": f"{row['title']}. {row[strayed]}", strayed: ""}
    return row


def _acronym(venue: str) -> str:
    return "".join(filter(str.isupper, venue))
