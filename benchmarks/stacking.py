"""Stacked PyTorch against the reference trainer and the engine: microseconds a step and network.

Each trains one epoch of ERBP L2 with Adam at batch size 1, setting up included, on one thread.
The figure is the best of three. Only the stack goes to the device.

    python benchmarks/stacking.py [DEVICE]
"""

import sys
import timeit
from functools import partial

import torch

import relprior as rp
from relprior.training.settings import Settings
from relprior.training.trainers import Job, train, train_many

SHAPES = [(10, 30), (30, 60)]
STACKS = [1, 16, 128]
ROWS = 200


def jobs(n: int, hidden: int, count: int) -> list[Job]:
    shape = {"relation": rp.equality(n), "method": "erbp-l2", "hidden": hidden, "epochs": 1}
    return [
        Job(Settings(**shape, seed=seed), *rp.tasks.equality(n, train_size=ROWS, seed=seed)[:2])
        for seed in range(count)
    ]


def microseconds(run, networks: int) -> float:
    return 1e6 * min(timeit.repeat(run, number=1, repeat=3)) / (networks * ROWS)


def main(device: str = "cpu") -> None:
    torch.set_num_threads(1)
    print("| n | width | trainer | µs | times the reference's speed |\n|---|---|---|---|---|")
    for n, hidden in SHAPES:
        many = jobs(n, hidden, max(STACKS))
        times = {"reference": microseconds(partial(train, *many[0][:3], backend="torch"), 1)}
        for count in STACKS:
            stack = partial(train_many, many[:count], backend="torch", device=device)
            times[f"stack of {count}"] = microseconds(stack, count)
        times["engine"] = microseconds(partial(train_many, many), len(many))
        for name, time in times.items():
            print(f"| {n} | {hidden} | {name} | {time:.1f} | {times['reference'] / time:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
