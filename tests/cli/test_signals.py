"""However the process is stopped, it cleans up and prints no traceback."""

import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def run(setup, folder, **options):
    """Run `relprior --version` after some code of the test's own."""
    program = f"""import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
{textwrap.dedent(setup)}
from relprior.cli import main
sys.exit(main(["--version"]))"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=folder, stderr=subprocess.PIPE, text=True, **options)
    return done.returncode, done.stderr


def signalled_while_writing(name):
    return f"""
        import importlib.metadata
        from relprior.storage.atomic import atomic_write
        def write(_):
            with atomic_write("out") as file:
                file.write(b"new")
                signal.raise_signal(signal.{name})
        importlib.metadata.version = write
    """


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_during_a_write_leaves_only_the_old_file(tmp_path, name):
    (tmp_path / "out").write_text("old")
    assert run(signalled_while_writing(name), tmp_path) == (128 + signal.Signals[name], "")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


def test_a_command_under_nohup_outlives_its_terminal(tmp_path):
    nohup = "signal.signal(signal.SIGHUP, signal.SIG_IGN)"
    assert run(textwrap.dedent(signalled_while_writing("SIGHUP")) + nohup, tmp_path) == (0, "")
    assert (tmp_path / "out").read_text() == "new"


@pytest.mark.parametrize("reaction", ["raise", "raise ImportError"])
def test_ctrl_c_during_start_up_is_quiet(tmp_path, reaction):
    setup = f"""
        def interrupt(event, arguments):
            if event == "import" and arguments[0] == "typer":
                try:
                    signal.raise_signal(signal.SIGINT)
                except KeyboardInterrupt:
                    {reaction}
        sys.addaudithook(interrupt)
    """
    assert run(setup, tmp_path) == (130, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_standard_output_gives_one_line(tmp_path):
    with Path("/dev/full").open("wb") as full:
        status, message = run("", tmp_path, stdout=full)
    assert (status, len(message.splitlines())) == (2, 1)
    assert "No space left" in message
