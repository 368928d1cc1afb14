"""Make up `sessions.csv` and `new-sessions.csv`: logs of people who work on documents.

A session signs in, works on one or two documents, and signs out. It selects a document by its id
to open it, and the same one again to close it. No id of the new log is in the old one, and four of
its events are odd.
"""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

# For a session of the new log: the event to replace, and what takes its place.
ODDITIES = {
    3: ("sign out", "export all"),  # An action that was never seen.
    9: ("check password", "edit"),  # A common action in the wrong place.
    14: ("save", "sign in"),
}
WRONG_DOCUMENT = 20  # This session closes a document that it never opened.


def session(rng: np.random.Generator, documents: list[str]) -> list[str]:
    events = ["sign in", "check password"]
    for document in documents:
        events += ["search"] * rng.integers(1, 3) + ["select", document, "open"]
        events += ["edit"] * rng.integers(1, 4) + ["save", "select", document, "close"]
    return [*events, "sign out"]


def write(name: str, day: datetime, first: int, count: int, *, odd: bool) -> None:
    rng, rows = np.random.default_rng(first), []
    for i in range(count):
        number = first + i
        events = session(rng, [f"doc-{2 * number + j}" for j in range(rng.integers(1, 3))])
        if odd and i in ODDITIES:
            usual, planted = ODDITIES[i]
            events[events.index(usual)] = planted
        if odd and i == WRONG_DOCUMENT:
            events[-3] = "doc-9999"
        seconds = 90 * i + np.cumsum(rng.integers(2, 60, len(events)))
        times = [day + timedelta(seconds=int(second)) for second in seconds]
        rows += zip(times, [f"s{number}"] * len(events), events, strict=True)
    with Path(__file__).with_name(name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([("time", "session", "event"), *sorted(rows)])


def main() -> None:
    write("sessions.csv", datetime(2025, 3, 3, 9), 1000, 120, odd=False)
    write("new-sessions.csv", datetime(2025, 3, 4, 9), 2000, 25, odd=True)


if __name__ == "__main__":
    main()
