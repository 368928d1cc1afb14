"""The answers to `relprior label`: single keys on a terminal, and lines from a pipe.

A key counts at once, before anyone can know that it begins a word: `undo` starts with the keys for
undo and no. So when later letters show that it did, the key is taken back.
"""

import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic

import typer

_WORDS = ("yes", "no", "skip", "undo", "quit")
ANSWERS = {spelling: word for word in _WORDS for spelling in (word, word[0])}
TAKE_BACK = ""
"""Comes in place of an answer, to say that the latest one that still stands was not meant."""

# A slow typist's next letter comes sooner than this, and most verdicts on a new pair later.
_PAUSE_SECONDS = 1.5
# The most answer keys that a word begins with, as in "sunny" and "unusual".
_LONGEST_START = 5

_END_OF_INPUT = "\x04"
# What arrow and function keys send, on Windows as two codes. F4 ends in S, and is not that letter.
_SPECIAL_KEY = re.compile(r"\x1b(\[[0-9;\[]*.|O.|.)?|\A[\x00\xe0].\Z", re.DOTALL)
# A word, whole or still being typed, or else a key. "Unsure" is no answer, but it is common, and
# knowing where it begins spares the answers before it.
_ANSWER = re.compile(r"yes|no|skip|undo|unsure|quit|(?:ye|ski?|und|unsur|qui?)$|[ynsuq]")
# These are keys so far, but they may yet become "undo" or "unsure".
_KEYS_OR_WORD = re.compile(r"un(su?)?$")


def is_keyboard() -> bool:
    """Say whether standard input is a terminal."""
    return sys.stdin is not None and sys.stdin.isatty()


@contextmanager
def typed_answers() -> Iterator[Iterator[str]]:
    """Yield what is typed, in lower case, until the input ends."""
    if sys.platform != "win32":
        # Importing Polars makes the system resume a read after Ctrl-C, so Python never sees it.
        signal.siginterrupt(signal.SIGINT, True)
    if not is_keyboard():
        yield (line.strip().lower() for line in sys.stdin or () if line.strip())
    elif sys.platform == "win32":
        yield _answers(typer.getchar)
    else:
        import termios
        import tty

        # Not typer.getchar, which echoes and discards a key pressed between two of its calls.
        terminal = sys.stdin.fileno()
        settings = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal, termios.TCSANOW)
            yield _answers(lambda: os.read(terminal, 1024).decode(errors="replace"))
        finally:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)


def _answers(read: Callable[[], str]) -> Iterator[str]:
    """Yield the answers in what `read` returns, and `TAKE_BACK` for each that a word overturns."""
    line = ""  # What was typed since the last Enter or pause.
    given: list[str] = []  # What has been yielded for it.
    for piece, after_pause in _pieces(read):
        if after_pause and _is_break(line, piece):
            line, given = "", []
        elif (settled := len(given) - _LONGEST_START) > 0:  # A slip must not cost a long run.
            line, given = line[list(_ANSWER.finditer(line))[settled].start() :], given[settled:]
        line += piece
        meant = _meanings(line)
        while given != meant[: len(given)]:
            given.pop()
            yield TAKE_BACK
        yield from meant[len(given) :]
        line, given = ("", []) if piece == "\n" else (line, meant)


def _meanings(line: str) -> list[str]:
    """Return the answers that a line consists of. If it is some other word, return its start."""
    answers = _ANSWER.findall(line)
    if stray := _stray_key(line):
        return [line[: stray.end()].strip()]
    if line.endswith("\n") and len(answers) > 1 and len(answers[-1]) == 1:  # Such as "sun".
        return [line.strip()]
    return [next(w for w in (*_WORDS, "unsure") if w.startswith(answer)) for answer in answers]


def _stray_key(line: str) -> re.Match[str] | None:
    return re.search(r"\S", _ANSWER.sub(lambda answer: " " * len(answer[0]), line))


def _is_break(line: str, piece: str) -> bool:
    """Say whether `piece` can begin something new, and does not carry on a word in `line`."""
    text = line + piece
    words = [*_ANSWER.finditer(text), *_KEYS_OR_WORD.finditer(text)]
    return not _stray_key(line) and not any(w.start() < len(line) < w.end() for w in words)


def _pieces(read: Callable[[], str]) -> Iterator[tuple[str, bool]]:
    """Yield each Enter and each run of other keys, and whether a pause came before it."""
    with suppress(EOFError):  # Ctrl-Z, on Windows.
        asked = monotonic()
        for keys in iter(read, ""):
            after_pause = monotonic() - asked > _PAUSE_SECONDS
            text = _SPECIAL_KEY.sub("", keys).lower().replace("\r", "\n")
            text, ended, _ = text.partition(_END_OF_INPUT)
            for piece in re.findall(r"\n|.+", text):
                yield piece, after_pause
            if ended:
                return
            if text:
                asked = monotonic()
