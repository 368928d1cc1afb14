"""A second opinion: `verify` against Marabou, on the queries that `vnnlib=` writes.

Marabou takes a query's cases in order, until one is sat or its time is up. Each of its points is
run through the model. Times are CPU times: all of `verify`, reading the rule and the model too,
against Marabou's `solve` alone.

    pip install maraboupy
    OMP_NUM_THREADS=1 python benchmarks/marabou.py
"""

import csv
import itertools
import multiprocessing
import os
import signal
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from maraboupy import Marabou, MarabouCore

import relprior as rp
from relprior.models.subjects import Asked
from relprior.models.verification import subject_of
from relprior.models.vnnlib.row import Row
from relprior.proof.domain.span import nearest

LIMIT = 2.0
"""Marabou's CPU seconds for each query. `verify` has more, and all that it takes is counted."""
REPEATS = 3
INVOICES = Path(__file__).parents[1] / "examples/invoices.csv"


def pair_rules(n):
    """Return three rules that hold of equality, then three that do not."""
    same = [f"x{i} == x{n + i}" for i in range(n)]
    return [
        (" and ".join(same), "same", True),
        (f"x0 != x{n}", "other", False),
        (f"x0 + x1 > x{n} + x{n + 1}", "other", False),
        (" and ".join(same[1:]), "same", False),
        (f"x0 != x{n}", "other", True),
        ("x0 > x1", "other", False),
    ]


def pairs(n, values, **settings):
    """Return a classifier of equality, fitted to equal pairs, near misses and random pairs."""
    rng = np.random.default_rng(0)
    u = rng.choice(values, (600, n))
    v = u.copy()
    v[range(300), rng.integers(n, size=300)] = rng.choice(values, 300)
    v[:100] = rng.choice(values, (100, n))
    y = np.where((u == v).all(axis=1), "same", "other")
    return rp.RelationalClassifier(random_state=0, **settings).fit(np.hstack([u, v]), y)


def queries():
    """Yield the name of a model, the model, and a claim's `when`, `then` and `exactly`."""
    bits, digits, cents = [0, 1], range(10), np.arange(10_000) / 100
    for name, n, values, settings in [
        ("bits, n = 4", 4, bits, {}),
        ("bits, n = 10", 10, bits, {}),
        ("bits, n = 30", 30, bits, {}),
        ("bits, n = 4, standard", 4, bits, {"method": "standard"}),
        ("bits, n = 4, mid-fusion", 4, bits, {"method": "mid-fusion"}),
        ("digits, n = 3", 3, digits, {}),
        ("cents, n = 2", 2, cents, {}),
    ]:
        model = pairs(n, values, **settings)
        yield from ((name, model, rule) for rule in pair_rules(n))

    X = np.array(list(itertools.product(range(1, 4), range(1, 4), range(1, 3), range(1, 5))) * 8)
    model = rp.TableClassifier(random_state=0).fit(X, (X[:, 0] == X[:, 1]) | (X[:, 3] == 1))
    for rule in [
        ("x0 == x1 or x3 == 1", True, True),
        ("x0 == x1", True, False),
        ("x0 < x1 and x3 > 1", False, False),
        ("x0 == x1", True, True),
        ("x0 != x1", False, False),
        ("x3 <= 2", True, False),
    ]:
        yield "table, like MONK 1", model, rule

    rows = pl.read_csv(INVOICES)
    model = rp.TableClassifier(random_state=0).fit(rows.drop("status"), rows["status"])
    flags = ["paid != quoted", "delivered > promised", "billing_country != shipping_country"]
    for rule in [
        (" or ".join(flags), "flagged", True),
        (flags[0], "flagged", False),
        ("delivered - promised >= 3", "flagged", False),
        (" or ".join(flags[:2]), "flagged", True),
        ("paid >= quoted", "flagged", False),
        ("paid == quoted and delivered <= promised", "ok", False),
    ]:
        yield "table, invoices", model, rule


def solve(folder, pipe):
    """Send Marabou's answer, its point and its time. A timer ends this process at the limit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    instances = list(csv.reader((folder / "instances.csv").read_text().splitlines()))
    network, seconds = Marabou.read_onnx(str(folder / instances[0][0])), 0
    for _, case, _ in instances:
        query, options = network.getInputQuery(), Marabou.createOptions(verbosity=0)
        MarabouCore.loadProperty(query, str(folder / case))
        signal.setitimer(signal.ITIMER_PROF, max(LIMIT - seconds, 1e-3))
        start = time.thread_time()
        answer, values, _ = MarabouCore.solve(query, options, "")
        seconds += time.thread_time() - start
        signal.setitimer(signal.ITIMER_PROF, 0)
        if answer != "unsat":
            break
    point = [values[i] for i in network.inputVars[0].ravel()] if answer == "sat" else None
    pipe.send((answer, point, seconds))


def marabou(folder):
    """Return Marabou's answer, its point and its time, from a process of its own."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=solve, args=(folder, theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        process.join()
        return "timeout" if process.exitcode == -signal.SIGPROF else "crash", None, LIMIT
    finally:
        process.join()


def judged(point, model, rule):
    """Say whether a point, moved to the nearest row of the domain, is a counterexample."""
    subject, claim = subject_of(model, Asked(*rule, None))
    spans, point = claim.domain.spans, np.array(point)
    x, flags = np.split(point, [len(spans)])
    V = np.array([[nearest(a, s.step) if s.step else a] for a, s in zip(x, spans, strict=True)])
    is_off = any(
        s.step and abs(a - b) > s.step / 100 for a, (b,), s in zip(x, V, spans, strict=True)
    )
    V[np.array(Row(claim.domain).flagged, int)[flags > 0.5]] = np.nan
    V[[span.values == () for span in spans]] = np.nan
    if (claim.domain.contains(V) & claim.broken_by(V, subject.answers(V)))[0]:
        return "sat"
    return "sat, off the grid" if is_off else "sat, but no mistake"


def compared(model, rule):
    """Return our verdict, Marabou's answer, and the two times."""
    claim = dict(zip(("when", "then", "exactly"), rule, strict=True), timeout=5 * LIMIT)
    with tempfile.TemporaryDirectory() as folder:
        status = rp.verify(model, **claim, vnnlib=folder).status
        answer, point, theirs = marabou(Path(folder))
    times = []
    while len(times) < REPEATS and sum(times) < LIMIT / 10:
        start = time.thread_time()
        rp.verify(model, **claim)
        times.append(time.thread_time() - start)
    return status, judged(point, model, rule) if point else answer, statistics.median(times), theirs


def main() -> None:
    print("| model | rule | `verify` | Marabou | `verify`, ms | Marabou, ms |\n" + "|---" * 6 + "|")
    results = []
    for name, model, rule in queries():
        results.append(compared(model, rule))
        status, answer, ours, theirs = results[-1]
        text = f"{rule[0][:40]} → {rule[1]}{', exactly' if rule[2] else ''}"
        cells = name, text, status, answer, f"{1000 * ours:,.1f}", f"{1000 * theirs:,.1f}"
        print("| " + " | ".join(cells) + " |", flush=True)

    print("\n| `verify` | Marabou | queries | `verify`, s | Marabou, s | median ratio |")
    print("|---" * 6 + "|")
    counts = Counter(result[:2] for result in results)
    for answers in [*sorted(counts), ("all", "all")]:
        ours, theirs = np.array([r[2:] for r in results if answers in (r[:2], ("all", "all"))]).T
        cells = *answers, str(len(ours)), f"{ours.sum():.2f}", f"{theirs.sum():.2f}"
        print("| " + " | ".join(cells) + f" | {np.median(theirs / ours):.1f} |")
    print(f"\nDisagreements: {counts['proved', 'sat'] + counts['refuted', 'unsat']}")


if __name__ == "__main__":
    main()
