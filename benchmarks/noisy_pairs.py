"""Accuracy on pairs from classes that training did not see, beside a threshold on their distance.

Digits are scikit-learn's: five classes at random to train on, and the other five to test. An
embedding is 32 numbers: its class's standard normal centre, plus noise; 20 classes train and 20
others test. Each part has 2,000 pairs, half of them of one class. The threshold on the Euclidean
distance is the best one on the training pairs.
"""

import argparse
from functools import partial

import numpy as np
from sklearn.datasets import load_digits

import relprior as rp

PAIRS, WIDTH, CLASSES = 2000, 32, 40


def digits(rng, junk=False):
    images, shown = load_digits(return_X_y=True)

    def draw(classes):
        drawn = images[[rng.choice(np.flatnonzero(shown == each)) for each in classes]]
        return np.hstack([drawn, rng.normal(0, images.std(), drawn.shape)]) if junk else drawn

    return draw, rng.permutation(10)


def embeddings(rng, noise, junk=False, uneven=False):
    centres, spread = rng.normal(size=(CLASSES, WIDTH)), np.full(WIDTH, noise)
    if junk:  # As spread as the other features, and telling nothing.
        centres[:, WIDTH // 2 :], spread[WIDTH // 2 :] = 0, np.hypot(1, noise)
    if uneven:
        spread *= rng.lognormal(0, 0.7, WIDTH)
    return lambda classes: rng.normal(centres[classes], spread), np.arange(CLASSES)


SETS = {
    "digits": digits,
    **{f"embeddings, noise {noise}": partial(embeddings, noise=noise) for noise in (0.7, 1.0, 1.5)},
    "digits, half the features noise": partial(digits, junk=True),
    "embeddings, noise 1.0, half the features noise": partial(embeddings, noise=1.0, junk=True),
    "embeddings, noise that varies by feature": partial(embeddings, noise=1.0, uneven=True),
}


def pairs(rng, draw, classes):
    left, same = rng.choice(classes, PAIRS), np.arange(PAIRS) % 2
    right = np.where(same, left, [rng.choice(classes[classes != each]) for each in left])
    return np.hstack([draw(left), draw(right)]), same, np.column_stack([left, right])


def accuracies(source, seed, without_groups):
    rng = np.random.default_rng(seed)
    draw, classes = source(rng)
    (X, y, groups), (X_test, y_test, _) = (pairs(rng, draw, half) for half in np.split(classes, 2))
    d, d_test = (np.linalg.norm(np.subtract(*np.hsplit(each, 2)), axis=1) for each in (X, X_test))
    order = d.argsort()
    cut = d[order][np.cumsum(2 * y[order] - 1).argmax()]
    yield np.mean((d_test <= cut) == y_test)
    for given in [groups, None][: 1 + without_groups]:
        yield rp.RelationalClassifier(random_state=seed).fit(X, y, given).score(X_test, y_test)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--without-groups", action="store_true", help="add a column for that")
    options = parser.parse_args()
    columns = ["pairs", "threshold", "with groups", "without"][: 3 + options.without_groups]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for name, source in SETS.items():
        found = [list(accuracies(source, s, options.without_groups)) for s in range(options.seeds)]
        means = (f"{100 * mean:.1f}" for mean in np.mean(found, axis=0))
        print("|", " | ".join([name, *means]), "|", flush=True)


if __name__ == "__main__":
    main()
