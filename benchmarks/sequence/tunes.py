"""The Essen folk songs (Helmut Schaffrath), from the corpus that comes with `music21`."""

import json
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

NOTES, TEST_SHARE = 160, 0.2


def add_tune_options(parser: ArgumentParser, files: list[str]) -> None:
    parser.add_argument("--files", nargs="+", default=files, help="names in essenFolksong")
    parser.add_argument("--cache", type=Path, default=Path("build/essen"), help="parsed files")


def parsed(name: str) -> list[list[int]]:
    import music21  # Slow to load, and not needed once the cache is full.

    opus = music21.converter.parse(music21.corpus.getWork(f"essenFolksong/{name}.abc"))
    return [[note.pitch.midi for note in score.flatten().notes] for score in opus.scores]


def split_tunes(name: str, cache: Path, seed: int) -> tuple[list[list[int]], list[list[int]]]:
    """Return the training and the test tunes of a file, shuffled: the MIDI pitch of each note."""
    path = cache / f"{name}.json"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(parsed(name)))
    tunes = [tune[:NOTES] for tune in json.loads(path.read_text()) if tune]
    tunes = [tunes[i] for i in np.random.default_rng(seed).permutation(len(tunes))]
    cut = round(TEST_SHARE * len(tunes))
    return tunes[cut:], tunes[:cut]
