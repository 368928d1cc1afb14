"""What each screen of the page shows, as plain values for JSON."""

from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relprior.records.labels.sample import unasked
from relprior.records.review.differences import marked
from relprior.records.review.live.desk import Desk, State
from relprior.records.review.live.downloads import Downloads
from relprior.records.review.live.opinion import opinion
from relprior.records.review.live.snapshot import Outcome
from relprior.records.review.live.texts import Texts
from relprior.records.tables import Pairs, pair_keys

PAGE, NEIGHBOURS = 25, 5
IN_A_PAIR, IN_A_LIST = 400, 120
"""Characters of a cell that are shown."""

Screen = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Screens:
    """A record is given by its number, and an entity by any of its records."""

    desk: Desk
    texts: Texts
    downloads: Downloads

    def status(self) -> Screen:
        version, outcome, _, last = self.desk.state()
        tables, failure = self.desk.file.tables, self.desk.learner.failure
        pair = last and last.pair and {"left": last.pair[0], "right": last.pair[1]}
        return {
            "version": version,
            "counts": {
                "entities": len(outcome.sizes),
                "matches": outcome.matches,
                "doubtful": outcome.doubtful,
                "labels": len(outcome.labels.match),
            },
            "learning": not (failure or outcome.snapshot.is_of(outcome.labels)),
            "problem": failure,
            "last": last and {"number": last.number, "text": last.text, "pair": pair},
            "file": str(self.desk.file.path),
            "tables": [{"name": side.name, "records": len(side.table)} for side in tables.sides],
            "downloads": self.downloads.offered,
        }

    def question(self, shown: tuple[int, int] | None, sample: bool) -> Screen:
        """Return the `sample`'s next pair, or else the one `shown` if it is open, or the best."""
        state = self.desk.state()
        outcome = state.outcome
        waiting = unasked(state.sample, outcome.asked)
        pair: tuple[int, ...] | None
        if sample and len(waiting):
            pair = tuple(waiting[0].tolist())
        elif shown and not _is_among(shown, outcome.asked):
            pair = shown
        else:
            best = outcome.snapshot.pool.choose(outcome.labels, outcome.asked)
            pair = best and (best.left, best.right)
        return {
            "pair": pair and self._pair(state, *pair),
            "sample": {"size": len(state.sample), "answered": len(state.sample) - len(waiting)},
        }

    def pair(self, left: int, right: int) -> Screen:
        return self._pair(self.desk.state(), left, right)

    def entities(self, search: str, page: int, besides: int | None) -> Screen:
        """Return a page of the entities in which a record has all the words of `search`."""
        outcome = self.desk.state().outcome
        found = np.zeros(len(outcome.sizes), bool)
        found[outcome.entities[self.texts.search(search)]] = True
        if besides is not None:
            found[outcome.entities[besides]] = False
        shown, paging = _page(outcome.order[found[outcome.order]], page)
        groups = (np.flatnonzero(outcome.entities == entity) for entity in shown)
        return paging | {"entities": [self._summary(outcome, members) for members in groups]}

    def entity(self, record: int, page: int) -> Screen:
        """Return a page of an entity's records, with what is unusual in them marked."""
        outcome, texts = self.desk.state().outcome, self.texts
        members = outcome.members(record)
        shown, paging = _page(members, page)
        columns = zip(texts.names, zip(*map(texts.cells, shown), strict=True), strict=True)
        filled = [(name, cells) for name, cells in columns if any(cells)]
        usual = [Counter(filter(None, cells)).most_common(1)[0][0] for _, cells in filled]

        def member(row: int, record: int) -> Screen:
            cells = zip((cells[row] for _, cells in filled), usual, strict=True)
            return texts.name(record) | {
                "cells": [marked(cell, other, IN_A_LIST) for cell, other in cells],
                "partner": self._partner(record, members),
            }

        pairs, probability = (each[:NEIGHBOURS].tolist() for each in outcome.neighbours(record))
        near = [
            self._summary(outcome, outcome.members(pair[1])) | {"pair": pair, "probability": chance}
            for pair, chance in zip(pairs, probability, strict=True)
        ]
        return {
            **paging,
            **self._summary(outcome, members),
            "columns": [name for name, _ in filled],
            "members": [member(*each) for each in enumerate(shown.tolist())],
            "near": near,
        }

    def _pair(self, state: State, left: int, right: int) -> Screen:
        outcome, texts, pair = state.outcome, self.texts, np.array([[left, right]])
        equal = outcome.snapshot.scores.equal(pair)[0, texts.fields].tolist()
        columns = zip_longest(texts.names, texts.cells(left), texts.cells(right), equal)
        asked = _is_among((left, right), outcome.asked)
        # The matcher's opinion would sway the answers that are to measure it.
        blind = not asked and _is_among((left, right), state.sample)
        return {
            "records": [texts.name(left), texts.name(right)],
            "rows": [_row(name, a, b, same) for name, a, b, same in columns if a or b],
            "answer": ("no", "yes", "skip")[outcome.labels.of(pair)[0]] if asked else None,
            "answerable": self.desk.is_answerable(left, right),
            "opinion": None if blind else opinion(outcome, texts, left, right),
        }

    def _summary(self, outcome: Outcome, members: NDArray[np.intp]) -> Screen:
        record = self.texts.fullest(members)
        doubt = float(outcome.doubt[outcome.entities[record]])
        return {"record": record, "size": len(members), "doubt": doubt} | self.texts.summary(record)

    def _partner(self, record: int, members: NDArray[np.intp]) -> int | None:
        """Return the member to compare a record with: the fullest that it can be labelled with."""
        tables = self.desk.file.tables
        others = (
            members != record if tables.single else tables.turns[members] != tables.turns[record]
        )
        return self.texts.fullest(members[others]) if others.any() else None


def _row(name: str, a: str, b: str, equal: bool | None) -> Screen:
    """Return two cells with their differences marked. `equal` is None if they are not compared."""
    differ = bool(a and b and equal is False and a != b)
    left, right = marked(a, b if differ else a, IN_A_PAIR), marked(b, a if differ else b, IN_A_PAIR)
    if differ:
        state = "differs" if any(piece.differs for piece in left + right) else "alike"
    else:
        state = "unused" if equal is None else "same" if a and b else "unknown"
    return {"name": name, "state": state, "left": left, "right": right}


def _page(items: NDArray[np.intp], page: int) -> tuple[NDArray[np.intp], dict[str, int]]:
    """Return a page of items, or the last if there are fewer, and where it stands."""
    pages = max(1, -(-len(items) // PAGE))
    page = min(page, pages - 1)
    return items[page * PAGE :][:PAGE], {"total": len(items), "page": page, "pages": pages}


def _is_among(pair: tuple[int, int], pairs: Pairs) -> bool:
    return bool((pair_keys(pairs) == pair_keys(np.array([pair]))).any())
