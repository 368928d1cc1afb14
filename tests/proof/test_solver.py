"""No proof rests on the solver's word that a program is infeasible."""

import itertools
import runpy
from pathlib import Path

import highspy
import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.sparse import csr_array

from relprior.network import Layer, Network
from relprior.proof import certificates, prove, solver, verifier
from relprior.proof.certificates import Relaxed, Uncertified, branch_and_certify, certifies
from relprior.proof.deadline import Deadline
from relprior.proof.program import Program
from relprior.relations import equality

ROOT = Path(__file__).parents[2]
BENCHMARK = runpy.run_path(str(ROOT / "benchmarks/planted_mistakes.py"))
AMPLE = Deadline(1e6)


def subset_sum(numbers, total):
    program = Program()
    bits = program.add_variables(len(numbers), binary=True)
    program.require(bits, np.array(numbers), total)
    program.require(bits, -np.array(numbers), -total)
    return program


@pytest.fixture
def fooled_presolve(monkeypatch):
    """The network that HiGHS 1.11 called right, with no search to find its mistake first."""
    monkeypatch.setattr(verifier, "suspects", lambda *_: [])
    arrays = load_file(ROOT / "tests/fixtures/false-proof.safetensors")
    layers = tuple(Layer(arrays[f"{i}.weight"], arrays[f"{i}.bias"]) for i in (0, 2, 4))
    return Network(layers, equality(24))


def lie(monkeypatch, times):
    """Make HiGHS answer "infeasible" the first `times` times that it is asked."""
    status, asked = highspy.Highs.getModelStatus, itertools.count()
    infeasible = highspy.HighsModelStatus.kInfeasible
    monkeypatch.setattr(
        highspy.Highs, "getModelStatus", lambda h: infeasible if next(asked) < times else status(h)
    )


@pytest.mark.parametrize("lies", [0, 1, 2])
def test_a_wrong_network_is_refuted_though_the_solver_lies(fooled_presolve, lies, monkeypatch):
    lie(monkeypatch, lies)
    verdict = prove(fooled_presolve, 0, 60)
    assert (verdict.status, verdict.stage) == ("refuted", "exact")
    assert equality(24).holds(verdict.counterexample)
    assert fooled_presolve.logits(verdict.counterexample[None]).item() < 0


def test_past_the_limit_on_boxes_a_solve_without_presolve_decides(monkeypatch):
    monkeypatch.setattr(certificates, "MOST_BOXES", 1)
    solve_once = solver.solve_once

    def fooled(program, deadline, **options):
        honest = options.get("presolve") == "off"
        return solve_once(program, deadline, **options) if honest else None

    monkeypatch.setattr(solver, "solve_once", fooled)
    assert np.rint(solver.solve(subset_sum([4, 6, 9, 14], 15), AMPLE)).tolist() == [0, 1, 1, 0]
    assert solver.solve(subset_sum([4, 6, 9, 14], 16), AMPLE) is None


def test_certified_answers_agree_with_brute_force():
    numbers = np.array([3, 7, 12, 18, 26])
    sums = {numbers @ z for z in itertools.product([0, 1], repeat=5)}
    for total in range(70):
        values = solver.solve_certified(subset_sum(numbers, total), AMPLE)
        assert (values is not None) == (total in sums)
        assert values is None or numbers @ np.rint(values) == total


@pytest.mark.parametrize("y", [None, [0, 0], [1, 0], [1, 1], [-1, 0], [np.nan, 1], [np.inf, 1]])
def test_no_multipliers_certify_a_feasible_program(y):
    answer = Relaxed(multipliers=y and np.array(y, float))
    with pytest.raises(Uncertified):
        branch_and_certify(subset_sum([1, 2], 2), lambda *_: answer)


def test_a_gap_that_rounding_made_is_no_certificate():
    # x = (1, 1, 1) meets this row exactly, but a float sum of its terms loses the small ones.
    A, b = csr_array([[-1, -(2.0**-53), -(2.0**-53)]]), np.array([-1 - 2.0**-52])
    y, low, high = np.ones(1), np.zeros(3), np.ones(3)
    assert A.toarray().sum() > b.item()
    assert not certifies(y, A, b, low, high)
    assert certifies(y, A, b - 1e-9, low, high)


# The first three mislead the presolve of HiGHS 1.11.
@pytest.mark.parametrize("seed", [64, 76, 179, *range(7)])
def test_the_exact_stage_alone_finds_a_planted_mistake(seed):
    network, x = BENCHMARK["planted"](seed)
    assert network.logits(x[None]).item() < 0
    assert BENCHMARK["finds_a_mistake"](network)
