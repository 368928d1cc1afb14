"""Bits for each note's pitch, on a random fifth of the tunes of each Essen file."""

from argparse import ArgumentParser, Namespace

import numpy as np

import relprior as rp
from sequence.results import Results
from sequence.tunes import add_tune_options, split_tunes
from sequence.viewpoints import ppm_bits

FILES = ["kinder0", "ballad30", "han1", "boehme20", "altdeu10"]
COLUMNS = {
    "ppm": "PPM, pitch",
    "viewpoints": "PPM, pitch and interval",
    "plain": "without the head, tuned",
    "head": "SequenceModel",
}


def add_options(parser: ArgumentParser) -> None:
    add_tune_options(parser, FILES)
    parser.add_argument("--only", nargs="+", choices=COLUMNS, default=list(COLUMNS))
    parser.add_argument(
        "--hidden", nargs="+", type=int, default=[64, 128, 256], help="the plain network's grid"
    )


def measure(method: str, train: list, test: list, grid: list[int], seed: int) -> tuple[float, str]:
    """Return the bits a test note, and a note on what was chosen."""
    if method in ("ppm", "viewpoints"):
        return ppm_bits(train, test, ["pitch"] if method == "ppm" else ["pitch", "interval"]), ""
    candidates = [{"repeats": False, "hidden": h} for h in grid] if method == "plain" else [{}]
    fits = [(rp.SequenceModel(random_state=seed, **each).fit(train), each) for each in candidates]
    model, chosen = min(fits, key=lambda fit: fit[0].held_out_bits_)
    bits = np.concatenate(model.surprise(test)).mean()
    return float(bits), f"({model.held_out_bits_:.3f} held out) {chosen or ''}"


def run(options: Namespace) -> None:
    results = Results("bits a note")
    for seed in range(options.seeds):
        for name in options.files:
            train, test = split_tunes(name, options.cache, seed)
            for method in options.only:
                bits, note = measure(method, train, test, options.hidden, seed)
                results.add(name, COLUMNS[method], seed, bits, note)
    results.print_table(mean_row=True)
