"""Group units of work: to share the cost of sending them, or to train them as one stack."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from relprior.study.run import Run
from relprior.study.work import Batch, Work, trained_by

# Some tenths of a second, which is all that a killed worker loses.
PARCEL_COST, PARCEL_UNITS = 5e8, 32
STACK_UNITS, STACK_VALUES = 256, 50_000_000


def parcels(costs: Mapping[Work, float]) -> Iterator[Batch]:
    """Yield batches of short units, each sent to a worker at once. Neighbours share their data."""
    parcel: list[Work] = []
    load = 0.0
    for work, cost in costs.items():
        # A verification or a lesson may take far longer than its estimate.
        cost = cost if isinstance(work, Run) else PARCEL_COST
        if parcel and (load + cost > PARCEL_COST or len(parcel) == PARCEL_UNITS):
            yield tuple(parcel)
            parcel, load = [], 0.0
        parcel.append(work)
        load += cost
    if parcel:
        yield tuple(parcel)


def stacks(units: Iterable[Work]) -> Iterator[Batch]:
    """Yield batches of units whose networks have one shape and take the same steps.

    Leaving out finished stacks does not regroup the other units. So a resumed sweep trains the
    same stacks as an unbroken one, and has the same rounding errors.
    """
    alike: dict[Run, list[Work]] = defaultdict(list)
    for work in units:
        if (run := trained_by(work)) is None or run.chooses:
            yield (work,)
        else:
            shape = run.setting._replace(strength=None, near_miss_share=0.0, noise=0.0)
            alike[Run(shape, run.checkpoints, seed=0)].append(work)
    for example, group in alike.items():
        size = _stack_size(example)
        yield from (tuple(group[start : start + size]) for start in range(0, len(group), size))


def _stack_size(run: Run) -> int:
    X, width = run.problem.X_train, run.setting.hidden
    weights = width * (X.shape[1] + run.setting.depth * width)
    return max(1, min(STACK_UNITS, STACK_VALUES // (X.size + weights * len(run.checkpoints))))
