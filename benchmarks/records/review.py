"""How long the review page's server takes to answer, on a generated table of people.

Each round does what a quick user would, so the matcher is learning in the background throughout.
An action's time includes fetching the screen that follows it.

    python benchmarks/records/review.py
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np
from people import one_table

import relprior as rp

RECORDS_OF_A_PERSON = 4


def timings(url: str, people: list[int], rounds: int) -> dict[str, list[float]]:
    """Return the seconds that each action took in each round. Answers are true."""
    seconds, rng, opener = defaultdict(list), Random(0), build_opener(ProxyHandler({}))

    def get(what: str, **query: object) -> dict:
        return json.load(opener.open(f"{url}api/{what}?{urlencode(query)}"))

    def post(what: str, **body: object) -> dict:
        return json.load(opener.open(f"{url}api/{what}", json.dumps(body).encode()))

    @contextmanager
    def timed(action: str) -> Iterator[None]:
        time.sleep(0.2)
        start = time.perf_counter()
        yield
        seconds[action].append(time.perf_counter() - start)

    pair = get("question")["pair"]
    for _ in range(rounds):
        left, right = (each["record"] for each in pair["records"])
        with timed("answer, and the next pair"):
            answer = "yes" if people[left] == people[right] else "no"
            post("answer", left=left, right=right, answer=answer)
            pair = get("question")["pair"]
        with timed("a page of entities"):
            entities = get("entities", page=rng.randrange(40))["entities"]
        with timed("search"):
            get("entities", search=entities[0]["title"])
        with timed("an entity"):
            entity = get("entity", record=max(entities, key=lambda each: each["size"])["record"])
        record, partner = (entity["members"][0][key] for key in ("record", "partner"))
        with timed("a pair, explained"):
            get("pair", left=record, right=partner)
        with timed("take out"):
            last = post("take-out", record=record)["last"]
            get("entity", record=partner)
        with timed("undo"):
            post("undo", number=last["number"])
            get("entity", record=partner)
        with timed("join"):
            last = post("join", left=entities[0]["record"], right=entities[-1]["record"])["last"]
            get("entity", record=entities[0]["record"])
        post("undo", number=last["number"])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    table, people = one_table(options.records // RECORDS_OF_A_PERSON, Random(0))
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, rp.review(table, Path(folder, "l.csv")) as page:
        print(f"{len(table):,} records, ready in {time.perf_counter() - start:.0f} s\n")
        print("| action | median, ms | slowest, ms |\n|---|---|---|")
        for action, seconds in timings(page.url, people, options.rounds).items():
            print(f"| {action} | {1000 * np.median(seconds):.0f} | {1000 * max(seconds):.0f} |")


if __name__ == "__main__":
    main()
