"""CPU time and peak memory against the length of one sequence.

The head alone makes a forward and a backward pass, for 200 items and 128 units. `SequenceModel` is
fitted to a generated log, and gives the surprise of another as long. Each figure is from a process
of its own, and its memory is the peak above that after the imports and a tiny warm-up. Linux only.
"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

import relprior as rp
from sequence.generated import log, zipf
from sequence.results import Results

ITEMS, HIDDEN, WARM_UP = 200, 128, 50


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--lengths", nargs="*", type=int, default=[1000, 10_000], help="the head's")
    parser.add_argument("--events", nargs="*", type=int, default=[1000, 10_000, 1_000_000])


def head_pass(length: int, seed: int, path: Path) -> Callable[[], object]:
    torch.manual_seed(seed)
    head = rp.nn.Repeats(HIDDEN)
    tokens = torch.tensor(zipf(np.random.default_rng(seed), ITEMS, (1, length + 1)))
    logits, states = (torch.randn(1, length, n, requires_grad=True) for n in (ITEMS, HIDDEN))

    def work() -> None:
        joined = head(logits, tokens[:, :-1], states)
        torch.nn.functional.cross_entropy(joined[0], tokens[0, 1:]).backward()

    return work


def fitting(length: int, seed: int, path: Path) -> Callable[[], object]:
    events = log(np.random.default_rng([seed, 0]), length)
    return lambda: rp.SequenceModel(random_state=seed).fit([events]).save(path)


def surprise(length: int, seed: int, path: Path) -> Callable[[], object]:
    model, events = rp.load(path), log(np.random.default_rng([seed, 1]), length)
    return lambda: model.surprise([events])


def megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def measure(prepare: Callable, length: int, seed: int, path: Path) -> tuple[float, float]:
    """Return the CPU seconds of a job, and the megabytes by which it raised the process's size."""
    prepare(WARM_UP, seed, path)()
    work = prepare(length, seed, path)
    size, start = megabytes("VmRSS"), time.process_time()
    work()
    return time.process_time() - start, megabytes("VmHWM") - size


def run(options: Namespace) -> None:
    results = Results("one sequence", digits=2)
    jobs = [("the head", head_pass, length) for length in options.lengths]
    for length in options.events:
        jobs += [("fit", fitting, length), ("surprise", surprise, length)]
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model.safetensors"
        for seed in range(options.seeds):
            for name, prepare, length in jobs:
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    seconds, peak = process.submit(measure, prepare, length, seed, path).result()
                row = f"{name}, {length:,}"
                results.add(row, "seconds", seed, seconds)
                results.add(row, "µs an item", seed, 1e6 * seconds / length)
                results.add(row, "peak MB", seed, peak)
    results.print_table()
