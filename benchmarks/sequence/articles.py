"""WikiText-2 as whole articles of numbered words."""

import re
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

END_OF_LINE, UNKNOWN = "<eos>", "<unk>"
# A title stands between blank lines. A few lines of formulae look the same, but do not.
BEFORE_TITLE = re.compile(r"^ \n(?= = [^=\n].* = \n \n)", re.MULTILINE)


class Corpus(NamedTuple):
    """Each article starts with an end of line, which is read and not predicted."""

    train: list[Tensor]
    held_out: list[Tensor]
    test: list[Tensor]
    words: int


def read_articles(path: Path) -> list[list[str]]:
    texts = BEFORE_TITLE.split(path.read_text(encoding="utf-8"))
    return [
        [word for line in ["", *text.splitlines()] for word in [*line.split(), END_OF_LINE]]
        for text in texts
        if text.strip()
    ]


def read_corpus(folder: Path, limit: int | None = None) -> Corpus:
    """Read the first `limit` articles of each file. Words unseen in training become <unk>."""
    known, test = (read_articles(folder / name)[:limit] for name in ("valid.txt", "test.txt"))
    cut = len(known) - max(1, len(known) // 10)
    vocabulary = sorted({UNKNOWN}.union(*known[:cut]))
    numbers = {word: number for number, word in enumerate(vocabulary)}

    def numbered(articles: list[list[str]]) -> list[Tensor]:
        return [torch.tensor([numbers.get(w, numbers[UNKNOWN]) for w in each]) for each in articles]

    return Corpus(numbered(known[:cut]), numbered(known[cut:]), numbered(test), len(vocabulary))
