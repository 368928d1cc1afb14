"""The kernels' cache, on a kernel so small that compiling it costs little."""

import runpy
import sys

import numba
import pytest

from relprior.training.engine import compilation
from relprior.training.engine.compilation import cached

SOURCE = "def halve(x):\n    return x / 2\n"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Return a function that makes the kernel as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    (tmp_path / "tiny.py").write_text(SOURCE)
    return lambda: cached(runpy.run_path(str(tmp_path / "tiny.py"), run_name=__name__)["halve"])


def is_loaded(kernel, x=3):
    """Check the kernel's answer, and return whether it came from the cache."""
    assert kernel(x) == x / 2
    return bool(kernel.stats.cache_hits)


def test_a_kernel_is_compiled_once_for_each_type(start):
    assert [is_loaded(start(), x) for x in (3, 3.5, 3, 3.5)] == [False, False, True, True]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:2000] + bytes(byte ^ 1 for byte in content[2000:]),
    ],
    ids=["empty", "half-written", "flipped"],
)
def test_a_damaged_cache_is_replaced(start, tmp_path, damage):
    assert not is_loaded(start())
    (file,) = tmp_path.rglob("*.nb?")
    file.write_bytes(damage(file.read_bytes()))
    assert [is_loaded(start()), is_loaded(start())] == [False, True]


def test_code_for_another_type_is_never_run(start, tmp_path):
    assert not any(is_loaded(start(), x) for x in (3, 3.5))
    one, other = tmp_path.rglob("*.nbc")
    contents = one.read_bytes(), other.read_bytes()
    other.write_bytes(contents[0])
    one.write_bytes(contents[1])
    assert not any(is_loaded(start(), x) for x in (3, 3.5))


def test_new_source_takes_the_place_of_old(start, tmp_path):
    assert start()(12) == 6
    (tmp_path / "tiny.py").write_text(SOURCE.replace("2", "3.0"))
    assert start()(12) == 4
    assert len(list(tmp_path.rglob("*.nbc"))) == 1


def test_a_write_that_runs_out_of_room_costs_only_the_cache(start, tmp_path):
    resource = pytest.importorskip("resource")
    kernel, limits = start(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        answer = kernel(3)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert answer == 1.5
    assert list((tmp_path / "__pycache__").iterdir()) == []


def test_an_unwritable_install_caches_at_home(start, tmp_path):
    (tmp_path / "__pycache__").touch()  # A file in a folder's place stops even root.
    assert [is_loaded(start()), is_loaded(start())] == [False, True]
    assert list((tmp_path / "home").rglob("*.nbc"))


def test_with_nowhere_to_write_each_process_compiles(start, tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert [is_loaded(start()), is_loaded(start())] == [False, False]


def test_without_numbas_cache_classes_its_own_cache_serves(start, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "relprior.training.engine.caching", raising=False)
    monkeypatch.delattr("numba.core.caching.FunctionCache")
    assert [is_loaded(start()), is_loaded(start())] == [False, True]
    assert list(tmp_path.rglob("*.nbi"))


def test_a_change_within_numbas_cache_costs_only_a_compilation(start, monkeypatch):
    monkeypatch.setattr("numba.core.caching.Cache._index_key", lambda *_: "of another shape")
    assert [is_loaded(start()), is_loaded(start())] == [False, False]


def test_kernels_compile_without_the_private_option_and_locks(start, monkeypatch):
    assert (len(compilation.LOCKS), compilation._OPTIONS["_nrt"]) == (2, False)
    with monkeypatch.context() as patch:
        patch.delattr("numba.core.compiler_lock.global_compiler_lock")
        patch.delattr("llvmlite.binding.ffi.lib")
        patch.setattr("numba.core.cpu.CPUTargetOptions", object)
        changed = runpy.run_path(compilation.__file__)
    assert changed["LOCKS"] == []
    assert "_nrt" not in changed["_OPTIONS"]
    assert changed["cached"](start().py_func)(3) == 1.5
