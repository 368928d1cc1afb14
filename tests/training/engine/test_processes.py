"""The engine among threads and forks. Each test has a new process, which has yet to import it."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import relprior as rp
from relprior.training.settings import Settings
from relprior.training.trainers import train

def weights(seed=0, epochs=2):
    settings = Settings(
        relation=rp.equality(5), method="erbp-l2", hidden=16, epochs=epochs, seed=seed
    )
    return train(settings, *rp.tasks.equality(5, train_size=20)[:2])[0].layers[0].weight

def in_child(check):
    if not (child := os.fork()):
        signal.alarm(100)  # A deadlock ends as a failure.
        os._exit(0 if check() else 1)
    assert os.waitpid(child, 0)[1] == 0

def in_background(function):
    threading.Thread(target=function, daemon=True).start()
"""


def run(program, **environment):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert "Exception" not in done.stderr
    return done.stdout


def test_threads_that_all_wait_for_a_first_compilation_agree_on_any_processor(tmp_path):
    program = """
        from concurrent.futures import ThreadPoolExecutor
        together = list(ThreadPoolExecutor(6).map(weights, range(12)))
        assert np.array_equal(together, [weights(seed) for seed in range(12)])
        print(abs(together[0]).sum())
    """
    generic = run(program, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path))
    assert len(list(tmp_path.rglob("*.nbc"))) == 1
    assert float(generic) == pytest.approx(float(run(program)), rel=1e-4)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_works_while_its_parent_imports_trains_or_compiles():
    run("""
        in_background(lambda: weights(epochs=10**9))
        while "numba" not in sys.modules:
            time.sleep(0.001)
        in_child(lambda: np.isfinite(weights()).all())

        expected = weights()
        in_child(lambda: np.array_equal(weights(), expected))

        import numba
        from numba.core.compiler_lock import global_compiler_lock
        compiling = threading.Event()
        def compile_slowly():
            with global_compiler_lock:
                compiling.set()
                time.sleep(0.3)
        in_background(compile_slowly)
        compiling.wait()
        in_child(lambda: numba.njit(lambda: True)())
        os._exit(0)
    """)
