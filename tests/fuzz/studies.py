"""Damaged study files, read as far as the list of work."""

import json

from mutations import damaged_bytes, damaged_text, odd_value

from relprior.prior.methods import METHODS
from relprior.study.reading import read_study
from relprior.study.work import schedule
from relprior.tasks.catalogue import TASKS

RELATIONS = ["equality", "reversal(3)", "slots(2, 3)", "permutation([2, 0, 1])", "slots"]
VALUES = {
    "task": list(TASKS),
    "n": [1, 2, 3, 4, 10, 64],
    "relation": [*RELATIONS, "compare([0, 1], [4, 5], 6) + equality"],
    "method": list(METHODS),
    "hidden": [1, 2, 30],
    "depth": [1, 2, 64],
    "strength": [0, 1, "auto"],
    "optimizer": ["sgd", "adam"],
    "lr": [0.01],
    "batch_size": [1, 32],
    "near_miss_share": [0, 0.5, 1],
    "train_size": [2, 3, 100, 0.001, 0.999],
    "noise": [0, 0.1],
    "epochs": [1, 20],
    "seeds": [1, 2],
    "verify": [True, 2],
    "teach": [1, 3],
}


def make(rng, path):
    def line(key):
        values = [rng.choice(VALUES[key]) for _ in range(rng.choice([1, 1, 2]))]
        value = odd_value(rng) if rng.random() < 0.15 else rng.choice([values[0], values])
        spelled = json.dumps(value).replace("Infinity", "inf").replace("NaN", "nan")
        return f"{key} = {spelled.replace(': ', ' = ')}\n"

    text = "".join(map(line, dict.fromkeys(["task", "n", *rng.sample(list(VALUES), 3)])))
    if rng.random() < 0.3:
        text += "[[grid]]\n" + line(rng.choice(list(VALUES)))
    if rng.random() < 0.3:
        text = damaged_text(rng, text)
    data = text.encode(rng.choice(["utf-8"] * 8 + ["utf-16"]))
    path.write_bytes(damaged_bytes(rng, data) if rng.random() < 0.05 else data)


def use(path):
    schedule(read_study(path))
