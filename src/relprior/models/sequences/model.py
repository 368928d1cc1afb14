"""`SequenceModel`, the estimator for sequences of any items."""

import os
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.models.relational_classifier import seed_of
from relprior.models.sequences import forecasting
from relprior.models.sequences.committee import MOST_NETWORKS
from relprior.models.sequences.event_columns import added_columns, events_for
from relprior.models.sequences.events import Events, Roles, training_events
from relprior.models.sequences.items import Numbering, Tokens, as_sequence, as_sequences
from relprior.models.sequences.learning import learn
from relprior.models.sequences.model_file import SequenceState, encode
from relprior.models.sequences.training import Progress
from relprior.nn.repeats.voter import LONGEST_LAG
from relprior.storage.model_file import write_model
from relprior.tables.frames import Frame, as_table, with_columns
from relprior.tables.numbers import Mark
from relprior.tables.writing import named_apart
from relprior.training.reference import require_device

Sequences = Iterable[Iterable[Hashable]]

MOST_EVENTS = 20_000_000
_WIDEST = 2048


class Expectation(NamedTuple):
    """For each position of a sequence: what the earlier items led the model to expect."""

    items: list[Hashable]
    probability: NDArray[np.float64]
    surprise: NDArray[np.float64]  # Of the item that came, in bits.


class SequenceModel(BaseEstimator):
    """A recurrent network that predicts a sequence's next item, and expects its repeats.

    Items are strings, numbers, or anything else that can be hashed. None and NaN are one item,
    the blank. If all are numbers, it also finds a motif that returns at another height. It reads
    up to 20 million items, and has weights for the 30,000 commonest. Any other is predicted once
    it has occurred in its own sequence.

    Parameters
    ----------
    repeats : bool
        False leaves the same network without the head, to see what comparing gains.
    window : int or None
        How far back a repeat is seen, up to 16,384. Time grows with it. None gives 256, and up to
        2,048 for a large vocabulary, whose logits cost more than the window does.
    hidden, networks : int or None
        The width of a network, and how many are trained and averaged. None gives three of 64
        units below 50,000 items, and otherwise one of 128.
    device : str
        Where PyTorch trains it. The fitted model runs on the CPU.
    random_state : int, RandomState or None
        Seeds the training, and the series of samples that follows it.

    Attributes
    ----------
    items_ : the items that it has weights for.
    held_out_bits_ : the mean surprise on the items that its first network stopped on.
    """

    def __init__(
        self,
        *,
        repeats: bool = True,
        window: int | None = None,
        hidden: int | None = None,
        networks: int | None = None,
        device: str = "cpu",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.repeats = repeats
        self.window = window
        self.hidden = hidden
        self.networks = networks
        self.device = device
        self.random_state = random_state

    def fit(self, sequences: Sequences, *, progress: Progress | None = None) -> Self:
        """Train on a list of sequences, until those that it holds out stop gaining.

        `progress` is called with the steps done and the steps foreseen, which may grow.
        """
        self.__dict__.pop("held_out_bits_", None)  # If this fails, no earlier fit may answer.
        sizes = self._sizes()
        require_device(self.device)
        rng = np.random.default_rng(seed_of(self.random_state))
        lists = [each for each in as_sequences(sequences) if each]
        if not 1 < (events := sum(map(len, lists))) <= MOST_EVENTS:
            raise InputError(
                f"A SequenceModel learns from 2 to {MOST_EVENTS:,} items in all, but the sequences "
                f"hold {events:,}. Give it {'more' if events < 2 else 'a sample of them'}."
            )
        learned = learn(
            lists,
            repeats=bool(self.repeats),
            **sizes,
            rng=rng,
            device=torch.device(self.device),
            progress=progress or _silent,
        )
        return self._adopt(SequenceState({}, *learned, None))

    def surprise(
        self, sequences: Sequences, *, progress: Progress | None = None
    ) -> list[NDArray[np.float64]]:
        """Return for each sequence an array: −log₂ p(item | the items before it).

        An item that neither training nor its own sequence has shown gets the share for new items.
        """
        return [each.surprise for each in self.expect(sequences, progress=progress)]

    def expect(
        self, sequences: Sequences, *, progress: Progress | None = None
    ) -> list[Expectation]:
        """Return for each sequence the expected `items`, their `probability`, and `surprise`.

        Unlike `predict`, it never expects an item that has no weights and has left the window.
        """
        numbering, tokens = self._numbered(as_sequences(sequences))
        return [
            Expectation(numbering.items(expected.tolist()), probability, surprise)
            for expected, probability, surprise in forecasting.read(
                self._committee, tokens, progress or _silent
            )
        ]

    def predict(self, prefixes: Sequences) -> list[Hashable]:
        """Return the likeliest next item of each prefix."""
        numbering, tokens = self._numbered(as_sequences(prefixes, "prefixes"))
        likeliest = [0] * len(tokens)
        for i, candidates, p in forecasting.next_items(self._committee, tokens):
            likeliest[i] = int(candidates[p.argmax()])
        return numbering.items(likeliest)

    def predict_proba(self, prefixes: Sequences) -> list[dict[Hashable, float]]:
        """Return for each prefix {next item: probability}, the likeliest first.

        What is missing from 1 is the share for new items.
        """
        numbering, tokens = self._numbered(as_sequences(prefixes, "prefixes"))
        found: list[dict[Hashable, float]] = [{}] * len(tokens)
        for i, candidates, p in forecasting.next_items(self._committee, tokens):
            order = np.argsort(-p, kind="stable")
            items = numbering.items(candidates[order].tolist())
            found[i] = dict(zip(items, p[order].tolist(), strict=True))
        return found

    def sample(
        self,
        prefix: Iterable[Hashable],
        length: int,
        random_state: int | np.random.RandomState | None = None,
    ) -> list[Hashable]:
        """Return `length` items drawn one by one to follow the prefix, which may be empty.

        The share for new items is left out, as they have no names.
        """
        length = whole_number("length", length, least=0, most=MOST_EVENTS)
        numbering, (start,) = self._numbered([as_sequence(prefix, "prefix")])
        rng = self._draws if random_state is None else np.random.default_rng(seed_of(random_state))
        tokens = np.r_[start, np.zeros(length, np.int64)]
        for at in range(len(start), len(tokens)):
            [(_, candidates, p)] = forecasting.next_items(self._committee, [tokens[:at]])
            tokens[at] = rng.choice(candidates, p=p / p.sum())
        return numbering.items(tokens[len(start) :].tolist())

    def fit_events(
        self,
        events: Frame,
        item: str,
        sequence: str | None = None,
        order: str | None = None,
        *,
        match_case: bool = False,
        decimal: Mark | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Train on a pandas or Polars frame with a row for each event, as `fit --sequence` does.

        The column `item` says what happened, `sequence` to whom, and `order` when. Without
        `sequence` the frame is one sequence, and without `order` its rows are in order.
        """
        self.__dict__.pop("held_out_bits_", None)
        table, roles = as_table(events, "The frame"), Roles(item, sequence, order)
        return self._fit_events(training_events(table, roles, bool(match_case), decimal), progress)

    def predict_events(
        self,
        events: Frame,
        *,
        item: str | None = None,
        sequence: str | None = None,
        order: str | None = None,
        plot: str | os.PathLike[str] | None = None,
        decimal: Mark | None = None,
        progress: Progress | None = None,
    ) -> Frame:
        """Return a copy of a frame with each event's `expected` item, `probability` and `surprise`.

        It reads the columns of `fit_events`, unless `item` and the others name them afresh. `plot`
        is a .png, .svg or .pdf file in which to draw surprise along the most unusual sequences.
        """
        check_is_fitted(self, "held_out_bits_")
        if item is None and (sequence is not None or order is not None):
            raise InputError("sequence and order go with item. Name that column too, or none.")
        if plot is not None:
            from relprior.models.sequences.plot import check_plot, write_plot

            check_plot(plot)
        table = as_table(events, "The frame")
        roles = None if item is None else Roles(item, sequence, order)
        found = events_for(self, table, roles, decimal)
        added = added_columns(self, found, progress)
        if plot is not None:
            write_plot(plot, found, added["surprise"].to_numpy())
        return with_columns(events, named_apart(added, table))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `relprior.load` opens."""
        check_is_fitted(self, "held_out_bits_")
        seed = int(self.random_state) if isinstance(self.random_state, int | np.integer) else None
        parameters = {"repeats": bool(self.repeats), **self._sizes(), "random_state": seed}
        state = parameters, self._numbering, self._committee, self.held_out_bits_, self.columns_
        write_model(path, encode(SequenceState(*state)))

    @classmethod
    def _from_state(cls, state: SequenceState) -> Self:
        return cls(**state.parameters)._adopt(state)

    def _sizes(self) -> dict[str, int | None]:
        limits = {"window": LONGEST_LAG, "hidden": _WIDEST, "networks": MOST_NETWORKS}
        return {
            name: None
            if (size := getattr(self, name)) is None
            else whole_number(name, size, most=most)
            for name, most in limits.items()
        }

    def _fit_events(self, events: Events, progress: Progress | None) -> Self:
        self.fit(events.sequences(), progress=progress).columns_ = events.layout.describe()
        return self

    def _adopt(self, state: SequenceState) -> Self:
        self._numbering, self._committee = state.numbering, state.committee
        self._draws = np.random.default_rng(seed_of(self.random_state))
        self.items_ = state.numbering.items(state.committee.known.tolist())
        self.columns_: dict[str, Any] | None = state.columns
        self.held_out_bits_ = state.held_out_bits
        return self

    def _numbered(self, sequences: list[list[Hashable]]) -> tuple[Numbering, list[Tokens]]:
        check_is_fitted(self, "held_out_bits_")
        numbering = self._numbering.copy()
        return numbering, [numbering.tokens(each) for each in sequences]


def _silent(done: int, total: int) -> None:
    pass
