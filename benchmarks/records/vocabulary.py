"""Invented words, drawn as unevenly as real ones are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random

from people import SYLLABLES


@dataclass(frozen=True)
class Vocabulary:
    """Words whose frequency falls as 1 / (rank + flatness)."""

    words: Sequence[str]
    cumulative: Sequence[float]

    @classmethod
    def of(cls, words: Sequence[str], flatness: int = 5) -> "Vocabulary":
        return cls(words, list(accumulate(1 / (rank + flatness) for rank in range(len(words)))))

    @classmethod
    def invented(cls, count: int, rng: Random, flatness: int = 5) -> "Vocabulary":
        return cls.of([word(rng) for _ in range(count)], flatness)

    def some(self, count: int, rng: Random) -> list[str]:
        return rng.choices(self.words, cum_weights=self.cumulative, k=count)

    def one(self, rng: Random) -> str:
        return self.some(1, rng)[0]


def word(rng: Random) -> str:
    return "".join(rng.choices(SYLLABLES, k=rng.choice([2, 2, 3]))).title()


def digits(count: int, rng: Random) -> str:
    return f"{rng.randrange(10**count):0{count}}"


def sometimes(rate: float, cell: str, rng: Random, otherwise: str = "") -> str:
    return cell if rng.random() < rate else otherwise
