"""Solving a program with HiGHS, and confirming its answer when that is "infeasible".

A solution can be checked by whoever asked for it, but "infeasible" would have to be believed, and
HiGHS's presolve now and then says it of a feasible program. So it is confirmed: by certificates
that we check ourselves or, where those would be too many, by a second solve without presolve.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import highspy
import numpy as np
from numpy.typing import NDArray

from relprior.proof.certificates import Relaxed, Uncertified, branch_and_certify
from relprior.proof.deadline import Deadline, OutOfTime
from relprior.proof.program import TOLERANCE, Program

# Beyond this, HiGHS goes for seconds without looking at the clock, and finishes no proof.
MOST_COEFFICIENTS = 1_000_000

T = TypeVar("T")


class SolverGaveUp(Exception):
    """The program was neither solved nor shown infeasible. The message is a verdict's reason."""


def solve(program: Program, deadline: Deadline) -> NDArray[np.float64] | None:
    """Return values of the variables that satisfy the program, or None if there are none."""
    if (values := solve_once(program, deadline)) is not None:
        return values
    try:
        return solve_certified(program, deadline)
    except Uncertified:
        return solve_once(program, deadline, presolve="off", random_seed=1)


def solve_once(program: Program, deadline: Deadline, **options: Any) -> NDArray[np.float64] | None:
    """Return HiGHS's solution under these options, or None if it says that there is none."""
    highs = _load(program, {"time_limit": deadline.remaining(), **options})
    binaries = np.flatnonzero(program.binary).astype(np.int32)
    highs.changeColsIntegrality(len(binaries), binaries, np.ones(len(binaries), np.uint8))

    def run(abandoned: threading.Event) -> None:
        highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(abandoned.is_set()))
        highs.run()

    _in_thread(run, deadline)
    status = highs.getModelStatus()
    if status == highspy.HighsModelStatus.kInfeasible:
        return None
    if status == highspy.HighsModelStatus.kOptimal:
        return np.array(highs.getSolution().col_value)
    if status == highspy.HighsModelStatus.kTimeLimit:
        raise OutOfTime
    raise SolverGaveUp(f"The solver stopped with the status '{highs.modelStatusToString(status)}'.")


def solve_certified(program: Program, deadline: Deadline) -> NDArray[np.float64] | None:
    """Return a solution, or None if checked certificates show none, or raise `Uncertified`."""
    highs = _load(program, {"time_limit": deadline.remaining(), "presolve": "off"})

    def run(abandoned: threading.Event) -> NDArray[np.float64] | None:
        def relax(low: NDArray, high: NDArray) -> Relaxed:
            if abandoned.is_set():
                raise Uncertified
            highs.changeColsBounds(len(low), np.arange(len(low), dtype=np.int32), low, high)
            highs.run()
            if highs.getModelStatus() == highspy.HighsModelStatus.kOptimal:
                return Relaxed(point=np.array(highs.getSolution().col_value))
            _, exists, ray = highs.getDualRay()  # type: ignore[attr-defined]
            return Relaxed(multipliers=np.abs(ray) if exists else None)

        return branch_and_certify(program, relax)

    return _in_thread(run, deadline)


def _load(program: Program, options: dict[str, Any]) -> highspy.Highs:
    """Return a silent HiGHS that holds the program, with every variable still continuous."""
    A, b = program.inequalities()
    if A.nnz > MOST_COEFFICIENTS:
        raise SolverGaveUp(
            f"The search found no mistake, and the exact stage would need {A.nnz:,} "
            f"coefficients, above its limit of {MOST_COEFFICIENTS:,}."
        )
    rows, count = A.shape
    starts, variables = A.indptr[:-1].astype(np.int32), A.indices.astype(np.int32)
    usual = {"output_flag": False, "threads": 1, "mip_feasibility_tolerance": TOLERANCE}
    highs = highspy.Highs()
    statuses = [
        *(highs.setOptionValue(name, value) for name, value in (usual | options).items()),
        highs.addVars(count, np.zeros(count), np.ones(count)),
        highs.addRows(rows, np.full(rows, -np.inf), b, A.nnz, starts, variables, A.data),
    ]
    if highspy.HighsStatus.kError in statuses:
        raise SolverGaveUp("The solver refused the program.")
    return highs


def _in_thread(work: Callable[[threading.Event], T], deadline: Deadline) -> T:
    """Return `work(abandoned)`, run in its own thread while this one keeps time and hears Ctrl-C.

    HiGHS keeps its scheduler for each thread, so the caller's own use of HiGHS is not affected.
    """
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(1, thread_name_prefix="relprior-solver")
    try:
        running = pool.submit(work, abandoned)
        while wait([running], timeout=min(deadline.remaining(), 0.1)).not_done:
            pass
        return running.result()
    finally:
        abandoned.set()
        pool.shutdown(wait=False)
