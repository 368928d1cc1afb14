"""Microseconds for one step of one network: the engine beside JAX and PyTorch.

    python benchmarks/engine/run.py [--n 10 30 100] [--short]

Needs jax, and Linux. All run in one process, on one core, and take turns. Each peer is
timed at its best number of networks at once, after it has compiled, and the fastest
of its rounds counts.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
# The last flag compiles a whole loop into one function, which more than halves one network's time.
os.environ["XLA_FLAGS"] = (
    "--xla_cpu_prefer_vector_width=512 --xla_cpu_enable_fast_math=true "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
)
CACHE = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = CACHE.name

import in_engine  # noqa: E402
import in_jax  # noqa: E402
from job import Job, Trainer  # noqa: E402

ROUNDS = 5
SECONDS = 0.15
CHECKED_NETWORKS, CHECKED_EPOCHS = 4, 3

Form = tuple[Callable[[Job], Trainer], int]
"""A way to do the job, and its number of networks at once."""

FORMS: dict[str, Sequence[Form]] = {
    "engine": [(in_engine.engine, 1)],
    "JAX": [
        *((partial(in_jax.trainer, axis=0), count) for count in (1, 4, 16, 64)),
        (partial(in_jax.trainer, axis=-1), 32),
    ],
    "floor": [(in_engine.floor, 1)],
}


def torch_forms() -> dict[str, Sequence[Form]]:
    import in_torch

    return {
        "stacked": [(in_torch.stacked, count) for count in (4, 16, 64, 256)],
        "eager": [(in_torch.eager, 1)],
    }


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def fastest(forms: Sequence[Form], cell: Job) -> tuple[Callable[[Job], Trainer], Job]:
    """Return the best form, and a job that keeps it busy for about SECONDS."""
    tried = []
    for make, count in forms:
        job = replace(cell, count=count)
        if count > 16 and cell.n > 30:  # Such a stack is far past the cache, and slow to time.
            continue
        run = make(job)
        run()
        taken = min(seconds(run) for _ in range(2))
        tried.append((taken / job.steps, make, replace(job, epochs=round(SECONDS / taken) or 1)))
    return min(tried, key=lambda each: each[0])[1:]


def measure(cell: Job, peers: dict[str, Sequence[Form]]) -> list[str]:
    best = {name: fastest(forms, cell) for name, forms in (FORMS | peers).items()}
    runs = {name: make(job) for name, (make, job) in best.items()}
    rounds = [{name: seconds(run) for name, run in runs.items()} for _ in range(ROUNDS + 1)]
    step = {name: 1e6 * min(r[name] for r in rounds) / job.steps for name, (_, job) in best.items()}

    check = replace(cell, count=CHECKED_NETWORKS, epochs=CHECKED_EPOCHS)
    scores = [check.accuracy(make(check)()) for name, (make, _) in best.items() if name != "floor"]
    return [
        f"{step['engine']:.3g}",
        *(f"{step[name]:.3g} ({best[name][1].count})" for name in ("JAX", *peers)),
        f"**{step['JAX'] / step['engine']:.1f}**",
        f"{step['engine'] / step['floor']:.1f}",
        f"{min(scores):.1f}–{max(scores):.1f}",
    ]


def compile_seconds(make: Callable[[Job], Trainer]) -> float:
    run = make(Job(10, "adam", "l2"))
    return seconds(run) - seconds(run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, nargs="+", default=[10, 30, 100])
    parser.add_argument("--short", action="store_true", help="leave PyTorch out")
    given = parser.parse_args()
    peers = {} if given.short else torch_forms()
    ours, theirs = (compile_seconds(FORMS[name][0][0]) for name in ("engine", "JAX"))
    print(f"Compiling: the engine {ours:.1f} s, once; JAX {theirs:.1f} s, for each shape.\n")
    titles = ["optimiser", "n", "prior", "engine", "JAX", *peers]
    titles += ["JAX / engine", "engine / floor", "accuracy"]
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for n, optimizer, norm in product(given.n, ("sgd", "adam"), ("l1", "l2")):
        cells = [optimizer, str(n), norm.upper(), *measure(Job(n, optimizer, norm), peers)]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
